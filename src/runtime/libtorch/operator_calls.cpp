#include "runtime/libtorch/operator_calls.h"

#include <bit>

#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/operator_arguments.h"
#include "runtime/libtorch/printing.h"

namespace torchwick::runtime {
namespace {

// Takes over a std::vector<at::Tensor>'s memory, which free_list later returns.
tw_value read_list(const uint64_t* words) {
  const std::span tensors(static_cast<void**>(adopt_items(words)),
                          (words[1] - words[0]) / sizeof(void*));
  for (void*& tensor : tensors) {
    tensor = libtorch->handle(tensor);
  }
  tw_value list = {TW_TENSORS, {0}, {static_cast<int64_t>(tensors.size())}};
  list.p = static_cast<const void*>(tensors.data());
  return list;
}

// Both libstdc++ and MSVC store a tuple's members last first.
void read_results(std::string_view returns, const Returned& returned, tw_value* results) {
  const uint64_t* words = returned.words;
  for (size_t i = returns.size(); i-- > 0; words += returns[i] == 'L' ? 3 : 1) {
    switch (returns[i]) {
      case 'T':
        results[i] = tensor_value(libtorch->handle(std::bit_cast<void*>(words[0])));
        break;
      case 'L':
        results[i] = read_list(words);
        break;
      case 'S':
        results[i] = scalar_value(returned);
        break;
      case 'B':
        if (words[1] != 0) {
          throw_torch_error("a lean extension cannot test a tensor with symbolic sizes");
        }
        results[i] = {TW_BOOL, {static_cast<uint8_t>(words[0])}, {0}};
        break;
      default:
        results[i] = {
            returns[i] == 'd' ? TW_DOUBLE : TW_INT, {static_cast<int64_t>(words[0])}, {0}};
    }
  }
}

tw_value register_result(char letter, uint64_t word) {
  const auto byte = static_cast<uint8_t>(word);
  switch (letter) {
    case 'b':
      return {TW_BOOL, {byte}, {0}};
    case 'y':
      return {
          TW_DTYPE, {byte == libtorch->undefined_dtype ? uint8_t{TW_DTYPE_UNDEFINED} : byte}, {0}};
    case 'i':
      return {TW_INT, {static_cast<int64_t>(word)}, {0}};
    default:
      return {};
  }
}

tw_value call_unchecked(const char* name, const char* returns,
                        std::initializer_list<tw_value> values, tw_value* second = nullptr) {
  const EntryPoint entry = find_entry_point(name);
  if (entry.function == nullptr || entry.parameters.size() != values.size()) {
    throw std::runtime_error(name);
  }
  tw_value results[2] = {};
  call_directly(entry, name, returns, values, results);
  if (second != nullptr) {
    *second = results[1];
  }
  return results[0];
}

bool is_item(tw_tensor tensor, int64_t tag, int64_t bits) {
  const tw_value item = call_unchecked("item", "S", {tensor_value(tensor)});
  return item.tag == tag && item.i == bits;
}

// Sends known numbers through each of the layouts in operator_arguments.h and above, and sees
// whether they come back.
bool operator_layout_holds() {
  if (!scalar_layout.holds() || !device_layout.holds()) {
    return false;
  }
  const WithoutKeys unobserved(WithoutKeys::kModes);
  constexpr tw_value kZero = {TW_INT, {0}, {0}};
  const auto make = [](const tw_value& number) {
    return call_unchecked("scalar_tensor", "T",
                          {number, {TW_DTYPE, {kDouble}, {0}}, {}, {TW_DEVICE, {0}, {-1}}, {}})
        .tensor;
  };
  const auto joined = [&](const char* name, tw_tensor first, tw_tensor second) {
    const tw_tensor both[] = {first, second};
    return call_unchecked(name, "T",
                          {span_value(TW_TENSORS, static_cast<const void*>(both), 2), kZero})
        .tensor;
  };
  const OwnedTensor low(make({TW_INT, {-3}, {0}}));
  const OwnedTensor high(make(double_value(2.5)));
  if (!is_item(low.get(), TW_DOUBLE, double_value(-3).i)) {
    return false;
  }
  const OwnedTensor pair(joined("stack", low.get(), high.get()));
  const OwnedTensor four(joined("cat", pair.get(), pair.get()));
  const tw_value row = tensor_value(four.get());
  const OwnedTensor last(
      call_unchecked("select.int", "T", {row, kZero, {TW_INT, {-1}, {0}}}).tensor);
  tw_value place = {};
  const OwnedTensor most(
      call_unchecked("max.dim", "TT", {row, kZero, {TW_BOOL, {0}, {0}}}, &place).tensor);
  const OwnedTensor position(place.tensor);
  const tw_value items = call_unchecked("unbind.int", "L", {row, kZero});
  if (items.size != 4) {
    return false;
  }
  release_result(items);
  return is_item(last.get(), TW_DOUBLE, double_value(2.5).i) &&
         is_item(position.get(), TW_INT, 1) &&
         call_unchecked("sym_is_contiguous", "B", {row, {TW_MEMORY_FORMAT, {0}, {0}}}).i == 1;
}

Export<void(TorchStream&, const RawStream&)> print_stream{"_ZN3c10lsERSoRKNS_6StreamE"};

bool stream_layout_holds() {
  TorchStringStream text;
  print_stream(text, {{kCuda, 2}, 7});
  return text.str() == "stream 7 on device cuda:2";
}

bool is_passed_as_known(const Parameter& parameter) {
  switch (parameter.kind) {
    case ParameterKind::kGenerator:
      return generator_layout.holds();
    case ParameterKind::kIndexList:
      return index_list_layout.holds();
    case ParameterKind::kStream:
      return stream_layout.holds();
    default:
      return true;
  }
}

bool is_returned_as_known(std::string_view returns) {
  const auto has_only = [&](const char* letters) {
    return returns.find_first_not_of(letters) == std::string_view::npos;
  };
  const auto lists = static_cast<size_t>(std::ranges::count(returns, 'L'));
  return returns.size() + (2 * lists) <= kMostResults &&
         (returns.size() == 1 ? has_only("TRLSbidyB") : has_only("R") || has_only("TLid"));
}

}  // namespace

const LayoutCheck operator_layout("operators", operator_layout_holds);
const LayoutCheck stream_layout("streams", stream_layout_holds);

bool can_call_directly(const EntryPoint& entry, std::string_view returns) {
  return entry.function != nullptr && is_returned_as_known(returns) && operator_layout.holds() &&
         std::ranges::all_of(entry.parameters, is_passed_as_known);
}

void call_directly(const EntryPoint& entry, const char* name, std::string_view returns,
                   std::span<const tw_value> values, tw_value* results) {
  const char first = returns.empty() ? 'R' : returns[0];
  const bool in_memory =
      returns.size() > 1 || first == 'T' || first == 'L' || first == 'S' || first == 'B';
  Arguments arguments(name, in_memory);
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.add(entry.parameters[i], values[i]);
  }
  if (in_memory) {
    read_results(returns, arguments.call<Returned>(entry.function), results);
  } else if (first == 'd') {
    results[0] = {TW_DOUBLE, {std::bit_cast<int64_t>(arguments.call<double>(entry.function))}, {0}};
  } else {
    results[0] = register_result(first, arguments.call<uint64_t>(entry.function));
  }
}

void free_list(const void* list) { ::operator delete(const_cast<void*>(list)); }

void release_result(const tw_value& result) {
  if (result.tag == TW_TENSOR) {
    release_tensor(result.tensor);
  } else if (result.tag == TW_TENSORS) {
    std::for_each_n(static_cast<const tw_tensor*>(result.p), result.size, release_tensor);
    free_list(result.p);
  }
}

}  // namespace torchwick::runtime
