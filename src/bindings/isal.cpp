#include "bindings/isal.h"

#include <nanobind/nanobind.h>

namespace nb = nanobind;

namespace torchwick {
namespace {

constexpr const char* kModule = "isal.igzip_lib";
constexpr uint64_t kInput = kMegabyte / 32;
constexpr uint64_t kOutput = kMegabyte / 8;

uint32_t inflate(const Bytes& packed, const Consume& consume) {
  const nb::gil_scoped_acquire attached;
  try {
    const nb::module_ isal = nb::module_::import_(kModule);
    // This mode reads raw deflate, and keeps a checksum.
    const nb::object decoder = isal.attr("IgzipDecompressor")(isal.attr("DECOMP_GZIP_NO_HDR"));
    std::string input = packed.start(kInput);
    for (uint64_t offset = input.size(); !nb::cast<bool>(decoder.attr("eof"));) {
      const nb::bytes output(
          decoder.attr("decompress")(nb::bytes(input.data(), input.size()), kOutput));
      const std::string_view piece(output.c_str(), output.size());
      const bool needs_input = nb::cast<bool>(decoder.attr("needs_input"));
      const nb::gil_scoped_release detached;
      input = needs_input ? packed.from(offset).start(kInput) : "";
      offset += input.size();
      // Stopping early shows as a wrong size.
      if (!consume(piece) || (needs_input && input.empty() && piece.empty())) {
        break;
      }
    }
    return nb::cast<uint32_t>(decoder.attr("crc"));
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_MemoryError) || !error.matches(PyExc_Exception)) {
      throw;
    }
    throw_damaged("its compressed data is not valid");
  }
}

}  // namespace

FastInflate find_isal() {
  try {
    nb::module_::import_(kModule);
    return inflate;
  } catch (const nb::python_error&) {
    return nullptr;
  }
}

}  // namespace torchwick
