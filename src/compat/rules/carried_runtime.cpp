#include "compat/rules/carried_runtime.h"

#include "binary/package.h"
#include "compat/rules/run_paths.h"
#include "support/paths.h"
#include "torchwick/abi.h"

namespace torchwick {
namespace {

// Where the binary lies, and where a link to it leads.
Strings places_of_runtime(const Binary& binary) {
  Strings places;
  for (const std::string& path : {installed_path(binary), real_path(installed_path(binary))}) {
    add_once(places, real_path(parent_of(path) + "/" + binary.record.runtime));
  }
  return places;
}

}  // namespace

bool is_runtime(const Binary& binary) { return binary.has_export(TORCHWICK_CONNECT_SYMBOL); }

std::vector<RuntimeNeed> find_runtimes(const std::vector<Binary>& binaries) {
  std::map<std::string, size_t> held;
  for (size_t i = 0; i < binaries.size(); ++i) {
    if (is_runtime(binaries[i])) {
      held[real_path(installed_path(binaries[i]))] = i;
    }
  }
  std::vector<RuntimeNeed> all(binaries.size());
  for (size_t i = 0; i < binaries.size(); ++i) {
    const Binary& binary = binaries[i];
    RuntimeNeed& need = all[i];
    const std::string& stated = binary.record.runtime;
    need.source = !binary.record.is_lean       ? RuntimeSource::kNotNeeded
                  : stated == kEmbeddedRuntime ? RuntimeSource::kEmbedded
                                               : RuntimeSource::kTorchwick;
    if (!need.needs_torchwick() || stated.empty()) {
      continue;
    }
    for (const std::string& place : places_of_runtime(binary)) {
      const auto own = held.find(place);
      // An audit of one file or folder of an installed package leaves the runtime out.
      const std::optional<Binary> outside =
          own == held.end() && !binary.file.empty() ? try_read_library(place) : std::nullopt;
      if (own != held.end() && binaries[own->second].machine == binary.machine) {
        need.file = own->second;
        all[own->second].serves_another = true;
      }
      if (need.file || (outside && is_runtime(*outside))) {
        need.source = RuntimeSource::kCarried;
        break;
      }
    }
  }
  return all;
}

}  // namespace torchwick
