#include "runtime/operators.h"

#include <atomic>
#include <bit>
#include <memory_resource>
#include <optional>
#include <string_view>

#include "runtime/call_frame.h"
#include "runtime/errors.h"
#include "runtime/format.h"
#include "runtime/libtorch.h"
#include "runtime/operator_index.h"
#include "runtime/tensors.h"

namespace torchwick::runtime {
namespace {

// The layouts of torch's argument types.
struct RawScalar {
  enum Tag : int32_t { kDouble, kInt, kUnsigned, kComplex, kBool };
  Tag tag;
  alignas(16) int64_t value;
  int64_t imaginary;
};
struct RawList {
  const void* data;
  size_t size;
};
struct RawListRef {
  RawList list;
  int32_t tag;  // 0 says that the list is an ArrayRef
};
struct RawDevice {
  int8_t type;
  int8_t index;
};

// A SymInt holds an ordinary integer as itself, unless it is this or lower.
constexpr int64_t kLargestBoxedSymInt = -(int64_t{1} << 62) - 1;

constexpr std::pair<int64_t, RawScalar::Tag> kScalarTags[] = {{TW_DOUBLE, RawScalar::kDouble},
                                                              {TW_INT, RawScalar::kInt},
                                                              {TW_UINT, RawScalar::kUnsigned},
                                                              {TW_COMPLEX, RawScalar::kComplex},
                                                              {TW_BOOL, RawScalar::kBool}};

// Turns values into torch's types, and keeps those alive until the call has returned.
class Arguments {
 public:
  Arguments(const char* name, bool result_in_memory) : name_(name), frame_(result_in_memory) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    for (const Slot* slot = slots_; slot != nullptr; slot = slot->next) {
      if (libtorch->handle(slot->tensor.impl) != *slot->owner) {
        *slot->owner = libtorch->handle(slot->tensor.impl);
      }
    }
  }

  const CallFrame& frame() const { return frame_; }

  void add(Parameter parameter, const tw_value& value) {
    using enum ParameterKind;
    optional_ = parameter.optional;
    present_ = !optional_ || value.tag != TW_NONE;
    switch (parameter.kind) {
      case kTensor:
        return add_tensor(value);
      case kTensorList:
        return by_value(tensor_list(value));
      case kTensorListRef:
        return by_reference(RawListRef{tensor_list(value), 0});
      case kScalar:
        return by_reference(scalar(value));
      case kInt:
        return by_value(expect(value, TW_INT).i);
      case kSymInt:
        return by_reference(symint(expect(value, TW_INT).i));
      case kDouble:
        expect(value, TW_DOUBLE);
        return optional_ ? frame_.add_optional_double(value.d, present_)
                         : frame_.add_double(value.d);
      case kBool:
        return by_value(expect(value, TW_BOOL).i != 0);
      case kDtype:
        expect(value, TW_DTYPE);
        return by_value(static_cast<int8_t>(
            value.i == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : value.i));
      case kLayout:
        return by_value(static_cast<int8_t>(expect(value, TW_LAYOUT).i));
      case kMemoryFormat:
        return by_value(static_cast<int8_t>(expect(value, TW_MEMORY_FORMAT).i));
      case kDevice:
        expect(value, TW_DEVICE);
        return by_value(RawDevice{static_cast<int8_t>(value.i), static_cast<int8_t>(value.size)});
      case kString:
        return by_value(text_of(expect(value, TW_STRING)));
      case kInts:
        return by_value(integers(value));
      case kDoubles:
        return by_value(RawList{expect(value, TW_DOUBLES).p, static_cast<size_t>(value.size)});
      case kGenerator:
        return by_reference(expect(value, TW_NONE).p);
    }
  }

 private:
  struct Slot {
    RawTensor tensor;
    tw_tensor* owner;
    const Slot* next;
  };

  tw_value expect(const tw_value& value, int64_t tag) const {
    if (present_ && value.tag != tag) {
      throw std::runtime_error("aten::" + std::string(name_) + " takes other arguments in torch " +
                               libtorch->version + " than this extension passes");
    }
    return value;
  }

  template <class T>
  T& keep(const T& object) {
    return *new (memory_.allocate(sizeof(T), alignof(T))) T(object);
  }
  template <class T>
  std::optional<T> maybe(const T& object) const {
    return present_ ? std::optional<T>(object) : std::nullopt;
  }
  template <class T>
  void by_value(const T& object) {
    optional_ ? frame_.add_object(keep(maybe(object))) : frame_.add_object(object);
  }
  // Types with destructors travel as an address even when they are passed by value.
  template <class T>
  void by_reference(const T& object) {
    frame_.add_pointer(optional_ ? static_cast<void*>(&keep(maybe(object)))
                                 : static_cast<void*>(&keep(object)));
  }

  void add_tensor(const tw_value& value) {
    if (value.tag != TW_TENSOR_SLOT || optional_) {
      return by_reference(libtorch->raw(expect(value, TW_TENSOR).tensor));
    }
    auto* owner = static_cast<tw_tensor*>(const_cast<void*>(value.p));
    slots_ = &keep(Slot{libtorch->raw(*owner), owner, slots_});
    frame_.add_pointer(&slots_->tensor);
  }

  RawList tensor_list(const tw_value& value) {
    const auto size = static_cast<size_t>(expect(value, TW_TENSORS).size);
    auto* tensors = static_cast<RawTensor*>(memory_.allocate((size + 1) * sizeof(RawTensor)));
    for (size_t i = 0; i < size; ++i) {
      tensors[i] = libtorch->raw(static_cast<const tw_tensor*>(value.p)[i]);
    }
    return {tensors, size};
  }

  RawScalar scalar(const tw_value& value) const {
    for (const auto& [tag, raw_tag] : kScalarTags) {
      if (value.tag == tag) {
        return {raw_tag, value.i, value.size};
      }
    }
    expect(value, TW_INT);
    return {};
  }

  // The box of such an extreme number is never freed; its layout is not worth depending on.
  static int64_t symint(int64_t number) {
    if (number <= kLargestBoxedSymInt) {
      libtorch->promote_symint(&number);
    }
    return number;
  }

  RawList integers(const tw_value& value) const {
    const std::span list(static_cast<const int64_t*>(expect(value, TW_INTS).p),
                         static_cast<size_t>(value.size));
    for (const int64_t number : list) {
      if (number <= kLargestBoxedSymInt) {
        throw_torch_error("IntArrayRef contains an int that cannot be represented as a SymInt: " +
                          std::to_string(number));
      }
    }
    return {list.data(), list.size()};
  }

  const char* name_;
  CallFrame frame_;
  bool optional_ = false;
  bool present_ = true;
  const Slot* slots_ = nullptr;
  std::byte buffer_[1024];
  std::pmr::monotonic_buffer_resource memory_{buffer_, sizeof(buffer_)};
};

class WithoutKeys {
 public:
  explicit WithoutKeys(uint64_t keys) { libtorch->begin_excluding(&guard_, keys); }
  WithoutKeys(const WithoutKeys&) = delete;
  WithoutKeys& operator=(const WithoutKeys&) = delete;
  ~WithoutKeys() { libtorch->end_excluding(&guard_); }

 private:
  Returned guard_;
};

tw_value read_scalar(const Returned& returned) {
  RawScalar raw{};
  std::memcpy(&raw, returned.words, sizeof(raw));
  for (const auto& [tag, raw_tag] : kScalarTags) {
    if (raw.tag == raw_tag) {
      return {tag, {raw.value}, {raw.imaginary}};
    }
  }
  throw_torch_error(
      "a lean extension cannot hold a symbolic scalar; rebuild it with headers=\"full\"");
}

// Takes over a std::vector<at::Tensor>'s memory, which free_list later returns.
tw_value read_list(const Returned& returned) {
  const std::span tensors(std::bit_cast<void**>(returned.words[0]),
                          std::bit_cast<void**>(returned.words[1]));
  for (void*& tensor : tensors) {
    tensor = libtorch->handle(tensor);
  }
  tw_value list = {TW_TENSORS, {0}, {static_cast<int64_t>(tensors.size())}};
  list.p = static_cast<const void*>(tensors.data());
  return list;
}

void read_results(std::string_view returns, const Returned& returned, tw_value* results) {
  for (size_t i = 0; i < returns.size(); ++i) {
    switch (returns[i]) {
      case 'T':  // libstdc++ stores a tuple's members last first
        results[i] = tensor_value(
            libtorch->handle(std::bit_cast<void*>(returned.words[returns.size() - 1 - i])));
        break;
      case 'L':
        results[i] = read_list(returned);
        break;
      case 'S':
        results[i] = read_scalar(returned);
        break;
      case 'B':
        if (returned.words[1] != 0) {
          throw_torch_error("a lean extension cannot test a tensor with symbolic sizes");
        }
        results[i] = {TW_BOOL, {static_cast<uint8_t>(returned.words[0])}, {0}};
        break;
      default:
        break;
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

void call(const EntryPoint& entry, const char* name, std::string_view returns,
          std::span<const tw_value> values, tw_value* results) {
  if (values.size() != entry.parameters.size()) {
    throw std::runtime_error("aten::" + std::string(name) + " takes " +
                             std::to_string(entry.parameters.size()) + " arguments in torch " +
                             libtorch->version + ", but this extension passes " +
                             std::to_string(values.size()));
  }
  const char first = returns.empty() ? 'R' : returns[0];
  const bool in_memory =
      returns.size() > 1 || first == 'T' || first == 'L' || first == 'S' || first == 'B';
  Arguments arguments(name, in_memory);
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.add(entry.parameters[i], values[i]);
  }
  if (in_memory) {
    read_results(returns, arguments.frame().call<Returned>(entry.function), results);
  } else if (first == 'd') {
    results[0] = {
        TW_DOUBLE, {std::bit_cast<int64_t>(arguments.frame().call<double>(entry.function))}, {0}};
  } else {
    results[0] = register_result(first, arguments.frame().call<uint64_t>(entry.function));
  }
}

tw_value call_unchecked(const char* name, const char* returns,
                        std::initializer_list<tw_value> values) {
  tw_value results[2] = {};
  call(find_entry_point(name), name, returns, values, results);
  return results[0];
}

constexpr tw_value kNone = {};
constexpr tw_value kCpu = {TW_DEVICE, {0}, {-1}};

// Sends known numbers through each of the layouts above and sees whether they come back.
bool layouts_hold() {
  constexpr tw_value kDoubleDtype = {TW_DTYPE, {7}, {0}};
  const auto make = [&](int64_t tag, int64_t bits) {
    return call_unchecked("scalar_tensor", "T",
                          {{tag, {bits}, {0}}, kDoubleDtype, kNone, kCpu, kNone})
        .tensor;
  };
  const OwnedTensor low(make(TW_INT, -3));
  const OwnedTensor high(make(TW_DOUBLE, std::bit_cast<int64_t>(2.5)));
  const tw_value number = call_unchecked("item", "S", {tensor_value(low.get())});
  if (number.tag != TW_DOUBLE || number.d != -3.0) {
    return false;
  }
  const tw_tensor both[] = {low.get(), high.get()};
  tw_value list = {TW_TENSORS, {0}, {2}};
  list.p = static_cast<const void*>(both);
  const OwnedTensor row(call_unchecked("stack", "T", {list, {TW_INT, {0}, {0}}}).tensor);
  const OwnedTensor last(
      call_unchecked("select.int", "T",
                     {tensor_value(row.get()), {TW_INT, {0}, {0}}, {TW_INT, {-1}, {0}}})
          .tensor);
  const tw_tensor rows[] = {row.get(), row.get()};
  list.p = static_cast<const void*>(rows);
  const OwnedTensor joined(call_unchecked("cat", "T", {list, {TW_INT, {0}, {0}}}).tensor);
  return call_unchecked("item", "S", {tensor_value(last.get())}).d == 2.5 &&
         call_unchecked("size.int", "i", {tensor_value(joined.get()), {TW_INT, {0}, {0}}}).i == 4;
}

}  // namespace

void check_operator_layouts() {
  // A binary's static constructors get here with the loader's lock held, so this neither starts a
  // thread nor waits for one. Two threads may both check.
  static std::atomic<bool> hold = false;
  if (!hold) {
    const WithoutKeys unobserved(libtorch->mode_keys);
    hold = layouts_hold();
  }
  if (!hold) {
    throw std::runtime_error(
        "torch " + libtorch->version +
        " passes operator arguments in a way that this torchwick does not know");
  }
}

void call_operator(tw_operator& op, uint32_t flags, std::span<const tw_value> arguments,
                   tw_value* results) {
  const std::atomic_ref<void*> resolved(op.resolved);
  void* entry = resolved.load(std::memory_order_acquire);
  if (entry == nullptr) {
    check_operator_layouts();
    entry = const_cast<EntryPoint*>(&find_entry_point(op.name));
    resolved.store(entry, std::memory_order_release);
  }
  std::optional<WithoutKeys> guard;
  if ((flags & TW_CALL_BELOW_AUTOGRAD) != 0) {
    guard.emplace(libtorch->autograd_keys);
  }
  call(*static_cast<const EntryPoint*>(entry), op.name, op.returns, arguments, results);
}

tw_tensor scalar_tensor(const tw_value& scalar, int32_t dtype) {
  static tw_operator op = {"scalar_tensor", "T", nullptr};
  const tw_value arguments[] = {scalar, {TW_DTYPE, {dtype}, {0}}, kNone, kCpu, kNone};
  tw_value result = {};
  call_operator(op, 0, arguments, &result);
  return result.tensor;
}

tw_tensor empty_vector() {
  static tw_operator op = {"empty.memory_format", "T", nullptr};
  const int64_t zero = 0;
  tw_value arguments[] = {{TW_INTS, {0}, {1}}, kNone, kNone, kCpu, kNone, kNone};
  arguments[0].p = &zero;
  tw_value result = {};
  call_operator(op, 0, arguments, &result);
  return result.tensor;
}

void add_operator_entries(tw_table& table) {
  table.call_operator = [](tw_operator* op, uint32_t flags, const tw_value* arguments, size_t count,
                           tw_value* results) {
    return guarded([&] { call_operator(*op, flags, {arguments, count}, results); });
  };
  table.free_list = [](const void* list) { ::operator delete(const_cast<void*>(list)); };
}

}  // namespace torchwick::runtime
