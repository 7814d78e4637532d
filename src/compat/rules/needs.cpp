#include "compat/rules/needs.h"

#include "compat/rules/gpu_rules.h"
#include "compat/rules/libraries.h"
#include "compat/rules/run_paths.h"
#include "compat/rules/symbols.h"
#include "support/paths.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

class Bundle {
 public:
  explicit Bundle(const Package& package) : binaries_(package.binaries) {
    for (size_t i = 0; i < binaries_.size(); ++i) {
      const std::string name = base_name(binaries_[i].path);
      named_.emplace(binaries_[i].format == "pe" ? lower_case(name) : name, i);
      if (!binaries_[i].soname.empty() && binaries_[i].soname != name) {
        named_.emplace(binaries_[i].soname, i);
      }
    }
  }

  // Of several with that name, one in the user's own folder is preferred.
  std::optional<size_t> find(const std::string& library, const Binary& user) const {
    std::optional<size_t> found;
    for (auto [next, end] = named_.equal_range(library); next != end; ++next) {
      const Binary& candidate = binaries_[next->second];
      if (&candidate != &user && candidate.machine == user.machine &&
          (!found || parent_of(candidate.path) == parent_of(user.path))) {
        found = next->second;
      }
    }
    return found;
  }

  // Fills `needs.bundled` and `needs.unreached`, in the loader's order. Gives the other libraries
  // that any of them links.
  Strings follow_links(Needs& needs) const {
    Strings outside;
    std::vector<Strings> inherited = {{}};  // for the binary, and then for each bundled one
    for (size_t next = 0; next <= needs.bundled.size(); ++next) {
      const Binary& user = next == 0 ? *needs.binary : binaries_[needs.bundled[next - 1]];
      const RunPaths paths(user, inherited[next]);
      for (const std::string& library : user.libraries) {
        const std::optional<size_t> reached = find_reached(library, paths);
        const std::optional<size_t> found = reached ? reached : find(library, user);
        if (!found) {
          add_once(outside, library);
        } else if (!has_item(needs.bundled, *found)) {
          needs.bundled.push_back(*found);
          inherited.push_back(paths.passed_on());
          if (!reached && &binaries_[*found] != needs.binary) {
            needs.unreached.push_back({library, &user, &binaries_[*found]});
          }
        }
      }
    }
    return outside;
  }

  bool links_exporter(const Needs& needs, const Import& import) const {
    if (needs.binary->format == "pe") {
      const std::optional<size_t> found = find(import.library, *needs.binary);
      return found && (import.name.starts_with('#') || binaries_[*found].has_export(import.name));
    }
    return std::ranges::any_of(
        needs.bundled, [&](size_t index) { return binaries_[index].has_export(import.name); });
  }

  bool has_exporter(const Import& import) const {
    return std::ranges::any_of(
        binaries_, [&](const Binary& binary) { return binary.has_export(import.name); });
  }

 private:
  std::optional<size_t> find_reached(const std::string& library, const RunPaths& paths) const {
    for (auto [next, end] = named_.equal_range(library); next != end; ++next) {
      if (paths.lead_to(library, binaries_[next->second])) {
        return next->second;
      }
    }
    return std::nullopt;
  }

  const std::vector<Binary>& binaries_;
  std::multimap<std::string, size_t> named_;
};

// Symbols without a version, of the libraries that Python itself loads, and of a zlib that is
// linked.
bool is_always_there(const Import& import, const Binary& binary) {
  return import.library.empty() &&
         (is_one_of(import.name, {"dlopen", "dlsym", "dlvsym", "dlclose", "dlerror", "dladdr"}) ||
          starts_with_any(import.name, {"pthread_", "sem_"}) ||
          (usual_library(import.name) == "z" && has_item(binary.libraries, "libz.so.1")));
}

bool is_torch_import(const Import& import, const Needs& needs, const History& history) {
  if (!import.library.empty()) {
    return supplier_of(import.library) == Supplier::kTorch;
  }
  const bool links_torch = !needs.torch.libraries.empty();
  return looks_like_torch(import.name) || (links_torch && is_shim(import.name)) ||
         ((links_torch || is_shim(import.name)) && history.knows(import.name));
}

// Gives the imports that are CPython's.
Strings sort_imports(Needs& needs, const Bundle& bundle, const History& history) {
  Strings python;
  for (const Import& import : needs.binary->imports) {
    const Supplier supplier = supplier_of(import.library);
    if (import.is_weak || supplier == Supplier::kSystem || is_always_there(import, *needs.binary)) {
      continue;
    }
    if (supplier == Supplier::kPython || (import.library.empty() && is_python_symbol(import.name) &&
                                          !bundle.links_exporter(needs, import))) {
      python.push_back(import.name);
    } else if (bundle.links_exporter(needs, import)) {
      continue;
    } else if (std::string version = history.standard_version(import.name); !version.empty()) {
      needs.standard_imports.push_back({import.name, "", std::move(version), false, false});
    } else if (is_torch_import(import, needs, history)) {
      needs.torch.imports.push_back(import);
    } else if (import.library.empty() || bundle.find(import.library, *needs.binary)) {
      const bool is_borrowed = import.library.empty() && bundle.has_exporter(import);
      (is_borrowed ? needs.borrowed : needs.unresolved).push_back(import.name);
    }
  }
  return python;
}

std::string string_abi_in(const Needs& needs) {
  for (const Import& import : needs.torch.imports) {
    if (std::string abi = string_abi_of(import.name); !abi.empty()) {
      return abi;
    }
  }
  std::string abi;
  for (const Import& import : needs.binary->imports) {
    if (contains(import.name, "St7__cxx11")) {
      return kNewStrings;
    }
    abi = starts_with_any(import.name, {"_ZNSs", "_ZNKSs"}) ? kOldStrings : abi;
  }
  return abi;
}

void settle_torch(Needs& needs, const Knowledge& knowledge) {
  const History& history = knowledge.history;
  const BuildRecord& record = needs.binary->record;
  TorchNeed& torch = needs.torch;
  torch.built_for = Version::parse(record.torch);
  torch.oldest = oldest_torch_of(record);
  if (record.is_lean) {
    torch.abi = "lean";
  } else if (torch.built_for || !std::ranges::all_of(torch.imports, is_shim, &Import::name)) {
    torch.abi = "unstable";
  } else if (!torch.imports.empty() || !torch.libraries.empty()) {
    torch.abi = "stable";
  } else {
    return;
  }
  ReleaseRange called;
  for (const std::string& name : record.calls) {
    called.narrow(torch.operators[name] = knowledge.operators.having(name));
  }
  for (const Version& release : history.releases()) {
    const auto view = TorchView::from_history(history, release, needs.platform);
    if (!view || release < torch.oldest || !called.has(release) ||
        (torch.built_for && !torch.built_for.series().covers(release))) {
      continue;
    }
    const std::set<std::string> reached = view->reached_from(torch.libraries);
    if (std::ranges::none_of(torch.imports, [&](const Import& import) {
          return view->find(import, reached) == Presence::kMissing;
        })) {
      torch.releases.push_back(release);
    }
  }
}

void settle_accelerator(Needs& needs) {
  const Binary& binary = *needs.binary;
  needs.toolkit = std::max(binary.record.toolkit, oldest_toolkit(binary.gpu));
  needs.cuda_major = binary.record.cuda_major;
  Strings libraries = binary.libraries;
  append(libraries, binary.delayed_libraries);
  for (const std::string& library : libraries) {
    needs.accelerator = needs.accelerator.empty() ? accelerator_of(library) : needs.accelerator;
    needs.cuda_major = needs.cuda_major != 0 ? needs.cuda_major : cuda_major_of(library);
  }
  if (const std::set<GpuTarget> targets = all_targets(binary.gpu); !targets.empty()) {
    needs.accelerator = is_amd(*targets.begin()) ? "rocm" : "cuda";
  }
}

Needs needs_of(const Binary& binary, const Bundle& bundle, const Knowledge& knowledge) {
  Needs needs;
  needs.binary = &binary;
  needs.platform = platform_of(binary);
  for (const std::string& library : bundle.follow_links(needs)) {
    const Supplier supplier = supplier_of(library);
    if (supplier == Supplier::kTorch) {
      needs.torch.libraries.push_back(library);
    } else if (supplier != Supplier::kSystem && has_item(binary.libraries, library) &&
               (supplier != Supplier::kPython || binary.format != "pe")) {
      needs.outside_libraries.push_back(library);
    }
  }
  const Strings python_imports = sort_imports(needs, bundle, knowledge.history);
  needs.python = python_need(binary, python_imports, knowledge.stable_abi);
  needs.system = system_needs(binary);
  needs.string_abi = string_abi_in(needs);
  needs.pybind11 = Version::parse(line_after(binary.pybind11, "_v")).text();
  settle_torch(needs, knowledge);
  settle_accelerator(needs);
  return needs;
}

// A library is loaded for the sake of a binary that links it, and can use that one's run path.
void forget_those_reached_through_users(std::vector<Needs>& all) {
  for (const Needs& user : all) {
    for (const size_t index : user.bundled) {
      if (&all[index] != &user && !is_python_module(*all[index].binary)) {
        std::erase_if(all[index].unreached, [&](const UnreachedLibrary& each) {
          return std::ranges::count(user.unreached, each.name, &UnreachedLibrary::name) == 0;
        });
      }
    }
  }
}

}  // namespace

Version oldest_torch_of(const BuildRecord& record) {
  return std::max(record.oldest_torch, record.is_lean ? oldest_lean_torch() : Version());
}

Version Needs::oldest_driver() const {
  const int major = std::max(cuda_major, toolkit.major());
  return std::max(major != 0 && accelerator == "cuda" ? Version(major, 0) : Version(),
                  oldest_driver_for(binary->gpu));
}

std::vector<Needs> needs_of(const Package& package, const Knowledge& knowledge) {
  const Bundle bundle(package);
  std::vector<Needs> all;
  all.reserve(package.binaries.size());
  for (const RuntimeNeed& runtime : find_runtimes(package.binaries)) {
    all.push_back(needs_of(package.binaries[all.size()], bundle, knowledge));
    all.back().runtime = runtime;
  }
  forget_those_reached_through_users(all);
  const bool opens_libraries =
      std::ranges::any_of(all, [](const Needs& needs) { return !needs.unreached.empty(); }) &&
      package.opens_libraries();
  for (Needs& needs : all) {
    needs.may_be_preloaded = opens_libraries;
  }
  return all;
}

std::vector<Version> working_releases(const std::vector<Needs>& all, const History& history) {
  std::vector<Version> working;
  for (const Version& release : history.releases()) {
    std::map<std::string, bool> families;
    for (const Needs& needs : all) {
      families[family_of(needs)] |= needs.works_with(release, history);
    }
    if (std::ranges::all_of(families, [](const auto& family) { return family.second; })) {
      working.push_back(release);
    }
  }
  return working;
}

std::string family_of(const Needs& needs) {
  std::string name = lower_case(needs.binary->path);
  // Python itself picks among modules that differ only in its own ending.
  for (const char* ending : {".cpython-", ".abi3"}) {
    if (const size_t at = name.rfind(ending);
        at != std::string::npos && !contains(name.substr(at), "/")) {
      name.resize(at);
    }
  }
  // Each alternative has a number, except the one for the CPU beside those for accelerators.
  for (const char* word : {"cuda", "rocm", "xpu", "cpu"}) {
    const size_t at = name.rfind(word);
    const size_t end = at + std::string_view(word).size();
    if (at != std::string::npos && end < name.size() &&
        (is_digit(name[end]) || std::string_view(word).ends_with("pu"))) {
      name.erase(at, end - at);
    }
  }
  std::erase_if(name, is_digit);
  return name;
}

}  // namespace torchwick
