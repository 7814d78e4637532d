#include "runtime/libtorch/boxed_calls.h"

#include "runtime/libtorch/dispatcher.h"

namespace torchwick::runtime {

struct BoxedOperator {
  const void* entry;
  void* place_in_list;
  TorchCallback<Stack> call;
};

namespace {

// c10::KernelFunction, with no unboxed forms.
struct RawKernelFunction {
  BoxedKernel* kernel;
  void* function;
  Returned rest;
};

Export<TorchShared<const BoxedOperator>(const RawName&)> find_jit_operator{
    "_ZN5torch3jit15findOperatorForERKN3c1012OperatorNameE"};
// The last two are no signature and no schema.
Export<void(void*, RawKernelFunction&&, std::array<uint64_t, 2>, void*&&)> construct_cpp_function{
    "_ZN5torch11CppFunctionC1EN3c1014KernelFunctionESt8optionalINS1_4impl12CppSignatureEESt10unique"
    "_ptrINS1_14FunctionSchemaESt14default_deleteIS8_EE"};
Export<void(void* library, const char*, void* function, int)> library_implement{
    "_ZNR5torch7Library5_implEPKcONS_11CppFunctionENS_17_RegisterOrVerifyE"};
Export<TorchString(const RawKernelFunction*)> describe_kernel{
    "_ZNK3c1014KernelFunction9dumpStateB5cxx11Ev"};
// Its name also shows that a boxed function has the parameters of a BoxedFunction.
const AnyExport fallthrough{
    "_ZN3c1018fallthrough_kernelEPNS_14OperatorKernelERKNS_14OperatorHandleENS_"
    "14DispatchKeySetEPSt6vectorINS_6IValueESaIS7_EE"};

bool boxed_call_layout_holds() {
  if (!ivalue_layout.holds() || !dispatcher_layout.holds() || !construct_cpp_function ||
      !library_implement || !fallthrough) {
    return false;
  }
  const RawKernelFunction known = {nullptr, fallthrough.address(), {}};
  const TorchShared<const BoxedOperator> op = find_boxed_operator("aten::add.Tensor");
  return std::string_view(describe_kernel(&known)) == "fallthrough boxed " && op != nullptr &&
         op->call;
}

}  // namespace

const LayoutCheck boxed_call_layout("boxed-calls", boxed_call_layout_holds);

void register_boxed_kernel(const tw_library_definition& block, const char* dispatch_key,
                           const std::string& name, BoxedKernel& kernel, BoxedFunction* function) {
  // torch takes over one reference.
  ++kernel.references;
  MarkedMemory made;
  construct_cpp_function(made.bytes.data(), {&kernel, reinterpret_cast<void*>(function), {}}, {},
                         nullptr);
  library_implement(open_library(block, dispatch_key), name.c_str(), made.bytes.data(), 0);
}

TorchShared<const BoxedOperator> find_boxed_operator(const std::string& name) {
  const RawName parts(name);
  TorchShared<const BoxedOperator> op = find_jit_operator(parts);
  // TorchScript also has operators that the dispatcher does not.
  return op != nullptr && op->entry == operator_entry(parts) ? op : nullptr;
}

void call_boxed(const BoxedOperator& op, Stack& stack) { op.call(stack); }

}  // namespace torchwick::runtime
