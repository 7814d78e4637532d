#include "runtime/libtorch/tensor_checks.h"

#include <vector>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

// at::TensorArg
struct RawArgument {
  const RawTensor* tensor;
  const char* name;
  int32_t position;
};

void* find_check(const std::string& what) {
  const std::string name = "checkAll" + what;
  return find_export(
      ("_ZN2at" + std::to_string(name.size()) + name + "EPKcN3c108ArrayRefINS_9TensorArgEEE")
          .c_str());
}

void run_check(const std::string& what, const char* caller, RawList arguments) {
  call_torch<void, const char*, RawList>(find_check(what), caller, arguments);
}

// torch names both of two tensors that differ.
bool tensor_argument_layout_holds() {
  const auto is_found = [](const char* what) { return find_check(what) != nullptr; };
  if (!std::ranges::all_of(
          std::array{"Defined", "Contiguous", "SameGPU", "SameType", "SameSize", "SameNumel"},
          is_found)) {
    return false;
  }
  const OwnedTensor one(new_vector(1, kFloat));
  const OwnedTensor two(new_vector(2, kFloat));
  const RawTensor tensors[] = {{one.get()}, {two.get()}};
  const RawArgument arguments[] = {{&tensors[0], "x", 1}, {&tensors[1], "y", 7}};
  try {
    run_check("SameNumel", "f", {arguments, 2});
  } catch (const std::exception& error) {
    return std::string_view(error.what()).find("#7 'y'") != std::string_view::npos;
  }
  return false;
}

const LayoutCheck tensor_argument_layout("tensor-arguments", tensor_argument_layout_holds);

}  // namespace

void check_tensors(const std::string& what, const char* caller,
                   std::span<const tw_tensor_argument> given) {
  if (!tensor_argument_layout.holds()) {
    std::vector<tw_value> values = {text_value(what), text_value(caller)};
    for (const auto& [tensor, name, position] : given) {
      values.insert(values.end(), {tensor_value(tensor), text_value(name), routed(position)});
    }
    const std::string failure = to_string(PythonCall("checks.check_all", values).result());
    return failure.empty() ? void() : throw_torch_error(failure);
  }
  std::vector<RawTensor> tensors;
  std::vector<RawArgument> arguments;
  tensors.reserve(given.size());
  for (const auto& [tensor, name, position] : given) {
    arguments.push_back({&tensors.emplace_back(libtorch->raw(tensor)), name, position});
  }
  run_check(what, caller, {arguments.data(), arguments.size()});
}

}  // namespace torchwick::runtime
