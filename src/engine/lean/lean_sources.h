// Everything that a lean build takes from its sources, found without a compiler.
#pragma once

#include "engine/lean/obstacle.h"
#include "engine/lean/scanned_source.h"
#include "record/build_record.h"
#include "support/files.h"

namespace torchwick {

struct LeanSource {
  Source source;
  Strings system_folders;        // to search, after the generated headers
  Files headers;                 // generated for it
  std::string standard_headers;  // see NamedHeaders
  Strings flags = {};
};

// What the rest of a build needs to know of them.
struct LeanFacts {
  Names names;  // of all the sources
  bool reads_torchs_interface = false;
  bool reads_stable_headers = false;
  std::set<std::string> shim_functions;
  Strings replacements;  // of what torch has removed
  bool uses_cublas = false;
  bool uses_cublas_lt = false;
  bool has_release_variants = false;  // a build for one release would offer more
  bool is_tied_by_operators = false;  // to one release, and by nothing else
  bool depends_on_install = false;    // with another torch it could have come out otherwise
};

struct LeanSources {
  std::vector<LeanSource> sources;
  LeanFacts facts;
  BuildRecord record;  // its table, and its ties to torch
  Obstacles obstacles;
};

// It goes on past whatever shows that the source needs torch's headers.
LeanSources survey_lean(const std::vector<ScannedSource>& scanned, const Spec& spec,
                        const Toolchain& tools, const Catalogue& catalogue, bool for_one_release);

// As that, but throws NotLean for the first obstacle.
LeanSources prepare_lean(const std::vector<ScannedSource>& scanned, const Spec& spec,
                         const Toolchain& tools, const Catalogue& catalogue, bool for_one_release);

// The -std flag for source that names none: the one that the installed torch's builder passes.
std::string lean_standard(const Spec& spec, const TorchInstall& torch);

}  // namespace torchwick
