// A build as a plain value: what to compile with which arguments, and how to link it.
#pragma once

#include <map>

#include "build/tools.h"

namespace torchwick {

using Files = std::map<std::string, std::string>;

struct Unit {
  Source source;
  // All but the program, the input and the output.
  Strings arguments;
  // Written to a folder on the include path.
  Files headers;
  uint64_t expected_memory = 0;
  bool uses_precompiled_header = false;
};

struct Plan {
  bool is_lean = false;
  std::vector<Unit> units;
  // A header that is compiled first, for the units that use it.
  std::optional<Unit> precompiled_header;
  // These follow the objects. In them and in `link_files`, kWorkFolder stands for the folder
  // that `link_files` are written to.
  Strings link_arguments;
  Files link_files;
  bool is_tied_to_torch = false;
};

constexpr const char* kWorkFolder = "<work>";

// Throws NotLean if the source shows that it needs torch's headers.
Plan plan_lean(const Spec& spec, const Tools& tools, const Environment& environment);

// `reason` goes into the binary's record.
Plan plan_full(const Spec& spec, const Tools& tools, const std::string& reason);

}  // namespace torchwick
