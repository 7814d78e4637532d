#include "engine/plan/relink.h"

#include "compat/rules/libraries.h"
#include "compat/rules/manylinux.h"
#include "compat/rules/operator_releases.h"
#include "compat/rules/symbols.h"
#include "engine/plan/plan_parts.h"
#include "engine/plan/steps.h"
#include "support/machine.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

Strings python_imports(const Binary& binary) {
  Strings names;
  for (const Import& import : binary.imports) {
    if (import.library.empty() && is_python_symbol(import.name)) {
      names.push_back(import.name);
    }
  }
  return names;
}

bool registers_operators(const std::string& symbol) {
  return starts_with_any(
      symbol, {"_ZN5torch7Library", "_ZN3c1017RegisterOperators", "aoti_torch_library_"});
}

Strings unlinked_kit_libraries(const Binary& binary, const CudaKit& kit) {
  Strings libraries;
  for (const Import& import : binary.imports) {
    const std::string name = import.library.empty() ? usual_library(import.name) : "";
    if (is_one_of(name, {"cublas", "cublasLt", "cufft", "curand", "cusolver", "cusparse", "cudnn",
                         "nvrtc"})) {
      add_once(libraries, kit_library(kit, name));
    }
  }
  std::erase_if(libraries, [](const std::string& library) { return library.starts_with("-l"); });
  return libraries;
}

bool is_too_new(const Import& import, const std::string& machine) {
  const Version level = level_of_version(import.version, machine);
  return starts_with_any(import.version, {"GLIBC_", "GLIBCXX_", "CXXABI_", "GCC_"}) &&
         (!level || level > oldest_supported_glibc());
}

// glibc 2.34 moved these into libc, with a new version. Each still answers to its old library and
// version. Gives those two, with x86-64's version; nothing for other symbols.
std::pair<std::string, Version> former_home(const std::string& name) {
  const Version first(2, 2, 5);
  if (is_one_of(name, {"dlopen", "dlsym", "dlvsym", "dlclose", "dlerror", "dladdr", "dlmopen"})) {
    return {"libdl.so.2", name == "dlmopen" ? Version(2, 3, 4) : first};
  }
  if (is_one_of(name, {"shm_open", "shm_unlink"})) {
    return {"librt.so.1", first};
  }
  const bool is_old_thread_function =
      starts_with_any(name, {"pthread_key_", "pthread_mutex", "pthread_rwlock", "pthread_spin_",
                             "pthread_barrier_", "sem_"}) ||
      is_one_of(name,
                {"pthread_create", "pthread_detach", "pthread_join", "pthread_kill", "pthread_once",
                 "pthread_getspecific", "pthread_setspecific", "pthread_condattr_setpshared",
                 "pthread_attr_setstacksize", "__pthread_key_create"});
  if (is_old_thread_function &&
      !contains_any(name, {"clock", "robust", "consistent", "proto", "prio"})) {
    return {"libpthread.so.0", first};
  }
  return {};
}

// Their newer versions differ only in dropping a System V way of reporting errors.
bool has_old_math_version(const std::string& name) {
  return is_one_of(
      name, {"exp", "exp2", "exp10", "log", "log2", "pow", "hypot", "hypotf", "fmod", "fmodf"});
}

// See include/torchwick/glue/old_systems.h. Gives the macros that it needs.
std::string link_old_symbols(const Binary& binary, Plan& plan) {
  const auto version_name = [&](const Version& version) {
    return "GLIBC_" + (binary.machine == "x86_64" ? version : Version(2, 17)).text();
  };
  std::map<std::string, StandIn> stand_ins;
  std::string macros;
  std::string math;
  std::vector<Import> imports = binary.imports;
  // The older form of std::exception_ptr is found with dlsym.
  if (std::ranges::count(imports, "CXXABI_1.3.13", &Import::version) != 0 &&
      std::ranges::count(imports, "dlsym", &Import::name) == 0) {
    imports.push_back({"dlsym", "", glibc_version() >= Version(2, 34) ? "GLIBC_2.34" : ""});
    plan.link.libraries.emplace_back("-ldl");
  }
  for (const Import& import : imports) {
    const auto [library, version] = former_home(import.name);
    if (!is_too_new(import, binary.machine)) {
      continue;
    }
    if (import.version == "GLIBC_2.34" && !library.empty()) {
      stand_ins[library].symbols[version_name(version)].push_back(import.name);
    } else if (import.version.starts_with("GCC_")) {
      // Its archive has the arithmetic, such as _Float16's, and leaves unwinding to the shared one.
      add_once(plan.link.libraries, "-lgcc");
    } else if (has_old_math_version(import.name)) {
      math += " X(" + import.name + ", \"" + version_name({2, 2, 5}) + "\")";
      plan.link.libraries.push_back("-Wl,--wrap=" + import.name);
    } else {
      macros += "#define TORCHWICK_WANTS_" + import.name + "\n";
    }
  }
  for (auto& [library, stand_in] : stand_ins) {
    stand_in.soname = library;
    plan.link.stand_ins.push_back(std::move(stand_in));
  }
  return macros + (math.empty() ? "" : "#define TORCHWICK_OLD_MATH(X)" + math + "\n");
}

// The operators that a binary really calls may be in more releases than the one it was built for.
void untie_from_release(const Strings& calls, const Toolchain& tools, BuildRecord& record) {
  const OperatorReleases operators(tools.lean_folder());
  ReleaseRange range = {record.oldest_torch, {}};
  for (const std::string& name : calls) {
    range.narrow(operators.serving(name, Version::parse(record.torch)));
  }
  record.torch = "";
  record.oldest_torch = range.oldest;
  record.newest_torch = range.newest;
}

}  // namespace

Plan plan_final_link(const Plan& first, const Binary& linked, const Spec& spec,
                     const BuildTools& tools, const Environment& environment) {
  Plan plan = first;
  plan.units = {first.units.back()};
  const bool uses_python = !python_imports(linked).empty();
  if (!plan.is_lean()) {
    if (uses_python || !plan.record.torch.empty()) {
      tie_to_python(spec, tools, plan.record);
    }
    plan.record.registers_operators =
        std::ranges::any_of(linked.imports, registers_operators, &Import::name);
    plan.units = {glue_unit(plan.record, "", "record.h", tools)};
  } else if (plan.lean.is_tied_by_operators) {
    untie_from_release(linked.record.calls, tools, plan.record);
    plan.units = {glue_unit(plan.record, plan.glue_macros, "connect.h", tools)};
  }
  // It comes first so that the user's own flags can relax it.
  if (plan.is_lean() || !uses_python) {
    plan.link.arguments.insert(plan.link.arguments.begin(), kNoUndefinedSymbols);
  }
  append(plan.link.libraries, tools.kit ? unlinked_kit_libraries(linked, *tools.kit) : Strings());
  if (const std::string macros = link_old_symbols(linked, plan); !macros.empty()) {
    Unit& unit = plan.units.emplace_back(glue_unit({}, macros, "old_systems.h", tools));
    append(unit.arguments, {"-std=c++17", "-O1"});
  }
  plan_steps(spec, tools, environment, plan);
  return plan;
}

std::optional<Plan> plan_trial_link(const Plan& final, const Binary& linked) {
  if (has_item(final.link.arguments, kNoUndefinedSymbols)) {
    return std::nullopt;
  }
  Plan plan = final;
  plan.link.stand_ins.push_back({"libpython.so", {{"", python_imports(linked)}}});
  plan.link.arguments.insert(plan.link.arguments.begin(), kNoUndefinedSymbols);
  return plan;
}

}  // namespace torchwick
