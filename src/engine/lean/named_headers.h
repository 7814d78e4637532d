// The headers that are generated for each source file, so that it pays only for what it names.
#pragma once

#include "engine/lean/conditionals.h"

namespace torchwick {

struct NamedHeaders {
  std::map<std::string, std::string> files;  // by include path
  // Source for a precompiled header: the headers, none of them lean's, that those begin with.
  std::string standard_headers;
  bool uses_torch_version = false;
  bool uses_cublas = false;
  bool uses_cublas_lt = false;
  bool uses_cuda_driver = false;
  bool uses_bound_types = false;
  bool depends_on_install = false;  // with another torch they would be otherwise
  int oldest_table = 0;             // of those in abi.h
  // Whether it names something that would be declared otherwise for one release of torch.
  bool has_release_variants = false;
  bool has_release_arithmetic = false;  // it is then more than operators that differs
};

enum class Language : uint8_t { kCpp, kCppWithCudaHeaders, kCuda };

struct HeaderSettings {
  Language language = Language::kCpp;
  bool for_one_release = false;
  // torch's stable headers then bring its own header-only ones.
  bool beside_stable_headers = false;
  bool is_for_hip = false;
  bool catches_standard_errors = false;  // any source of its binary does
};

NamedHeaders generate_named_headers(const Names& names, const ConditionalNeeds& needs,
                                    HeaderSettings settings, const Catalogue& catalogue,
                                    const TorchInstall& torch);

bool catches_standard_errors(const Names& names);
bool uses_cublas(const Names& names);

}  // namespace torchwick
