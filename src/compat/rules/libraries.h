// What a library's name tells.
#pragma once

#include "support/version.h"

namespace torchwick {

enum class Supplier : uint8_t {
  kSystem,  // every manylinux or Windows system has it
  kPython,
  kTorch,
  kCudaToolkit,
  kCudaDriver,
  kOther,
};

// "libcudart-1a2b3c4d.so.12" and "cudart64_12.dll" both give "cudart".
std::string stem_of(std::string_view library);

Supplier supplier_of(const std::string& library);

// "cuda", "rocm" or "xpu", for torch's libraries and the vendors'; otherwise empty.
std::string accelerator_of(const std::string& library);

// The NAME of -lNAME for a C function, by the prefixes that well-known libraries keep to; or
// nothing.
std::string usual_library(const std::string& symbol);

// Whether it is one that relocatable device code leaves for nvcc's device link to define.
inline bool needs_device_link(std::string_view symbol) {
  return starts_with_any(symbol, {"__cudaRegisterLinkedBinary", "__fatbinwrap"});
}
constexpr const char* kDeviceLinkAdvice =
    "code that is compiled with -rdc or -dc needs a device link: leave that flag out, or build a "
    "CUDAExtension with dlink=True";

// Zero unless the name gives CUDA's major version, as libcudart.so.12 and cublas64_13.dll do.
int cuda_major_of(const std::string& library);
// Whether that major has the library under this very name: libcusparse.so.12 is in 12 and 13.
bool is_part_of_cuda(const std::string& library, int major);
// Whether the library's name differs between CUDA's majors. Its number need not be given.
bool changes_with_cuda(const std::string& library);
// Whether `import torch` opens a library of this kind that torch does not link.
bool is_opened_by_torch(const std::string& library, const Version& release);

}  // namespace torchwick
