#include "build/plan_parts.h"
#include "support/error.h"
#include "support/paths.h"

namespace torchwick {
namespace {

bool wants_precompiled_header(const Spec& spec, const Tools& tools,
                              const Environment& environment) {
  // With these, something comes before the header, or what is compiled is not an object.
  const bool has_other_start = std::ranges::any_of(spec.cflags, [](const std::string& flag) {
    return starts_with_any(flag, {"-include", "-imacros", "@", "-x"}) ||
           is_one_of(flag, {"-E", "-S"});
  });
  return tools.cxx.family == CompilerFamily::kGcc && !has_other_start && !spec.is_standalone &&
         !spec.packaging &&
         // A compiler cache keeps nothing that was made with one.
         (spec.use_pch ||
          (environment.get("TORCHWICK_PCH") != "0" && tools.launcher_for({}).empty()));
}

// Whether reading <torch/extension.h> first changes nothing but the order of headers that it
// includes.
bool starts_with_torch(const Source& source) {
  for (const std::string& header : leading_includes(source.before + source.text)) {
    if (is_one_of(header, {"torch/extension.h", "torch/torch.h"})) {
      return true;
    }
    if (contains_any(header, {".", "/"})) {
      return false;
    }
  }
  return false;
}

// The extension's name is left out, so that every extension with these flags shares the header.
Unit header_unit(Unit unit, const Spec& spec) {
  unit.source = {"", "extension.h", "#include <torch/extension.h>\n", false, "", ""};
  std::erase(unit.arguments, "-DTORCH_EXTENSION_NAME=" + spec.name);
  append(unit.arguments, {"-x", "c++-header"});
  return unit;
}

}  // namespace

Plan plan_full(const Spec& spec, const Tools& tools, const Environment& environment,
               const std::string& reason, const std::string& oldest_torch) {
  const TorchInstall& torch = tools.torch;
  if (!torch.installed()) {
    throw Error("this build needs torch's own headers (" + reason +
                "), and torch is not installed; install it first");
  }
  if (const std::string mismatch = tools.cuda_mismatch(); !mismatch.empty()) {
    throw Error("this build needs torch's own headers (" + reason + "), and " + mismatch);
  }
  Plan plan;
  plan.is_tied_to_torch = true;
  Strings system_folders = torch.include_folders();
  append(system_folders, tools.site.python_headers);
  const std::string standard = torch.standard_flag();
  const bool wants_header = wants_precompiled_header(spec, tools, environment);
  for (const Source& source : spec.sources) {
    Unit unit = {
        source,
        compile_arguments(source, spec, tools, system_folders, tools.site.torch_flags, standard),
        {},
        (source.is_cuda ? 3000 : 1800) * kMegabyte,
        false};
    if (wants_header && !source.is_cuda && starts_with_torch(source)) {
      plan.precompiled_header = header_unit(unit, spec);
      unit.uses_precompiled_header = true;
    }
    plan.units.push_back(std::move(unit));
  }

  Fields& record = plan.record = start_record(spec, tools, "full");
  oldest_torch.empty() ? record.add("torch", torch.version)
                       : record.add("oldest_torch", oldest_torch);
  // A package's tie to Python is known after its first link, and its reason names this machine's
  // folders.
  if (!spec.packaging) {
    record.add("python", tools.site.python_abi);
  }
  record.add("reason", spec.packaging ? "its package was built with them" : reason);

  plan.link_arguments = spec.is_standalone ? Strings() : Strings{"-shared"};
  append(plan.link_arguments, user_link_flags(spec, tools, false));
  plan_for_package(spec, tools, plan);
  if (spec.packaging) {
    // torch's libraries export pieces of the C++ library, which must not be taken from them.
    append(plan.link_arguments, openmp_link_flags(spec));
    append(plan.link_arguments, {"-lstdc++", "-Wl,--as-needed"});
  }
  const auto search_in = [&](const std::string& folder) {
    plan.link_arguments.push_back("-L" + folder);
    append(plan.link_arguments,
           spec.packaging ? Strings() : Strings{"-Xlinker", "-rpath", "-Xlinker", folder});
  };
  search_in(torch.library_folder());
  // conda's libraries are links, and need the libstdc++ that is beside their targets.
  if (const std::string real = parent_of(real_path(torch.library_folder() + "/libc10.so"));
      spec.is_standalone && real != torch.library_folder()) {
    search_in(real);
  }
  append(plan.link_arguments, {"-lc10", "-ltorch_cpu"});
  if (tools.kit && torch.cuda_major() != 0) {
    append(plan.link_arguments, {"-lc10_cuda", "-ltorch_cuda"});
  }
  append(plan.link_arguments,
         spec.is_standalone ? Strings{"-ltorch"} : Strings{"-ltorch", "-ltorch_python"});
  if (tools.kit) {
    search_in(tools.kit->library_folder);
    plan.link_arguments.push_back(tools.kit->shared_runtime.empty() ? tools.kit->static_runtime
                                                                    : tools.kit->shared_runtime);
    record.add("cuda", std::to_string(tools.kit->major));
  }
  plan.units.push_back(glue_unit(record, "", "record.h", tools));
  return plan;
}

}  // namespace torchwick
