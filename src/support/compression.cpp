#include "support/compression.h"

#include <zlib.h>

#include <array>
#include <cstring>

namespace torchwick {
namespace {

constexpr int kGzipFormat = MAX_WBITS + 16;
constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void set_buffers(z_stream& stream, std::string_view input, std::string& output) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
}

}  // namespace

std::string to_gzip(std::string_view content) {
  z_stream stream = {};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipFormat, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, content.size()), '\0');
  set_buffers(stream, content, packed);
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::optional<std::string> from_gzip(std::string_view packed, size_t limit) {
  // It ends with the content's size.
  uint32_t size = 0;
  if (packed.size() >= sizeof(size)) {
    std::memcpy(&size, packed.data() + packed.size() - sizeof(size), sizeof(size));
  }
  z_stream stream = {};
  if (size > limit || inflateInit2(&stream, kGzipFormat) != Z_OK) {
    return std::nullopt;
  }
  std::string content(size, '\0');
  set_buffers(stream, packed, content);
  const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_in == 0;
  inflateEnd(&stream);
  return is_whole ? std::optional(std::move(content)) : std::nullopt;
}

std::string to_base64(std::string_view content) {
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : content) {
    bits = (bits << 8) | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) {
      text += kBase64Digits[(bits >> (count - 6)) & 63];
    }
  }
  if (count > 0) {
    text += kBase64Digits[(bits << (6 - count)) & 63];
  }
  text.resize((text.size() + 3) / 4 * 4, '=');
  return text;
}

std::string from_base64(std::string_view text) {
  static constexpr auto kValues = [] {
    std::array<uint8_t, 256> values = {};
    values.fill(64);
    for (uint8_t value = 0; value < 64; ++value) {
      values[static_cast<uint8_t>(kBase64Digits[value])] = value;
    }
    return values;
  }();
  std::string content;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : text) {
    const uint8_t value = kValues[static_cast<uint8_t>(digit)];
    if (value == 64) {
      break;
    }
    bits = (bits << 6) | value;
    count += 6;
    if (count >= 8) {
      count -= 8;
      content += static_cast<char>(bits >> count);
    }
  }
  return content;
}

}  // namespace torchwick
