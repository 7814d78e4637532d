#include "engine/plan/own_runtime.h"

#include "support/error.h"
#include "toolchain/find_compiler.h"

namespace torchwick {

void plan_own_runtime(const Spec& spec, const Toolchain& tools, Plan& plan) {
  if (!spec.embedded_runtime.empty()) {
    if (tools.is_for_other_platform()) {
      throw UsageError("the runtime cannot be embedded in " + spec.name +
                       ": the compiler builds for " + tools.cxx.platform +
                       ", and this torchwick's runtime is for " + this_platform());
    }
    plan.record.runtime = kEmbeddedRuntime;
    // Unlike the assembler's .incbin, a literal is seen by every compiler cache.
    plan.glue_macros +=
        "#define TORCHWICK_RUNTIME_BYTES " + c_literal(read_file(spec.embedded_runtime)) + "\n";
  } else if (spec.packaging && !spec.packaging->carried_runtime.empty() &&
             !tools.is_for_other_platform()) {
    plan.record.runtime = spec.packaging->carried_runtime;
    plan.glue_macros += "#define TORCHWICK_RUNTIME_PATH " + c_literal(plan.record.runtime) + "\n";
  }
}

std::string predict_own_runtime(const Spec& spec, const ProbeContext& probes) {
  std::string path = spec.packaging ? spec.packaging->carried_runtime : "";
  try {
    return path.empty() || find_compiler(probes).platform == this_platform() ? path : "";
  } catch (const Error&) {
    return path;
  }
}

}  // namespace torchwick
