// Tells a mistake in the source, which torch's own headers would reject too, from something that
// only the lean ones lack. A wrong "yes" would refuse good source, so every doubt is a "no".
//
// It rests on include/lean/names.tsv, an index of torch's real headers and all that they include.
// Its first line gives the newest release that it covers. Each other line has a name, or a prefix
// and a `*`, and then a letter for each way in which those headers declare it:
//   d a macro   g a global name   t in one of torch's namespaces   s in std   m a member of Tensor
// Macros and global names that the lean headers have too are left out.
#pragma once

#include "build/lean/scanner.h"
#include "build/tools.h"

namespace torchwick {

// Whether a link failed only for want of C++ functions that the source itself declares. torch has
// none of them, so a full build would leave them for the import to find or refuse.
bool lacks_only_own_functions(const std::string& diagnostics, const Names& names, const Spec& spec);

// `names` are those of all the sources, and `diagnostics` are from their lean build.
bool is_plain_mistake(const std::string& diagnostics, const Names& names, const Spec& spec,
                      const Tools& tools);

}  // namespace torchwick
