// The headers on which a compile that is put off depends, for the build system that asked for it.
#pragma once

#include "engine/spec/spec.h"

namespace torchwick {

// Includes are followed without preprocessing, into every folder but the system's.
struct OwnHeaders {
  explicit OwnHeaders(const FileCommand& command);

  // As a compiler's -MD and -MP would write it.
  std::string depfile(const std::string& target) const;

  Strings files;               // the source is the first
  bool may_have_more = false;  // a macro names one
  bool names_cuda = false;     // one includes a header of CUDA's, or of torch's for it
};

}  // namespace torchwick
