#include "compat/audit/claims.h"

#include "compat/audit/operator_check.h"
#include "compat/rules/symbols.h"
#include "compat/wheel/local_version.h"
#include "compat/wheel/wheel_tags.h"

namespace torchwick {
namespace {

bool any_has_abi(const std::vector<Needs>& all, const std::string& abi) {
  return std::ranges::any_of(all, [&](const Needs& needs) { return needs.torch.abi == abi; });
}

void check_identity(const Claims& claims, Findings& findings) {
  for (const Identity& other : claims.identities) {
    const Identity& own = claims.identities.back();
    if (other.name != own.name || other.version != own.version) {
      findings.push_back({Level::kFault, "claim-name",
                          other.source + " says " + other.name + " " + other.version + ", but " +
                              own.source + " says " + own.name + " " + own.version +
                              ", so installers discard or misreport it",
                          "set the name and the whole version before building, and do not rename "
                          "the wheel"});
    }
  }
  if (!claims.listed_tags.empty() && claims.tags != claims.listed_tags) {
    // Installers go by the file name, so this misleads only readers.
    findings.push_back({Level::kNote, "listed-tags",
                        "the file name is tagged " + list_some(claims.tags) +
                            ", but the WHEEL file says " + list_some(claims.listed_tags),
                        "change tags with `wheel tags`, which rewrites both"});
  }
}

// Names what stops the wheel on that release.
std::string obstacle_in(const Version& release, const std::vector<Needs>& all,
                        const History& history) {
  for (const Needs& needs : all) {
    const auto view = TorchView::from_history(history, release, needs.platform);
    if (needs.torch.abi == "none" || !view || has_item(needs.torch.releases, release)) {
      continue;
    }
    const std::set<std::string> reached = view->reached_from(needs.torch.libraries);
    for (const Import& import : needs.torch.imports) {
      if (view->find(import, reached) == Presence::kMissing) {
        return needs.binary->path + " imports " + readable(import.name) + ", which " + view->name +
               " does not export";
      }
    }
    if (const std::optional<Finding> lack = check_operators(needs.torch, release, &*view)) {
      return needs.binary->path + ": " + lack->message;
    }
    return needs.binary->path + " records that it is for torch " +
           (needs.torch.built_for ? needs.torch.built_for.text()
                                  : needs.torch.oldest.text() + " or newer");
  }
  return "";
}

// The Pythons that the wheel installs on, and for which there is no torch that it works with.
Strings stranded_pythons(const Claims& claims, const std::vector<Version>& working,
                         const History& history) {
  Strings lines;
  for (const std::string& text : claims.pythons) {
    const Version python = Version::parse(text);
    Version last;
    for (const TorchBuild& build : history.builds()) {
      last = build.oldest_python <= python ? build.version : last;
    }
    if (last && !working.empty() && last < working.front() &&
        installs_on(claims, {python, false})) {
      lines.push_back("it installs on Python " + text + ", where torch stops at " +
                      last.series().text() +
                      "; a different Python tag alone does not fix it, since newer Pythons can "
                      "have an old torch too");
    }
  }
  return lines;
}

bool is_unbroken(const std::vector<Version>& some, const History& history) {
  return std::ranges::search(history.releases(), some).size() == some.size();
}

std::string true_requirement(const std::vector<Version>& working, bool is_stable,
                             const History& history) {
  if (working.empty()) {
    return "require the torch that it was built with";
  }
  if (is_stable && working.back() == history.releases().back()) {
    return "the wheel must require torch>=" + as_floor(working.front());
  }
  if (working.front().series() == working.back().series() ||
      (is_stable && is_unbroken(working, history))) {
    return "the wheel must require torch>=" + as_floor(working.front()) + ",<" +
           working.back().next_series().text();
  }
  return "the wheel must require the one torch that it was built with, as torch==X.Y.*; its "
         "symbols are in " +
         history.describe(working);
}

std::optional<Finding> check_torch_requirement(const Claims& claims, const std::vector<Needs>& all,
                                               const std::vector<Version>& working,
                                               const History& history) {
  const bool is_stable = !any_has_abi(all, "unstable");
  std::vector<Version> failing;
  std::set<Version> series;
  for (const std::string& text : claims.torch_releases) {
    const Version release = Version::parse(text);
    series.insert(release.series());
    if (!has_item(working, release)) {
      failing.push_back(release);
    }
  }
  const std::string subject = claims.torch_requirement
                                  ? "Requires-Dist: " + *claims.torch_requirement
                                  : "METADATA does not require torch, which";
  const std::string fix = true_requirement(working, is_stable, history);
  if (!failing.empty()) {
    Strings evidence = {obstacle_in(failing.back(), all, history)};
    if (!working.empty() && failing.front() < working.front()) {
      append(evidence, stranded_pythons(claims, working, history));
    }
    return Finding{Level::kFault, "claim-torch",
                   subject + " lets it install beside torch " + history.describe(failing) +
                       std::string(", where it cannot ") +
                       (any_has_abi(all, "lean") ? "run" : "load"),
                   fix, evidence};
  }
  if (!claims.torch_requirement) {
    return Finding{Level::kFault, "claim-torch", subject + " its binaries need", fix};
  }
  if (!is_stable && (series.size() > 1 || claims.admits_later_torch) && !series.empty()) {
    return Finding{Level::kDoubt, "claim-torch",
                   subject +
                       " admits several releases, and torch's C++ interface is right only "
                       "in the one that it was built with",
                   fix};
  }
  return std::nullopt;
}

// The requirement holds only if the binaries that have like names really are alternatives.
void check_alternatives(const std::vector<Version>& admitted, const std::vector<Needs>& all,
                        const History& history, Findings& findings) {
  Strings failing;
  for (const Needs& needs : all) {
    if (!std::ranges::all_of(
            admitted, [&](const Version& each) { return needs.works_with(each, history); })) {
      failing.push_back(needs.binary->path);
    }
  }
  if (!failing.empty()) {
    findings.push_back(
        {Level::kDoubt, "claim-torch",
         "with some torches that it admits, " + list_some(failing) +
             " cannot load, which is fine only if it then uses a similarly named binary"});
  }
}

// No requirement can name torch's CUDA, so only a local version warns an installer off.
void check_cuda_of_pypi(const Claims& claims, const std::vector<Version>& admitted,
                        const std::vector<Needs>& all, const History& history, Findings& findings) {
  std::set<int> majors;
  std::string platform;
  for (const Needs& needs : all) {
    if (needs.cuda_major != 0 && needs.torch.abi != "none") {
      majors.insert(needs.cuda_major);
      platform = needs.platform;
    }
  }
  std::vector<Version> others;
  std::ranges::copy_if(admitted, std::back_inserter(others), [&](const Version& release) {
    const TorchBuild* build = history.build(release, platform);
    return build != nullptr && build->cuda && !majors.contains(build->cuda.major());
  });
  if (!others.empty() && LocalVersion::parse(claims.identities.front().version).cuda_major == 0) {
    findings.push_back({Level::kDoubt, "claim-cuda",
                        "it needs a torch for CUDA " + std::to_string(*majors.begin()) +
                            ", and admits torch " + history.describe(others) +
                            ", whose builds on PyPI are for another CUDA",
                        "narrow the requirement, or name the CUDA in a local version"});
  }
}

}  // namespace

bool installs_on(const Claims& claims, const Interpreter& python) {
  return has_item(claims.pythons, python.version.text()) &&
         (claims.tags.empty() || std::ranges::any_of(claims.tags, [&](const std::string& tag) {
            return WheelTag(tag).admits(python);
          }));
}

Findings check_claims(const Claims& claims, const std::vector<Needs>& all, const History& history,
                      int table_version) {
  Findings findings;
  check_identity(claims, findings);
  append(findings, check_tags(claims.tags, claims.pythons, all));
  const std::vector<Version> working = working_releases(all, history);
  std::vector<Version> admitted;
  for (const std::string& release : claims.torch_releases) {
    append(admitted, has_item(working, Version::parse(release))
                         ? std::vector{Version::parse(release)}
                         : std::vector<Version>());
  }
  const bool uses_torch =
      std::ranges::any_of(all, [](const Needs& needs) { return needs.torch.abi != "none"; });
  // A torch that is newer than the history is taken to be like its last.
  const std::vector<Version> torches = !uses_torch && !claims.torch_requirement
                                           ? std::vector<Version>()
                                       : admitted.empty() ? std::vector{history.releases().back()}
                                                          : admitted;
  append(findings, check_portability(claims.tags, all, claims.requirements, torches, history));
  if (!claims.identities.empty()) {
    append(findings, check_local_version(claims.identities.front().version, all, working, history));
    check_cuda_of_pypi(claims, admitted, all, history, findings);
  }
  if (uses_torch) {
    if (std::optional<Finding> finding = check_torch_requirement(claims, all, working, history)) {
      findings.push_back(std::move(*finding));
    } else {
      check_alternatives(admitted, all, history, findings);
    }
  }
  const auto is_too_new = [&](const Needs& needs) {
    const BuildRecord& record = needs.binary->record;
    return needs.runtime.needs_torchwick() &&
           (record.format > kRecordFormat || record.table > table_version);
  };
  if (claims.admits_this_torchwick && std::ranges::any_of(all, is_too_new)) {
    findings.push_back({Level::kFault, "claim-runtime",
                        "METADATA admits this release of torchwick, whose runtime is too old for "
                        "its lean binaries",
                        "require the torchwick that built it, or a newer one"});
  }
  for (const Needs& needs : all) {
    if (needs.binary->record.compiles_on_demand && !claims.requires_torchwick) {
      findings.push_back(
          {Level::kFault, "claim-runtime",
           needs.binary->path +
               " compiles its kernels on demand, and the wheel does not require torchwick",
           "add torchwick to its dependencies, or compile its kernels ahead"});
    }
  }
  if (const auto lacking =
          std::ranges::find_if(all, &RuntimeNeed::needs_torchwick, &Needs::runtime);
      lacking != all.end() && !claims.requires_torchwick) {
    const Binary& binary = *lacking->binary;
    findings.push_back(
        {Level::kFault, "claim-runtime",
         binary.path + " is lean, and the wheel neither carries its runtime nor requires torchwick",
         "add torchwick to its dependencies, or build it as one of the package's extensions",
         binary.record.runtime.empty()
             ? Strings()
             : Strings{"it looks for the runtime at " + binary.record.runtime}});
  }
  return findings;
}

}  // namespace torchwick
