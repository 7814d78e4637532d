#include "engine/lean/certain_obstacles.h"

#include "engine/lean/dispatch_macros.h"
#include "engine/lean/stable_source.h"

namespace torchwick {

bool lacks_lean_form(const Include& include, const Catalogue& catalogue) {
  return !include.is_own && is_in_real_folder(include.name) && !is_stable_header(include.name) &&
         catalogue.header(include.name).empty();
}

Obstacles certain_obstacles(const std::vector<ScannedSource>& sources, const Catalogue& catalogue,
                            const Toolchain& tools) {
  // A name that is neither a word of the lean headers nor an operator is surely not lean.
  Source all;
  all.text =
      join(mapped(matching_paths(tools.lean_folder() + "/torchwick_lean/*.h"), read_file), "");
  const Names vocabulary = scan(all, {}, {});
  Obstacles found;
  for (const ScannedSource& scanned : sources) {
    const Names& names = scanned.names;
    for (const Include& include : names.includes_in_order) {
      if (include.is_certain && lacks_lean_form(include, catalogue)) {
        found.push_back(missing_header(include.place, include.name));
      }
    }
    for (const auto& [name, place] : names.certain_names) {
      const bool is_lean_dtype = names.has("k" + name) && vocabulary.has("k" + name);
      if (!uses_stable_interface(names) && !vocabulary.has(name) && !is_lean_dtype &&
          !catalogue.operators.has(name) && dispatch_macro(name).empty() &&
          catalogue.torch_names.has(name, "dgtsm") && !catalogue.torch_names.has(name, "p")) {
        found.push_back(missing_name(place, name));
      }
    }
  }
  return found;
}

}  // namespace torchwick
