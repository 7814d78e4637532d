// c10::DispatchKey. torch's numbers for them change between releases, so the runtime gets names.
#pragma once

#include <torchwick_lean/error.h>

// clang-format off
#define TORCHWICK_DISPATCH_KEYS(X) \
  X(CPU) X(CUDA) X(HIP) X(XPU) X(MPS) X(XLA) X(IPU) X(HPU) X(MTIA) X(MAIA) X(Lazy) X(Meta) \
  X(PrivateUse1) X(PrivateUse2) X(PrivateUse3) X(QuantizedCPU) X(QuantizedCUDA) X(QuantizedXPU) \
  X(SparseCPU) X(SparseCUDA) X(SparseMeta) X(SparseCsrCPU) X(SparseCsrCUDA) X(MkldnnCPU) \
  X(NestedTensorCPU) X(NestedTensorCUDA) X(BackendSelect) X(Python) X(Functionalize) X(Conjugate) \
  X(Negative) X(ZeroTensor) X(Tracer) X(ADInplaceOrView) X(Autograd) X(AutogradCPU) \
  X(AutogradCUDA) X(AutogradXLA) X(AutogradXPU) X(AutogradMPS) X(AutogradHPU) X(AutogradMeta) \
  X(AutogradPrivateUse1) X(AutogradOther) X(AutogradNestedTensor) X(AutogradFunctionality) \
  X(AutocastCPU) X(AutocastCUDA) X(AutocastXPU) X(AutocastMPS) X(AutocastHPU) X(AutocastIPU) \
  X(AutocastXLA) X(AutocastMTIA) X(AutocastMAIA) X(AutocastPrivateUse1) X(FuncTorchBatched) \
  X(FuncTorchBatchedDecomposition) X(CompositeImplicitAutograd) X(CompositeExplicitAutograd) \
  X(CompositeExplicitAutogradNonFunctional)
// clang-format on

namespace c10 {
inline namespace torchwick_v1 {

// A DispatchKeySet has a bit for each.
enum class DispatchKey : uint16_t {
  Undefined,
#define TORCHWICK_KEY(name) name,
  TORCHWICK_DISPATCH_KEYS(TORCHWICK_KEY)
#undef TORCHWICK_KEY
      CatchAll = Undefined,
  Autocast = AutocastCUDA,
  DefaultBackend = CompositeExplicitAutograd
};
constexpr DispatchKey kAutograd = DispatchKey::Autograd;

// Their order is not torch's.
void operator<(DispatchKey, DispatchKey) = delete;
void operator<=(DispatchKey, DispatchKey) = delete;
void operator>(DispatchKey, DispatchKey) = delete;
void operator>=(DispatchKey, DispatchKey) = delete;

inline const char* toString(DispatchKey key) {
#define TORCHWICK_KEY(name) #name,
  static constexpr const char* kNames[] = {"Undefined", TORCHWICK_DISPATCH_KEYS(TORCHWICK_KEY)};
#undef TORCHWICK_KEY
  return kNames[static_cast<size_t>(key)];
}
inline tw_value torchwick_printed(DispatchKey key) {
  return torchwick::lean::Text(toString(key)).value;
}
TORCHWICK_PRINTABLE(DispatchKey)

}  // namespace torchwick_v1
}  // namespace c10
