// Where a tensor lives and how it is laid out: Device, Layout and MemoryFormat.
#pragma once

#include <torchwick_lean/error.h>

namespace c10 {
inline namespace torchwick_v1 {

enum class DeviceType : int8_t {
  CPU = 0,
  CUDA = 1,
  MKLDNN = 2,
  OPENGL = 3,
  OPENCL = 4,
  IDEEP = 5,
  HIP = 6,
  FPGA = 7,
  MAIA = 8,
  XLA = 9,
  Vulkan = 10,
  Metal = 11,
  XPU = 12,
  MPS = 13,
  Meta = 14,
  HPU = 15,
  VE = 16,
  Lazy = 17,
  IPU = 18,
  MTIA = 19,
  PrivateUse1 = 20,
  COMPILE_TIME_MAX_DEVICE_TYPES = 21
};
constexpr DeviceType kCPU = DeviceType::CPU;
constexpr DeviceType kCUDA = DeviceType::CUDA;
constexpr DeviceType kHIP = DeviceType::HIP;
constexpr DeviceType kFPGA = DeviceType::FPGA;
constexpr DeviceType kMAIA = DeviceType::MAIA;
constexpr DeviceType kXLA = DeviceType::XLA;
constexpr DeviceType kVulkan = DeviceType::Vulkan;
constexpr DeviceType kMetal = DeviceType::Metal;
constexpr DeviceType kXPU = DeviceType::XPU;
constexpr DeviceType kMPS = DeviceType::MPS;
constexpr DeviceType kMeta = DeviceType::Meta;
constexpr DeviceType kHPU = DeviceType::HPU;
constexpr DeviceType kVE = DeviceType::VE;
constexpr DeviceType kLazy = DeviceType::Lazy;
constexpr DeviceType kIPU = DeviceType::IPU;
constexpr DeviceType kMTIA = DeviceType::MTIA;
constexpr DeviceType kPrivateUse1 = DeviceType::PrivateUse1;
constexpr int COMPILE_TIME_MAX_DEVICE_TYPES = 21;

using DeviceIndex = int8_t;

struct Device {
  using Type = DeviceType;

  Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {
#ifndef NDEBUG
    TORCH_CHECK(index >= -1, "Device index must be -1 or non-negative, got ",
                static_cast<int>(index));
    TORCH_CHECK(!is_cpu() || index <= 0, "CPU device index must be -1 or zero, got ",
                static_cast<int>(index));
#endif
  }
#ifdef TORCHWICK_USES_STRING
  Device(const std::string& name) : Device(parse(name)) {}
#else
  Device(torchwick::lean::Text name) : Device(parse(name)) {}
#endif

  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ != -1; }
  void set_index(DeviceIndex index) { index_ = index; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  bool is_meta() const { return type_ == kMeta; }
  bool is_hip() const { return type_ == kHIP; }
  bool is_xpu() const { return type_ == kXPU; }
  bool is_mps() const { return type_ == kMPS; }
#ifdef TORCHWICK_USES_RARE_DEVICES
  bool is_privateuseone() const { return type_ == kPrivateUse1; }
  bool is_xla() const { return type_ == kXLA; }
  bool is_mtia() const { return type_ == kMTIA; }
  bool is_hpu() const { return type_ == kHPU; }
  bool is_ipu() const { return type_ == kIPU; }
  bool is_lazy() const { return type_ == kLazy; }
  bool is_ve() const { return type_ == kVE; }
  bool is_vulkan() const { return type_ == kVulkan; }
  bool is_metal() const { return type_ == kMetal; }
  bool is_maia() const { return type_ == kMAIA; }
#endif
#ifdef TORCHWICK_USES_STRING
  std::string str() const {
    const tw_value part =
        torchwick::lean::make_value(TW_DEVICE, static_cast<int64_t>(type_), index_);
    return torchwick::lean::to_text(&part, 1);
  }
#endif

  bool operator==(const Device& other) const {
    return type_ == other.type_ && index_ == other.index_;
  }
  bool operator!=(const Device& other) const { return !(*this == other); }

 private:
  static Device parse(torchwick::lean::Text name) {
    tw_value device;
    torchwick::lean::check(torchwick::lean::runtime()->parse_device(&name.value, &device));
    return {static_cast<DeviceType>(device.i), static_cast<DeviceIndex>(device.size)};
  }

  DeviceType type_;
  DeviceIndex index_;
};

using StreamId = int64_t;

// A stream of any kind of device.
class Stream {
 public:
  enum Unsafe : uint8_t { UNSAFE };
  Stream(Unsafe, Device device, int64_t id) : device_(device), id_(id) {}
  Device device() const { return device_; }
  DeviceType device_type() const { return device_.type(); }
  DeviceIndex device_index() const { return device_.index(); }
  StreamId id() const { return id_; }
  template <class Event>
  void wait(const Event& event) const {
    event.block(*this);
  }
  bool operator==(const Stream& other) const {
    return device_ == other.device_ && id_ == other.id_;
  }
  bool operator!=(const Stream& other) const { return !(*this == other); }

 private:
  Device device_;
  int64_t id_;
};

enum class Layout : int8_t {
  Strided = 0,
  Sparse = 1,
  SparseCsr = 2,
  Mkldnn = 3,
  SparseCsc = 4,
  SparseBsr = 5,
  SparseBsc = 6,
  Jagged = 7
};
constexpr Layout kStrided = Layout::Strided;
constexpr Layout kSparse = Layout::Sparse;
constexpr Layout kSparseCsr = Layout::SparseCsr;
constexpr Layout kSparseCsc = Layout::SparseCsc;
constexpr Layout kSparseBsr = Layout::SparseBsr;
constexpr Layout kSparseBsc = Layout::SparseBsc;
constexpr Layout kJagged = Layout::Jagged;
constexpr Layout kMkldnn = Layout::Mkldnn;

enum class MemoryFormat : int8_t {
  Contiguous = 0,
  Preserve = 1,
  ChannelsLast = 2,
  ChannelsLast3d = 3
};

inline tw_value torchwick_printed(DeviceType type) {
  return torchwick::lean::make_value(TW_DEVICE, static_cast<int64_t>(type), -1);
}
inline tw_value torchwick_printed(Device device) {
  return torchwick::lean::make_value(TW_DEVICE, static_cast<int64_t>(device.type()),
                                     device.index());
}
inline tw_value torchwick_printed(Layout layout) {
  return torchwick::lean::make_value(TW_LAYOUT, static_cast<int64_t>(layout));
}
inline tw_value torchwick_printed(MemoryFormat format) {
  return torchwick::lean::make_value(TW_MEMORY_FORMAT, static_cast<int64_t>(format));
}
TORCHWICK_PRINTABLE(DeviceType)
TORCHWICK_PRINTABLE(Device)
TORCHWICK_PRINTABLE(Layout)
TORCHWICK_PRINTABLE(MemoryFormat)

}  // namespace torchwick_v1
}  // namespace c10

#ifdef TORCHWICK_USES_UNORDERED_MAP
template <>
struct std::hash<c10::Device> {
  size_t operator()(c10::Device device) const noexcept {
    return (static_cast<size_t>(device.type()) << 16) | static_cast<uint8_t>(device.index());
  }
};
#endif
