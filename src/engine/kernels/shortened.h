// Writes a preprocessed file again, with only some declarations and some kernels' bodies. Every
// token that is left keeps its file and its line.
#pragma once

#include "engine/kernels/reach.h"

namespace torchwick {

// Tells a kernel from the others of its file, unless they are overloads or differ only in lambdas.
struct KernelMark {
  std::string name;       // as it is declared, without namespaces and template arguments
  uint64_t instance = 0;  // for a template, a hash of its __PRETTY_FUNCTION__

  auto operator<=>(const KernelMark&) const = default;
};

// In the PTX of a kernel whose body was left out, this comes before the two parts of its mark.
constexpr std::string_view kEmptyKernelComment = "// torchwick left out ";

std::string shortened(const Outline& outline, const Reached& reached);

// The other kernels are still declared and instantiated, but what their bodies use is not.
std::string with_only_kernels(const Outline& outline, const Reached& reached,
                              const std::vector<KernelMark>& kept);

}  // namespace torchwick
