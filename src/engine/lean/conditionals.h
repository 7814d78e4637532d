// Makes a source's conditionals come out as they would with torch's headers, or says why not.
//
// A lean build has fewer macros, and other headers on its include path. Where it can give the same
// answer by adding or leaving out a header, it does.
#pragma once

#include "engine/lean/obstacle.h"
#include "engine/lean/scanned_source.h"

namespace torchwick {

struct ConditionalNeeds {
  Obstacles obstacles;
  std::set<std::string> lean_headers;    // torch's include paths that must exist
  std::set<std::string> system_headers;  // those of torch's headers that the source relies on
  // The toolkit's headers that must come where they do with torch's, and no sooner. Each has the
  // include paths of torch's that lead to it.
  std::map<std::string, std::set<std::string>> toolkit_headers;
  bool depends_on_install = false;  // another torch could have given another answer
};

ConditionalNeeds match_conditionals(const ScannedSource& scanned, const Catalogue& catalogue,
                                    const Toolchain& tools);

}  // namespace torchwick
