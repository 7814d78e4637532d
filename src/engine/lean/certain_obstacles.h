// The missing headers and names that a scan is sure of. A compiler would find them too.
#pragma once

#include "engine/lean/obstacle.h"
#include "engine/lean/scanned_source.h"

namespace torchwick {

// A name that torch lacks too is left for the compiler to report, which it does sooner with lean
// headers.
Obstacles certain_obstacles(const std::vector<ScannedSource>& sources, const Catalogue& catalogue,
                            const Toolchain& tools);

// Whether the include is one of torch's or pybind11's headers that a lean build does not have.
bool lacks_lean_form(const Include& include, const Catalogue& catalogue);

}  // namespace torchwick
