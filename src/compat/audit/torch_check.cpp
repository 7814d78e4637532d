#include "compat/audit/torch_check.h"

#include "compat/audit/operator_check.h"
#include "compat/explain/missing_library.h"
#include "compat/explain/missing_symbol.h"
#include "compat/rules/libraries.h"
#include "compat/rules/manylinux.h"
#include "compat/rules/symbols.h"
#include "compat/rules/torch_releases.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

Strings readable_names(const Strings& symbols) {
  Strings names;
  std::ranges::transform(symbols, std::back_inserter(names), readable);
  return names;
}

std::optional<Finding> check_record(const Needs& needs, const Version& version,
                                    const std::string& name) {
  const TorchNeed& need = needs.torch;
  if (need.built_for && need.built_for.series() != version.series()) {
    return Finding{Level::kFault, "torch-release",
                   "it was built for torch " + need.built_for.text() + ", and this is " + name,
                   "install torch " + need.built_for.series().text() + ", or rebuild it"};
  }
  if (version.series() < need.oldest.series()) {
    return Finding{Level::kFault, "torch-release",
                   "it needs torch " + need.oldest.text() + " or newer, and this is " + name,
                   "install torch>=" + need.oldest.text()};
  }
  return std::nullopt;
}

std::optional<Finding> check_accelerator(const Needs& needs, const TorchView& torch) {
  if (torch.accelerator.empty()) {
    return std::nullopt;
  }
  const std::string fix = "install a torch for " + needs.accelerator +
                          ", or a build of the extension for " + torch.accelerator;
  for (const std::string& library : needs.torch.libraries) {
    if (const std::string kind = accelerator_of(library);
        !kind.empty() && kind != torch.accelerator) {
      return Finding{
          Level::kFault, "wrong-accelerator",
          "it links " + library + ", which is part of torch for " + kind + ", and " + torch.name +
              " is for " + torch.accelerator,
          "install a torch for " + kind + ", or a build of the extension for " + torch.accelerator};
    }
  }
  // The loader refuses these two.
  const Version& rocm = needs.binary->record.rocm;
  const std::string built = "it was built for ROCm " + rocm.text() + ", and " + torch.name;
  if (rocm && torch.accelerator == "cuda") {
    return Finding{Level::kFault, "wrong-accelerator", built + " is for cuda", fix};
  }
  if (rocm && torch.rocm && rocm.major() != torch.rocm.major()) {
    return Finding{Level::kFault, "rocm-major", built + " is for ROCm " + torch.rocm.text(),
                   "rebuild it with that ROCm"};
  }
  if (needs.has_gpu_code() && needs.accelerator != torch.accelerator) {
    return Finding{Level::kDoubt, "wrong-accelerator",
                   "its kernels are for " + needs.accelerator + ", and " + torch.name + " is for " +
                       torch.accelerator + ", so they cannot be given its tensors",
                   fix};
  }
  if (const int tied = needs.binary->record.cuda_major;
      tied != 0 && torch.cuda && tied != torch.cuda.major()) {
    return Finding{Level::kFault, "cuda-major",
                   "it was built for CUDA " + std::to_string(tied) + ", and " + torch.name +
                       " is for CUDA " + torch.cuda.text(),
                   "rebuild it with that torch"};
  }
  return std::nullopt;
}

void check_symbols(const Needs& needs, const TorchView& torch, const History& history,
                   Findings& findings) {
  const std::set<std::string> reached = torch.reached_from(needs.torch.libraries);
  std::map<Presence, Strings> symbols;
  for (const Import& import : needs.torch.imports) {
    symbols[torch.find(import, reached)].push_back(import.name);
  }
  if (Strings& missing = symbols[Presence::kMissing]; !missing.empty()) {
    // A wrong string ABI explains more than any one symbol does.
    std::ranges::stable_partition(missing, [&](const std::string& symbol) {
      return !is_one_of(string_abi_of(symbol), {"", torch.string_abi});
    });
    findings.push_back(
        explain_missing_symbol(missing[0], &torch, needs.platform, needs.torch.releases, history));
    if (missing.size() > 1) {
      findings.back().evidence.push_back(
          "also missing: " + list_some(readable_names({missing.begin() + 1, missing.end()})));
    }
  }
  if (const Strings& unlinked = symbols[Presence::kUnlinked]; !unlinked.empty()) {
    const std::string library = torch.exporters(unlinked[0]).at(0);
    findings.push_back({Level::kFault, "underlinked",
                        "it uses " + list_some(readable_names(unlinked)) + " without linking " +
                            library + ", and torch does not make its symbols global",
                        "link it with " + library});
  }
  if (const Strings& unknown = symbols[Presence::kUnknown]; !unknown.empty()) {
    const bool is_strings = torch.may_have_new_strings && needs.string_abi == kNewStrings;
    findings.push_back(
        {Level::kDoubt,
         "symbols-unknown",
         is_strings ? "it has the cxx11 string ABI, and of the builds of " + torch.name +
                          " only that for CUDA 12.6 has; PyPI's has pre-cxx11, and fails"
                    : std::to_string(unknown.size()) + " of its symbols are from a build of " +
                          torch.name + " that the history does not hold",
         "pass that torch's folder or wheel to --torch",
         {list_some(readable_names(unknown))}});
  }
}

Finding cuda_library_finding(const std::string& library, const TorchView& torch) {
  const std::string major = std::to_string(cuda_major_of(library));
  const bool is_certain = !torch.accelerator.empty();
  return {is_certain ? Level::kFault : Level::kDoubt, "cuda-major",
          "it links " + library + ", and " + (is_certain ? "" : "PyPI's ") + torch.name +
              " brings CUDA " + torch.cuda.text(),
          "install a torch for CUDA " + major + ", or a build of the extension for CUDA " +
              std::to_string(torch.cuda.major())};
}

std::optional<Finding> check_standard_imports(const Needs& needs, const TorchView* torch) {
  Strings symbols;
  for (const Import& import : needs.standard_imports) {
    const Version level = level_of_version(import.version, needs.binary->machine);
    if ((!level || level > oldest_supported_glibc()) &&
        (torch == nullptr ||
         torch->find(import, torch->reached_from(needs.torch.libraries)) != Presence::kThere)) {
      symbols.push_back(readable(import.name) + " (" + import.version + ")");
    }
  }
  if (symbols.empty()) {
    return std::nullopt;
  }
  return Finding{Level::kDoubt,
                 "glibcxx",
                 "it took pieces of the C++ library from the torch that built it, and with this "
                 "torch they must come from the system's libstdc++",
                 "use --here on the machine",
                 {list_some(symbols)}};
}

// Modules share the types that they bind, and their translators of exceptions, only if their
// pybind11 keeps its internals under one key.
std::optional<Finding> check_pybind11(const Needs& needs, const TorchView& torch) {
  if (needs.pybind11.empty() || needs.torch.abi != "unstable") {
    return std::nullopt;
  }
  const std::string key = torch.pybind11();
  const TorchRelease* release = find_torch_release(torch.version);
  if (key.empty() ? release == nullptr || has_item(release->pybind11, needs.pybind11)
                  : key == needs.binary->pybind11) {
    return std::nullopt;
  }
  return Finding{
      Level::kDoubt,
      "pybind11",
      "it was built with another pybind11 than " + torch.name +
          " has, so it can neither take nor return the classes that torch binds, such as "
          "ProcessGroup",
      "rebuild it with torch's own pybind11, and no other on the include path",
      {"it has " + needs.binary->pybind11,
       "torch has " + (key.empty() ? "version " + join(release->pybind11, " or ") : key)}};
}

// The history says nothing of this release, but the stable interface only grows.
Findings check_unknown_release(const Needs& needs, const Version& version, const History& history) {
  const std::string name = "torch " + version.text();
  const std::vector<Version>& known = history.releases();
  if (std::optional<Finding> refusal = check_record(needs, version, name)) {
    return {std::move(*refusal)};
  }
  if (std::optional<Finding> finding = check_operators(needs.torch, version, nullptr)) {
    return {std::move(*finding)};
  }
  if (const auto later = std::ranges::lower_bound(known, version); later != known.end()) {
    for (const Import& import : needs.torch.imports) {
      const auto exporting = releases_exporting(import.name, needs.platform, history);
      if (is_shim(import.name) && !exporting.empty() && exporting.front() > *later) {
        return {{Level::kFault, "symbol-missing",
                 name + " does not export " + import.name + ": it was added in " +
                     as_floor(exporting.front()),
                 "install torch>=" + as_floor(exporting.front())}};
      }
    }
  }
  const char* relation = version > known.back()    ? " is newer than"
                         : version < known.front() ? " is older than"
                                                   : " is not in";
  return {{Level::kDoubt,
           "release-unknown",
           name + relation + " the history, which has " + history.describe(known) + " for " +
               "Linux (x86-64 and AArch64) and Windows (x86-64)",
           "install that torch, or pass its folder or wheel to --torch",
           {needs.torch.releases.empty()
                ? "its symbols are in no known release"
                : "its symbols are in torch " + history.describe(needs.torch.releases)}}};
}

}  // namespace

Findings check_torch(const Needs& needs, const TorchView& torch, const History& history) {
  if (needs.torch.abi == "none") {
    return {};
  }
  if (needs.platform != torch.platform) {
    return {{Level::kFault, "platform",
             "it is for " + needs.platform + ", and " + torch.name + " is for " + torch.platform,
             "get the build for " + torch.platform}};
  }
  Findings findings;
  if (std::optional<Finding> finding = check_accelerator(needs, torch)) {
    findings.push_back(std::move(*finding));
  }
  if (worst(findings) != Level::kFault) {
    check_symbols(needs, torch, history, findings);
  }
  if (std::optional<Finding> finding = check_record(needs, torch.version, torch.name)) {
    findings.push_back(std::move(*finding));
  }
  if (std::optional<Finding> finding = check_operators(needs.torch, torch.version, &torch);
      finding && torch.version >= oldest_lean_torch()) {
    findings.push_back(std::move(*finding));
  }
  for (const std::string& library : needs.torch.libraries) {
    if (torch.history == nullptr && !torch.libraries.contains(library) &&
        worst(findings) != Level::kFault) {
      findings.push_back({Level::kFault, "library-missing",
                          "it links " + library + ", which " + torch.name + " does not have",
                          "rebuild it with that torch"});
    }
  }
  if (worst(findings) == Level::kFault) {
    return findings;
  }
  if (std::optional<Finding> finding = check_pybind11(needs, torch)) {
    findings.push_back(std::move(*finding));
  }
  if (needs.torch.abi == "lean" && torch.version.series() > newest_tested_torch()) {
    findings.push_back({Level::kDoubt, "release-unknown",
                        torch.name + " is newer than " + newest_tested_torch().text() +
                            ", the last that this torchwick's runtime was tested with",
                        needs.runtime.needs_torchwick()
                            ? "upgrade torchwick"
                            : "if it fails there, install a newer torchwick beside it"});
  }
  if (needs.torch.abi == "unstable" && needs.torch.built_for != torch.version) {
    findings.push_back({Level::kDoubt,
                        "unstable-abi",
                        "it uses torch's C++ interface, whose layouts can change while the symbols "
                        "stay; it is right only if it was built for " +
                            torch.name,
                        "",
                        {"its symbols are in torch " +
                         (needs.torch.releases.empty() ? torch.version.text()
                                                       : history.describe(needs.torch.releases))}});
  }
  return findings;
}

Findings check_outside(const Needs& needs, const TorchView* torch, bool has_driver) {
  Findings findings;
  Strings unknown;
  bool uses_cuda_of_torch = false;
  for (const std::string& library : needs.outside_libraries) {
    const int major = cuda_major_of(library);
    const Supplier supplier = supplier_of(library);
    const bool is_of_torch = torch != nullptr && torch->cuda && major != 0;
    if (is_of_torch && major != torch->cuda.major()) {
      if (findings.empty()) {
        findings.push_back(cuda_library_finding(library, *torch));
      }
    } else if (torch != nullptr && torch->brings(library)) {
      uses_cuda_of_torch = uses_cuda_of_torch || supplier == Supplier::kCudaToolkit;
    } else if (supplier != Supplier::kCudaDriver || !has_driver) {
      unknown.push_back(library);
    }
  }
  for (const UnreachedLibrary& library : needs.unreached) {
    if (supplier_of(library.name) != Supplier::kSystem &&
        (torch == nullptr || !torch->brings(library.name))) {
      findings.push_back(explain_unreached_library(library, false));
    }
  }
  if (uses_cuda_of_torch && torch->cuda.count > 1 && needs.toolkit > torch->cuda) {
    findings.push_back({Level::kDoubt, "cuda-minor",
                        "it was built with CUDA " + needs.toolkit.text() +
                            " or newer, and may call functions that torch's CUDA " +
                            torch->cuda.text() + " lacks",
                        "use --here on the machine"});
  }
  if (!unknown.empty()) {
    findings.push_back({Level::kDoubt, "outside-libraries",
                        "it also links " + list_some(unknown, 8) +
                            ", which neither it nor torch is known to bring",
                        "use --here on the machine"});
  }
  if (std::optional<Finding> finding = check_standard_imports(needs, torch)) {
    findings.push_back(std::move(*finding));
  }
  // Such symbols are expected of a library whose exports are not known.
  if (!needs.unresolved.empty() && unknown.empty()) {
    findings.push_back({Level::kDoubt, "underlinked",
                        "no library that it links is known to export " +
                            list_some(readable_names(needs.unresolved)),
                        "link the library that defines them, or use --here on the machine"});
  }
  if (!needs.borrowed.empty()) {
    findings.push_back({Level::kDoubt, "underlinked",
                        "it uses " + list_some(readable_names(needs.borrowed)) +
                            " from a bundled library that it does not link, so that one must be "
                            "loaded first, with RTLD_GLOBAL"});
  }
  return findings;
}

Findings check_release(const Needs& needs, const std::string& release, bool has_driver,
                       const History& history) {
  const Version version = Version::parse(release);
  Findings newest;
  Findings failure;
  Strings failing;
  size_t count = 0;
  for (const Version& known : history.releases()) {
    const auto view = version.covers(known)
                          ? TorchView::from_history(history, known, needs.platform,
                                                    std::string(line_after(release, "+")))
                          : std::nullopt;
    if (!view) {
      continue;
    }
    ++count;
    Findings findings = check_torch(needs, *view, history);
    append(findings, check_outside(needs, &*view, has_driver));
    if (worst(findings) == Level::kFault) {
      failing.push_back(known.text());
      failure = std::move(findings);
    } else {
      newest = std::move(findings);
    }
  }
  if (count == 0) {
    newest =
        needs.torch.abi == "none" ? Findings() : check_unknown_release(needs, version, history);
    append(newest, check_outside(needs, nullptr, has_driver));
  } else if (failing.size() == count) {
    return failure;
  } else if (!failing.empty()) {
    const Finding& first = *std::ranges::find(failure, Level::kFault, &Finding::level);
    newest.push_back(
        {Level::kDoubt,
         "some-patches",
         "it fails with torch " + list_some(failing) + ", though not with all of " + version.text(),
         "name the whole version",
         {first.message}});
  }
  return newest;
}

}  // namespace torchwick
