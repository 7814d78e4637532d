// A command line for gcc, clang or nvcc, as another build system wrote it.
#pragma once

#include <optional>

#include "support/text.h"

namespace torchwick {

struct CompilerCommand {
  enum class Goal : uint8_t { kObject, kDeviceLink, kLibrary, kProgram, kOther };

  Strings program;  // with whatever launches it, such as ccache
  bool is_nvcc = false;
  Goal goal = Goal::kProgram;
  std::string folder;  // where it runs
  Strings sources;     // as written
  std::string output;  // as written; may be empty
  // It is to list the headers that it reads in this file, as those of that target.
  std::string depfile;
  std::string depfile_target;
  Strings flags;  // all the rest, response files' included

  // These give absolute paths, and each flag as one word.
  bool is_device_source(const std::string& source) const;
  // For nvcc if `is_device`, and otherwise for the host's compiler.
  Strings compile_flags(bool is_device) const;
  // For the host's compiler, with the objects and libraries.
  Strings link_flags() const;
};

// Nothing if it runs some other program.
std::optional<CompilerCommand> read_compiler_command(const Strings& words,
                                                     const std::string& folder);

}  // namespace torchwick
