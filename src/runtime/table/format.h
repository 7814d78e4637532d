// Printing values as torch's operator<< prints them.
#pragma once

#include <torchwick/abi.h>

#include <span>
#include <string>

namespace torchwick::runtime {

std::string format_parts(std::span<const tw_value> parts);

}  // namespace torchwick::runtime
