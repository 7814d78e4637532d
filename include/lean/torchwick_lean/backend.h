// Backend, the old pairing of a device with a layout, and the names of devices and tensor types.
#pragma once

#include <torchwick_lean/dtype_facts.h>
#include <torchwick_lean/tensor.h>

#include <string>

// clang-format off
#define TORCHWICK_BACKENDS(X) \
  X(CPU) X(CUDA) X(HIP) X(VE) X(FPGA) X(IPU) X(XPU) X(SparseCPU) X(SparseCUDA) X(SparseCsrCPU) \
  X(SparseCsrCUDA) X(SparseCsrMPS) X(SparseMPS) X(SparseHIP) X(SparseVE) X(SparseXPU) \
  X(SparsePrivateUse1) X(SparseCsrHIP) X(SparseCsrVE) X(SparseCsrXPU) X(SparseCsrPrivateUse1) \
  X(MAIA) X(XLA) X(Vulkan) X(Metal) X(Meta) X(QuantizedCPU) X(QuantizedCUDA) X(QuantizedXPU) \
  X(QuantizedPrivateUse1) X(Undefined) X(MkldnnCPU) X(MPS) X(HPU) X(Lazy) X(MTIA) X(PrivateUse1)
// clang-format on

namespace c10 {
inline namespace torchwick_v1 {

#define TORCHWICK_ENUMERATOR(name) name,
enum class Backend : int { TORCHWICK_BACKENDS(TORCHWICK_ENUMERATOR) NumOptions };
#undef TORCHWICK_ENUMERATOR

}  // namespace torchwick_v1
}  // namespace c10

namespace torchwick::lean {

#define TORCHWICK_NAME(name) #name,
constexpr const char* kBackendNames[] = {TORCHWICK_BACKENDS(TORCHWICK_NAME)};
#undef TORCHWICK_NAME

// That of the dispatch key for such tensors, as in SparseCUDA.
inline std::string key_name(c10::DeviceType device, c10::Layout layout, c10::ScalarType type) {
  constexpr const char* kDevices[] = {
      "CPU",   "CUDA", "",    "",     "",    "",   "HIP",  "FPGA", "MAIA", "XLA",        "Vulkan",
      "Metal", "XPU",  "MPS", "Meta", "HPU", "VE", "Lazy", "IPU",  "MTIA", "PrivateUse1"};
  if (is_undefined(type)) {
    return "Undefined";
  }
  const bool is_dense = layout == c10::kStrided || layout == c10::Layout::Jagged;
  const std::string kind = is_dense                 ? (c10::isQIntType(type) ? "Quantized" : "")
                           : layout == c10::kSparse ? "Sparse"
                           : layout == c10::kMkldnn ? "Mkldnn"
                                                    : "SparseCsr";
  return kind + kDevices[static_cast<int>(device)];
}

inline c10::Backend backend_of(c10::DeviceType device, c10::Layout layout, c10::ScalarType type) {
  const std::string name = key_name(device, layout, type);
  for (const char* const& known : kBackendNames) {
    if (name == known) {
      return static_cast<c10::Backend>(&known - kBackendNames);
    }
  }
  fail(TW_ERROR, TORCHWICK_HERE, "Unrecognized tensor type ID: ", name);
}

}  // namespace torchwick::lean

namespace c10 {
inline namespace torchwick_v1 {

inline const char* toString(Backend backend) {
  const auto number = static_cast<unsigned>(backend);
  if (backend == Backend::Undefined || number >= static_cast<unsigned>(Backend::NumOptions)) {
    return "UNKNOWN_BACKEND";
  }
  return backend == Backend::PrivateUse1 ? "PrivateUseOne" : torchwick::lean::kBackendNames[number];
}
// A template, so that nothing is converted just to be printed.
template <class T,
          std::enable_if_t<std::is_same_v<T, Scalar> || std::is_same_v<T, TensorOptions>, int> = 0>
std::string toString(const T& object) {
  return str(object);
}

inline std::string DeviceTypeName(DeviceType type, bool lower_case = false) {
  std::string name = str(type);
  for (char& letter : name) {
    letter = !lower_case && letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A')
                                                           : letter;
  }
  return name;
}
inline bool isValidDeviceType(DeviceType type) {
  return type >= kCPU && type < DeviceType::COMPILE_TIME_MAX_DEVICE_TYPES;
}

inline Backend TensorOptions::backend() const {
  return torchwick::lean::backend_of(device().type(), layout(), dtype().toScalarType());
}
inline bool TensorOptions::type_equal(const TensorOptions& other) const {
  const auto key = [](const TensorOptions& options) {
    return torchwick::lean::key_name(options.device().type(), options.layout(),
                                     options.dtype().toScalarType());
  };
  return dtype() == other.dtype() && key(*this) == key(other);
}

}  // namespace torchwick_v1
}  // namespace c10

namespace at {
inline namespace torchwick_v1 {

inline Backend DeprecatedTypeProperties::backend() const {
  return torchwick::lean::backend_of(device_, layout_, type_);
}
inline std::string DeprecatedTypeProperties::toString() const {
  return torchwick::lean::is_undefined(type_) ? "UndefinedType"
                                              : str(c10::toString(backend()), type_, "Type");
}

inline std::string Tensor::toString() const {
  if (!defined()) {
    return "UndefinedType";
  }
  const std::string key = torchwick::lean::key_name(device_type(), layout(), scalar_type());
  return str(key == "PrivateUse1" ? str(kPrivateUse1) : key, scalar_type(), "Type");
}

}  // namespace torchwick_v1
}  // namespace at
