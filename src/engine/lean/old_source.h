// Source that was written for a torch of long ago, and that no supported release would compile.
//
// A row of include/lean/old_names.tsv has a name or an include path, what to write today, and the
// line that gives the old meaning, or `-` if that is not certain. Only such a row may have a `*`,
// which is any text, or start with `::`, which is one of torch's namespaces.
#pragma once

#include "engine/lean/diagnostics.h"
#include "engine/lean/scanned_source.h"
#include "support/files.h"

namespace torchwick {

struct OldSource {
  std::string macros;    // their definitions
  Files headers;         // stand-ins, for a build with torch's headers
  Strings folders;       // to search last
  Strings replacements;  // each as "NEW in place of OLD"
};

OldSource find_old_source(const ScannedSource& scanned, const Catalogue& catalogue,
                          const Toolchain& tools);

// The text to read before the source in a build with torch's headers.
std::string prelude_for_full(const OldSource& old);

// Nothing if there are no replacements.
std::string old_source_notice(const std::string& extension, const Strings& replacements);

// If the first line that fails has something that torch has removed, says what to write in its
// place.
std::string advice_for(const std::vector<Diagnostic>& errors, const std::string& lean_folder);

}  // namespace torchwick
