#include "engine/plan/own_runtime.h"

#include "support/error.h"
#include "toolchain/find_compiler.h"

namespace torchwick {
namespace {

// Where a wheel for that platform has its runtime; empty if torchwick has none for it.
std::string carried_for(const Spec& spec, const std::string& platform) {
  const std::string path = spec.packaging ? spec.packaging->carried_runtime : "";
  if (platform == "win_amd64" && !path.empty()) {
    return path.substr(0, path.rfind('.')) + ".dll";
  }
  return platform == this_platform() ? path : "";
}

}  // namespace

void plan_own_runtime(const Spec& spec, const Toolchain& tools, Plan& plan) {
  if (!spec.embedded_runtime.empty()) {
    if (tools.is_for_other_platform()) {
      throw UsageError("the runtime cannot be embedded in " + spec.name +
                       ": the compiler builds for " + tools.cxx.platform +
                       ", and this torchwick's runtime is for " + this_platform());
    }
    if (spec.target.is_windows()) {
      throw UsageError(
          "the runtime cannot be embedded in " + spec.name +
          ", since Windows loads a DLL only from a file; build a wheel, which has a copy");
    }
    plan.record.runtime = kEmbeddedRuntime;
    // Unlike the assembler's .incbin, a literal is seen by every compiler cache.
    plan.glue_macros +=
        "#define TORCHWICK_RUNTIME_BYTES " + c_literal(read_file(spec.embedded_runtime)) + "\n";
  } else if (const std::string path = carried_for(spec, tools.cxx.platform); !path.empty()) {
    plan.record.runtime = path;
    plan.glue_macros += "#define TORCHWICK_RUNTIME_PATH " + c_literal(plan.record.runtime) + "\n";
  }
}

std::string predict_own_runtime(const Spec& spec, const ProbeContext& probes) {
  std::string path = spec.packaging ? spec.packaging->carried_runtime : "";
  try {
    return path.empty() ? "" : carried_for(spec, find_compiler(probes).platform);
  } catch (const Error&) {
    return path;
  }
}

}  // namespace torchwick
