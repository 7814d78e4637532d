// Shares a file's kernels among runs of cicc.
#pragma once

#include <set>

#include "engine/kernels/shortened.h"

namespace torchwick {

using KernelGroup = std::vector<KernelMark>;

// Gives at most `most` groups, which have all that are `wanted` and maybe others of `all`.
//
// Kernels that turn the address of dynamic shared memory into a number are in one group, or in
// none. cicc folds that number by how often the whole module uses it, so apart they can differ.
std::vector<KernelGroup> groups_of(const std::set<KernelMark>& wanted,
                                   const std::set<KernelMark>& all, size_t most,
                                   const Outline& outline);

bool may_have_several_kernels(const Outline& outline);

// A guess that saves a round of compiles: where the source has variables, printf or assert, the
// parts seldom show what the whole file would give.
bool is_likely_to_stay_whole(const Outline& outline);

}  // namespace torchwick
