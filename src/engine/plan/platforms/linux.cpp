// ELF binaries, for glibc.

#include "engine/lean/other_binaries.h"
#include "engine/plan/plan_parts.h"
#include "engine/plan/platforms/platform.h"

namespace torchwick {
namespace {

class Linux : public Platform {
 public:
  void plan_link(const Spec& spec, const BuildTools& /*tools*/, Plan& plan) const override {
    if (!plan.is_lean()) {
      return;
    }
    // Linkers take one anonymous version script. Beside the user's, the binary binds to itself.
    const std::string script = std::string("-Wl,--version-script=") + kWorkFolder + "/exports";
    append(plan.link.arguments,
           {kNoUndefinedSymbols, has_version_script(spec) ? "-Wl,-Bsymbolic" : script});
    plan.link.files["exports"] = lean_exports(plan.lean.names);
    append(plan.link.libraries, {"-ldl", "-lpthread"});
  }

  void plan_for_this_machine(const Spec& spec, Plan& plan) const override {
    for (const std::string& folder : plan.link.library_folders) {
      append(plan.link.libraries, {"-Xlinker", "-rpath", "-Xlinker", folder});
    }
    if (plan.is_lean()) {
      plan.link.method = LinkPlan::Method::kAllowOwnFunctions;
    }
    // A rebuilt binary may be loaded beside this one. See include/torchwick/glue/statics.h.
    if (!spec.is_standalone) {
      plan.glue_macros += "#define TORCHWICK_STATICS " +
                          c_literal(plan.is_lean() ? list_statics(plan.lean.names, spec) : "?") +
                          "\n";
    }
  }

  void plan_for_wheel(const Spec& spec, const Toolchain& tools, Plan& plan) const override {
    LinkPlan& link = plan.link;
    link.method = LinkPlan::Method::kForOtherSystems;
    if (!plan.is_lean()) {
      // torch's libraries export pieces of the C++ library, which must not be taken from them.
      append(link.arguments, openmp_link_flags(spec));
      append(link.arguments, {"-lstdc++", "-Wl,--as-needed"});
      // Another build system's libraries may count on each other's being loaded.
      if (std::ranges::all_of(spec.sources, &Source::has_all_flags)) {
        link.arguments.emplace_back("-Wl,--warn-unresolved-symbols");
      }
    }
    if (tools.kit) {
      link.libraries.push_back("-L" + tools.kit->library_folder + "/stubs");
      // nvcc names each object's file symbol after its own process.
      append(link.libraries,
             has_item(spec.cflags, "-g") ? Strings() : Strings{"-Wl,--discard-all"});
    }
  }
};

}  // namespace

const Platform& linux_platform() {
  static const Linux platform;
  return platform;
}

}  // namespace torchwick
