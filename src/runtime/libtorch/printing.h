// Tensors and devices as text, and a device from its text.
#pragma once

#include <torchwick/abi.h>

#include <iosfwd>
#include <string>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// c10::Device, which operators and streams hold too.
extern const LayoutCheck device_layout;

void print_tensor(std::ostream& out, tw_tensor tensor);
std::string device_type_name(int8_t type);
RawDevice parse_device(const std::string& text);

}  // namespace torchwick::runtime
