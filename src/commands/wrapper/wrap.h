// Stands in front of the compilers of another build system, such as CMake or Make.
//
// A compile of source that uses torch is put off (see engine/spec/placeholders.h). A link that has
// such source becomes a request, which is built as any extension is. All else runs as it is.
#pragma once

#include "engine/spec/spec.h"
#include "support/observer.h"
#include "toolchain/toolchain.h"

namespace torchwick {

struct WrappedCommand {
  enum class Next : uint8_t {
    kRun,      // it, as it is
    kNothing,  // its output is written
    kBuild,    // the request, and copy the binary to `output`
  };

  Next next = Next::kRun;
  std::string output;  // empty if it is not a compiler's command, or names none
  Request request = {};
  std::string torch_root = {};  // of the torch that the commands name
  // The compilers that they name, as CXX and PYTORCH_NVCC do; empty for any.
  std::string cxx = {};
  std::string nvcc = {};
};

// `words` are to run in `folder`. `root` is the project's folder.
WrappedCommand wrap(const Strings& words, const std::string& folder, const std::string& root,
                    const PythonEnvironment& python, const Environment& environment,
                    Observer& observer);

}  // namespace torchwick
