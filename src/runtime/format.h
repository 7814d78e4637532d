// Printing values as torch's operator<< prints them.
#pragma once

#include <torchwick/abi.h>

#include <span>
#include <string>
#include <string_view>

namespace torchwick::runtime {

// The characters of a TW_STRING.
std::string_view text_of(const tw_value& value);

const char* dtype_name(int32_t dtype);

std::string format_parts(std::span<const tw_value> parts);

}  // namespace torchwick::runtime
