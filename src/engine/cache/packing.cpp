#include "engine/cache/packing.h"

#include "support/compression.h"
#include "support/error.h"

namespace torchwick {
namespace {

// Below this a file takes one block of the disk anyway.
constexpr size_t kSmallestPacked = 3 << 10;
constexpr size_t kLargestPacked = 256 << 10;
constexpr std::string_view kPackedMark = "gzip:";

bool is_worth_packing(uint64_t size) { return size >= kSmallestPacked && size <= kLargestPacked; }

}  // namespace

void write_packed(const Inputs& inputs, Fields& manifest) {
  Fields lines;
  inputs.write_to(lines);
  if (const std::string text = lines.text(); is_worth_packing(text.size())) {
    manifest.add("file", std::string(kPackedMark) + to_base64(to_gzip(text)) + " - ");
  } else {
    append(manifest.lines, lines.lines);
  }
}

bool has_packed_inputs(const Fields& manifest) {
  return manifest.get("file").starts_with(kPackedMark);
}

Inputs read_inputs(const Fields& manifest) {
  const std::string line = manifest.get("file");
  const std::optional<std::string> text =
      line.starts_with(kPackedMark)
          ? from_gzip(from_base64(line.substr(kPackedMark.size())), kLargestPacked)
          : std::nullopt;
  return text ? Inputs::from_fields(Fields::parse(*text)) : Inputs::from_fields(manifest);
}

std::string pack_object(const std::string& object) {
  if (!is_worth_packing(status_of(object).value_or(FileStatus()).size)) {
    return object;
  }
  write_file(object + ".gz", to_gzip(read_file(object)));
  return object + ".gz";
}

void unpack_object(const std::string& object, const std::string& stored) {
  if (!stored.ends_with(".gz")) {
    link_or_copy(object, stored);
  } else if (const auto content = from_gzip(read_file(stored), kLargestPacked)) {
    write_file(object, *content);
  } else {
    throw FileError(stored + " is damaged", 0);
  }
}

}  // namespace torchwick
