// What a wheel must say of itself, given its binaries.
#pragma once

#include "compat/rules/needs.h"

namespace torchwick {

struct WheelName {
  std::string tag;            // such as py3-none-manylinux_2_28_x86_64
  std::string local_version;  // such as sm90cu130; empty if the binaries depend on no such axis
  Strings notices;            // what keeps the platform tag from manylinux_2_28
};

// `python` and `torch` are those that built it, for binaries that are tied to one without saying
// which. Binaries for another platform than `here` count as data, unless torchwick built them for
// it.
WheelName name_wheel(const std::vector<Needs>& all, const std::string& here,
                     const Interpreter& python, const Version& torch, const History& history);

// Requirements, such as torch>=2.10, for binaries with these records or predictions of them.
// `runtime` is torchwick's version, which a lean one needs unless it has a runtime of its own.
Strings requirements_for(const std::vector<BuildRecord>& records, const std::string& runtime);

}  // namespace torchwick
