#include "runtime/table/kernels.h"

#include <algorithm>
#include <array>
#include <vector>

#include "runtime/libtorch/boxed_containers.h"
#include "runtime/libtorch/dispatcher.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/kernel_stack.h"
#include "runtime/libtorch/python_errors.h"
#include "runtime/libtorch/values.h"
#include "runtime/table/errors.h"
#include "runtime/table/run_function.h"
#include "runtime/table/value_tree.h"

// torch's stable interface calls a kernel by a bare address, so each needs its own. These differ
// only in the number that they add as a fourth argument.
#define TORCHWICK_KERNEL_COUNT 256
#define TORCHWICK_TEXT(x) #x
#define TORCHWICK_EXPANDED(x) TORCHWICK_TEXT(x)
// clang-format off
asm(TORCHWICK_BEGIN_CODE("torchwick_kernel_entries")
    ".set torchwick_number, 0\n"
    ".rept " TORCHWICK_EXPANDED(TORCHWICK_KERNEL_COUNT) "\n"
    TORCHWICK_NUMBERED_JUMP("torchwick_number", "torchwick_run_kernel")
    ".set torchwick_number, torchwick_number + 1\n"
    ".org torchwick_kernel_entries + torchwick_number * " TORCHWICK_EXPANDED(TORCHWICK_NUMBERED_JUMP_SIZE) "\n"
    ".endr\n" TORCHWICK_END_CODE);
// clang-format on
extern "C" [[gnu::visibility("hidden")]] const char
    torchwick_kernel_entries[TORCHWICK_KERNEL_COUNT][TORCHWICK_NUMBERED_JUMP_SIZE];

namespace torchwick::runtime {
namespace {

std::array<Kernel*, TORCHWICK_KERNEL_COUNT> kernels;
std::atomic<size_t> kernel_count = 0;

struct StackResult final : tw_result_object {
  void add(const tw_value& value) override { writer.add(value); }
  StackWriter writer;
};

// Runs the kernel on the arguments in `stack`, and leaves its results there. Throws its error.
void call_on_stack(const tw_binary& binary, const tw_function& kernel, uint64_t* stack) {
  StackReader reader;
  std::vector<tw_value> arguments;
  arguments.reserve(items_of(*kernel.arguments).size());
  for (const tw_type* type : items_of(*kernel.arguments)) {
    arguments.push_back(reader.read(*type, stack[arguments.size()]));
  }
  StackResult result;
  if (tw_error error = run_function(binary, kernel, arguments.data(), &result)) {
    throw_error(error);
  }
  result.writer.write(*kernel.result, stack);
}

// One call of a kernel on the last items of a stack, which it removes.
class BoxedCall final : public ValueTree {
 public:
  BoxedCall(const Kernel& kernel, Stack& stack, ValueStore& store) : ValueTree(store) {
    const std::span types = items_of(*kernel.function.arguments);
    items_ = stack.data() + (stack.size() - types.size());
    arguments_ = store.allocate<tw_value>(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      arguments_[i] = unboxed(*types[i], items_[i], store);
    }
    if (tw_error error = run_function(*kernel.binary, kernel.function, arguments_, this)) {
      release_error(std::exchange(failure_, error));
    }
    throw_if(failure_);
    drop(stack, types.size());
  }

 private:
  void change_argument(const tw_value* argument, const tw_exchange& contents) override {
    failure_ = failure_ != nullptr ? failure_ : guarded([&] {
      ValueStore store;
      ValueTree given(store);
      throw_if(contents.give(contents.closure, &given));
      swap_contents(items_[argument - arguments_],
                    OwnedIValue(boxed(*contents.result, given.root())));
    });
  }

  const RawIValue* items_;
  tw_value* arguments_;
  tw_error failure_ = nullptr;
};

template <class Call>
void run_kernel(Kernel& kernel, const Call& call) {
  try {
    if (!kernel.fits_schema) {
      kernel.check_schema(kernel);
    }
    call();
  } catch (const PythonError& error) {
    throw_for_dispatcher(error);
  }
}

void run_boxed(BoxedKernel* start, const void* /*op*/, uint64_t /*keys*/, Stack* stack) {
  auto& kernel = *static_cast<Kernel*>(start);
  called_by_torch([&] {
    run_kernel(kernel, [&] {
      ValueStore store;
      push_boxed(*kernel.function.result, BoxedCall(kernel, *stack, store).root(), *stack);
    });
  });
}

// Older releases leak each string that a kernel returns through the stable interface.
bool suits_stable_stack(const tw_type& type, bool is_result) {
  if (is_list(type)) {
    return item_type(type).tag != TW_BOOL && suits_stable_stack(item_type(type), is_result);
  }
  return type.tag == TW_STRING
             ? !is_result
             : type.tag != TW_COMPLEX && type.tag != TW_TUPLE && type.tag <= TW_MEMORY_FORMAT;
}

bool all_suit_stable_stack(const tw_type& type, bool is_result) {
  const auto suits = [&](const tw_type* item) { return suits_stable_stack(*item, is_result); };
  return type.tag == TW_TUPLE ? std::ranges::all_of(items_of(type), suits) : suits(&type);
}

bool may_save_for_backward(std::string_view dispatch_key) {
  return dispatch_key.empty() || dispatch_key.starts_with("Auto") ||
         dispatch_key.starts_with("CompositeImplicit");
}

}  // namespace

void run_method(Kernel& method, Stack& stack) {
  run_kernel(method, [&] {
    ValueStore store;
    stack.push_back(boxed(*method.function.result, BoxedCall(method, stack, store).root()));
  });
}

bool add_kernel(Kernel& kernel, const tw_library_definition& block, const char* dispatch_key) {
  if (!error_class_layout.holds()) {
    return false;
  }
  if (boxed_call_layout.holds() && can_box(kernel.function)) {
    register_boxed_kernel(block, dispatch_key, kernel.name, kernel, run_boxed);
    return true;
  }
  // Only a boxed call can carry Python's own exception through torch, and checkpointing stops its
  // second pass with one.
  if (!boxed_call_layout.holds() && may_save_for_backward(dispatch_key)) {
    return false;
  }
  if (!all_suit_stable_stack(*kernel.function.arguments, false) ||
      !all_suit_stable_stack(*kernel.function.result, true)) {
    return false;
  }
  const size_t number = kernel_count++;
  if (number >= kernels.size()) {
    return false;
  }
  kernels[number] = &kernel;
  register_kernel(block, dispatch_key, kernel.name, torchwick_kernel_entries[number]);
  return true;
}

}  // namespace torchwick::runtime

extern "C" [[gnu::used, gnu::visibility("hidden")]] void torchwick_run_kernel(
    uint64_t* stack, uint64_t /*arguments*/, uint64_t /*results*/, uint32_t number) {
  using namespace torchwick::runtime;
  Kernel& kernel = *kernels[number];
  called_by_torch(
      [&] { run_kernel(kernel, [&] { call_on_stack(*kernel.binary, kernel.function, stack); }); });
}
