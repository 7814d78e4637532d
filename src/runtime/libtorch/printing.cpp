#include "runtime/libtorch/printing.h"

#include <ostream>

#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {
namespace {

Export<void(TorchStream&, const RawTensor&, int64_t line_width)> print_raw_tensor{
    "_ZN2at5printERSoRKNS_6TensorEl"};
Export<TorchString(int8_t, bool lower_case)> name_device_type{
    "_ZN3c1014DeviceTypeNameB5cxx11ENS_10DeviceTypeEb"};
Export<void(void*, const TorchString&)> construct_device{
    "_ZN3c106DeviceC1ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"};

bool device_layout_holds() {
  MarkedMemory memory;
  construct_device(memory.bytes.data(), "cuda:2");
  const RawDevice device = *memory.as<RawDevice>();
  return device.type == kCuda && device.index == 2 && memory.is_untouched_from(sizeof(device));
}

}  // namespace

const LayoutCheck device_layout("devices", device_layout_holds);

void print_tensor(std::ostream& out, tw_tensor tensor) {
  if (print_raw_tensor) {
    print_through_torch(out,
                        [&](TorchStream& to) { print_raw_tensor(to, libtorch->raw(tensor), 80); });
  } else {
    out << to_string(PythonCall("tensors.printed", {tensor_value(tensor)}).result());
  }
}

std::string device_type_name(int8_t type) {
  return name_device_type ? std::string(name_device_type(type, true))
                          : to_string(PythonCall("values.device_type", {routed(type)}).result());
}

RawDevice parse_device(const std::string& text) {
  RawDevice device = {};
  if (device_layout.holds()) {
    construct_device(&device, text);
    return device;
  }
  const PythonCall call("values.parse_device", {text_value(text)});
  return {static_cast<int8_t>(integer_of(call.item(0))),
          static_cast<int8_t>(integer_of(call.item(1)))};
}

}  // namespace torchwick::runtime
