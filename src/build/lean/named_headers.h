// The headers that are generated for each source file, so that it pays only for what it names.
#pragma once

#include "build/lean/operator_table.h"
#include "toolchain/torch_install.h"

namespace torchwick {

struct NamedHeaders {
  std::map<std::string, std::string> files;  // by include path
  bool uses_torch_version = false;
  bool uses_cublas = false;
  bool uses_cuda_driver = false;
};

enum class Language : uint8_t { kCpp, kCppWithCudaHeaders, kCuda };

NamedHeaders generate_named_headers(const Names& names, Language language,
                                    const OperatorTable& operators, const TorchInstall& torch);

}  // namespace torchwick
