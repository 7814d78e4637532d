// gzip and base64, for small things that are held in memory.
#pragma once

#include "support/text.h"

namespace torchwick {

std::string to_gzip(std::string_view content);
// Nothing if it is damaged, or would be larger than `limit`.
std::optional<std::string> from_gzip(std::string_view packed, size_t limit);

std::string to_base64(std::string_view content);
// Stops at the first character that is no digit of base64.
std::string from_base64(std::string_view text);

}  // namespace torchwick
