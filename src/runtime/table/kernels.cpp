#include "runtime/table/kernels.h"

#include <array>
#include <vector>

#include "runtime/libtorch/dispatcher.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/kernel_stack.h"
#include "runtime/libtorch/values.h"
#include "runtime/table/errors.h"
#include "runtime/table/run_function.h"

// torch calls a kernel by a bare address, so each needs its own. These differ only in the number
// that they add as a fourth argument.
#define TORCHWICK_KERNEL_COUNT 512
#define TORCHWICK_TEXT(x) #x
#define TORCHWICK_EXPANDED(x) TORCHWICK_TEXT(x)
#ifdef __x86_64__
#define TORCHWICK_ENTRY_SIZE 14
#define TORCHWICK_NUMBERED_JUMP "endbr64\nmovl $torchwick_number, %ecx\njmp torchwick_run_kernel\n"
#else
#define TORCHWICK_ENTRY_SIZE 12
#define TORCHWICK_NUMBERED_JUMP "hint 34\nmov w3, torchwick_number\nb torchwick_run_kernel\n"
#endif
// clang-format off
asm(".pushsection .text\n.p2align 4\n"
    ".hidden torchwick_kernel_entries\n.globl torchwick_kernel_entries\n"
    "torchwick_kernel_entries:\n.set torchwick_number, 0\n"
    ".rept " TORCHWICK_EXPANDED(TORCHWICK_KERNEL_COUNT) "\n"
    TORCHWICK_NUMBERED_JUMP
    ".set torchwick_number, torchwick_number + 1\n"
    ".org torchwick_kernel_entries + torchwick_number * " TORCHWICK_EXPANDED(TORCHWICK_ENTRY_SIZE) "\n"
    ".endr\n.popsection\n");
// clang-format on
extern "C" [[gnu::visibility(
    "hidden")]] const char torchwick_kernel_entries[TORCHWICK_KERNEL_COUNT][TORCHWICK_ENTRY_SIZE];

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

}  // namespace

bool add_kernel(Kernel& kernel, const tw_library_definition& block, const char* dispatch_key) {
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
  try {
    if (!kernel.fits_schema) {
      kernel.check_schema(kernel);
    }
    call_on_stack(*kernel.binary, kernel.function, stack);
  } catch (const PythonError& error) {
    throw_as_torch_error(error);
  }
}
