#include "compat/audit/auditor.h"

#include "compat/audit/system_check.h"
#include "compat/audit/torch_check.h"
#include "compat/explain/missing_dll.h"
#include "compat/rules/gpu_rules.h"
#include "compat/rules/libraries.h"
#include "compat/rules/torch_releases.h"
#include "compat/wheel/wheel_tags.h"
#include "support/files.h"
#include "support/machine.h"
#include "toolchain/torch_install.h"

namespace torchwick {
namespace {

[[noreturn]] void refuse(const std::string& what, const std::string& text,
                         const std::string& form) {
  throw UsageError(printable("the " + what + " \"" + text + "\" is not " + form));
}

// Whether it is a version of two or three numbers with nothing after them but `endings`.
bool is_version(const std::string& text, Choices endings) {
  const Version version = Version::parse(text);
  return version.count >= 2 && text.starts_with(version.text()) &&
         is_one_of(text.substr(version.text().size()), endings);
}

bool is_release(const std::string& text) {
  const std::string label(line_after(text, "+"));
  const bool has_label = starts_with_any(label, {"cpu", "xpu", "rocm"}) ||
                         (label.starts_with("cu") && Version::parse(label.substr(2)).major() > 99);
  return is_version(text, {"", has_label ? "+" + label : ""});
}

Findings judge_driver(const Needs& needs, const DriverSupport& driver) {
  const int major = std::max(needs.cuda_major, needs.toolkit.major());
  if (major > driver.cuda.major()) {
    return {driver_too_old("driver", "it is built with CUDA " + std::to_string(major), {major, 0},
                           driver, "a build for CUDA " + std::to_string(driver.cuda.major()))};
  }
  if (major == 0 && needs.has_gpu_code()) {
    return {{Level::kDoubt, "driver",
             "it carries its own CUDA runtime, whose version it does not show"}};
  }
  return {};
}

// A driver that is older than a GPU's first toolkit may not know that GPU.
Findings judge_gpu_and_driver(const std::string& gpu, const DriverSupport& driver) {
  const int number = Version::parse(line_after(gpu, "sm_")).major();
  const KnownGpu* known = find_gpu(number_in_cuda(number, driver.cuda.major()));
  if (!driver || known == nullptr || known->first_toolkit <= driver.cuda) {
    return {};
  }
  return {{Level::kDoubt, "driver",
           gpu + " came with CUDA " + known->first_toolkit.text() +
               ", and this driver supports up to CUDA " + driver.cuda.text(),
           "install driver " + describe_driver(known->first_toolkit) + " or newer"}};
}

// Whether an installer on a system with that glibc takes the tag. `machine` may be empty.
bool suits_linux(const WheelTag& tag, const Version& glibc, std::string_view machine) {
  return tag.platform == "any" ||
         (tag.platform.ends_with(machine) &&
          (tag.platform.starts_with("linux_") || (tag.glibc() && tag.glibc() <= glibc)));
}

// A carried runtime has no report of its own.
void pass_on_findings_of_runtime(Report& report) {
  for (size_t i = 0; i < report.needs.size(); ++i) {
    const std::optional<size_t> runtime = report.needs[i].runtime.file;
    if (!runtime) {
      continue;
    }
    const std::string& path = report.needs[*runtime].binary->path;
    Findings& own = report.verdicts[i].findings;
    for (Finding finding : Findings(report.verdicts[*runtime].findings)) {
      if (std::ranges::none_of(own, [&](const Finding& other) {
            return other.code == finding.code && other.level >= finding.level;
          })) {
        finding.message = "for its runtime, " + path + ": " + finding.message;
        own.push_back(std::move(finding));
      }
    }
  }
}

// A binary fares no better than the bundled libraries that it links.
void pass_on_levels(Report& report) {
  std::vector<Level> own;
  own.reserve(report.verdicts.size());
  for (const Verdict& verdict : report.verdicts) {
    own.push_back(worst(verdict.findings));
  }
  for (size_t i = 0; i < own.size(); ++i) {
    Verdict& verdict = report.verdicts[i];
    for (const size_t other : report.needs[i].bundled) {
      if (own[other] > worst(verdict.findings)) {
        verdict.findings.push_back({own[other], "bundled-library",
                                    "it links " + report.needs[other].binary->path + ", which " +
                                        (own[other] == Level::kFault ? "fails" : "is unverified")});
      }
    }
    verdict.level = worst(verdict.findings);
  }
}

void conclude(Report& report) {
  std::map<std::string, Level> best;
  for (size_t i = 0; i < report.needs.size(); ++i) {
    const Level level = worst(report.verdicts[i].findings);
    Level& known = best.try_emplace(family_of(report.needs[i]), level).first->second;
    known = std::min(known, level);
  }
  Level level = Level::kNote;
  Strings excused;
  for (size_t i = 0; i < report.needs.size(); ++i) {
    const Level own = worst(report.verdicts[i].findings);
    if (own == Level::kFault && best[family_of(report.needs[i])] != Level::kFault) {
      excused.push_back(report.needs[i].binary->path);
    } else {
      level = std::max(level, own);
    }
  }
  if (!excused.empty()) {
    report.verdict.findings.push_back(
        {Level::kDoubt, "alternatives",
         list_some(excused) + " cannot run, but may be alternatives to similarly named binaries "
                              "that can"});
  }
  report.verdict.level = std::max(level, worst(report.verdict.findings));
}

}  // namespace

Auditor::Auditor(Here here, Question question, Environment environment)
    : here_(std::move(here)),
      question_(std::move(question)),
      environment_(std::move(environment)),
      knowledge_(here_.data_folder) {
  const Question& asked = question_;
  if (!asked.torch.empty() && !is_release(asked.torch)) {
    if (!status_of(asked.torch)) {
      refuse("torch", asked.torch,
             "a release, such as 2.13 or 2.9.1+cu128, or the path of torch's folder or wheel");
    }
    named_torch_ = TorchView::from_files(asked.torch);
  }
  if (!asked.python.empty() || asked.here) {
    python_ = Interpreter::parse(asked.python.empty() ? here_.python : asked.python);
  }
  if (!asked.python.empty() && (!python_ || !is_version(asked.python, {"", "t"}) ||
                                (python_->is_free_threaded && python_->version < Version(3, 13)))) {
    refuse("Python", asked.python, "a version of CPython, such as 3.12 or 3.14t");
  }
  glibc_ = Version::parse(asked.glibc);
  if (!asked.glibc.empty() && (!is_version(asked.glibc, {""}) || glibc_.major() != 2)) {
    refuse("glibc", asked.glibc, "a version of it, such as 2.28");
  }
  // Another torch than the installed one cannot be followed through this machine's loader.
  glibc_ = !glibc_ && asked.here && !asked.torch.empty() ? glibc_version() : glibc_;
  gpu_ = asked.gpu.empty() ? "" : parse_gpu(asked.gpu);
  driver_ = asked.driver.empty() ? DriverSupport() : DriverSupport::parse(asked.driver);
}

const TorchView* Auditor::installed_torch() {
  if (!installed_ && !here_.torch_root.empty()) {
    installed_ = TorchView::from_files(here_.torch_root);
  }
  return installed_ ? &*installed_ : nullptr;
}

Loader& Auditor::loader() { return loader_ ? *loader_ : loader_.emplace(here_, environment_); }

Version Auditor::glibc() const { return glibc_ || !question_.here ? glibc_ : glibc_version(); }

bool Auditor::is_asked() const {
  return question_.here || !question_.torch.empty() || python_ || !gpu_.empty() || driver_ ||
         glibc_;
}

// The installed torch stands for the release that was asked about, unless it is plainly another
// kind of build than the binary is for.
bool Auditor::installed_torch_answers(const Needs& needs) {
  const TorchInstall torch = TorchInstall::read(here_.torch_root);
  const std::string_view label = line_after(question_.torch, "+");
  if (!torch.installed() || needs.platform != here_.platform || needs.torch.abi == "none" ||
      !Version::parse(question_.torch).covers(Version::parse(torch.version))) {
    return false;
  }
  if (!label.empty()) {
    return label == line_after(torch.version, "+");
  }
  return needs.accelerator.empty() ||
         (needs.accelerator == installed_torch()->accelerator &&
          (needs.cuda_major == 0 || needs.cuda_major == torch.cuda_major()));
}

Findings Auditor::judge_loading(const Needs& needs, const Package& package) {
  const History& history = knowledge_.history;
  const bool has_driver = driver_ || !gpu_.empty();
  if (question_.here && needs.platform != here_.platform) {
    return {{needs.binary->is_program ? Level::kNote : Level::kFault, "platform",
             "it is for " + needs.platform + ", and this is " + here_.platform,
             "get the build for " + here_.platform}};
  }
  if (!question_.torch.empty()) {
    const TorchView* torch = named_torch_                     ? &*named_torch_
                             : installed_torch_answers(needs) ? installed_torch()
                                                              : nullptr;
    if (torch == nullptr) {
      return check_release(needs, question_.torch, has_driver, history);
    }
    Findings findings = check_torch(needs, *torch, history);
    append(findings, check_outside(needs, torch, has_driver));
    return findings;
  }
  if (!question_.here) {
    return {};
  }
  if (needs.torch.abi != "none" && installed_torch() == nullptr) {
    return {{Level::kFault, "no-torch", "it needs torch, which is not installed here",
             needs.torch.releases.empty()
                 ? "install torch"
                 : "install torch; its symbols are in " + history.describe(needs.torch.releases)}};
  }
  Findings findings =
      needs.torch.abi == "none" ? Findings() : check_torch(needs, *installed_torch(), history);
  if (needs.binary->format == "elf") {
    append(findings, loader().check(needs, package, history));
  } else if (!needs.binary->file.empty()) {
    append(findings, check_dlls(*needs.binary, here_, environment_));
  }
  Needs borrowing;
  borrowing.borrowed = needs.borrowed;
  append(findings, check_outside(borrowing, nullptr, true));
  return findings;
}

Findings Auditor::judge_gpu(const Needs& needs) {
  Strings gpus = gpu_.empty() ? Strings() : Strings{gpu_};
  DriverSupport driver = driver_;
  if (!needs.binary->gpu.sycl_targets.empty() && (question_.here || !gpus.empty())) {
    return {{Level::kDoubt, "gpu-unknown",
             "it has SYCL code, and torchwick cannot tell which devices run that"}};
  }
  if (needs.accelerator.empty() && !needs.has_gpu_code()) {
    return {};
  }
  if (question_.here && needs.accelerator == "cuda") {
    gpus = gpus.empty() ? visible_gpu_names() : gpus;
    driver = driver ? driver : DriverSupport{driver_cuda_version()};
  }
  const bool is_for_amd = needs.accelerator == "rocm";
  if (question_.here && is_for_amd && gpus.empty()) {
    gpus = amd_gpus();
  }
  Findings findings =
      driver && needs.accelerator == "cuda" ? judge_driver(needs, driver) : Findings();
  if (question_.here && gpus.empty() && needs.has_gpu_code()) {
    findings.push_back({Level::kDoubt, "no-gpu",
                        std::string("it has GPU code, and no ") + (is_for_amd ? "AMD" : "NVIDIA") +
                            " GPU is visible here to hold it against",
                        "name the GPU with --gpu"});
  }
  for (const std::string& gpu : gpus.empty() && driver ? Strings{""} : gpus) {
    append(findings, check_gpu_code(needs.binary->gpu, gpu, driver, needs.binary->record.toolkit));
    append(findings, judge_gpu_and_driver(gpu, driver));
  }
  return findings;
}

Findings Auditor::judge(const Needs& needs, const Package& package,
                        const std::optional<Claims>& claims) {
  Findings findings = judge_loading(needs, package);
  append(findings, check_file(*needs.binary, glibc()));
  append(findings, check_record_age(needs.binary->record, here_.table_version,
                                    question_.here && needs.runtime.needs_torchwick()));
  if (python_) {
    const bool is_vouched_for =
        claims && std::ranges::any_of(claims->tags, [&](const std::string& text) {
          const WheelTag tag(text);
          return (tag.abi.starts_with("cp") || tag.abi == needs.python.abi) && tag.admits(*python_);
        });
    append(findings, check_python(needs, *python_, is_vouched_for));
  }
  if (glibc_) {
    append(findings, check_glibc(needs, glibc_));
  }
  append(findings, judge_gpu(needs));
  if (const BuildRecord& record = needs.binary->record; record.compiles_on_demand) {
    findings.push_back({Level::kNote, "on-demand",
                        "it holds its kernels' source, and compiles each at its first use, which "
                        "needs torchwick and the nvcc of CUDA " +
                            record.toolkit.text(),
                        "after `torchwick warm`, it needs no nvcc"});
  }
  return findings;
}

Findings Auditor::judge_installing(const Claims& claims) {
  Findings findings;
  if (python_ && !installs_on(claims, *python_)) {
    findings.push_back(
        {Level::kFault, "not-installable",
         "installers refuse it for Python " + python_->text() + ": it is tagged " +
             list_some(claims.tags) +
             (claims.requires_python.empty() ? ""
                                             : ", and requires Python " + claims.requires_python),
         "get the wheel for that Python"});
  }
  const std::string_view machine = question_.here ? line_after(here_.platform, "_") : "";
  const auto is_taken = [&](const std::string& tag) {
    return suits_linux(WheelTag(tag), glibc(), machine);
  };
  if (glibc() && !claims.tags.empty() && std::ranges::none_of(claims.tags, is_taken)) {
    findings.push_back({Level::kFault, "not-installable",
                        "installers refuse it on " + (question_.here ? here_.platform : "Linux") +
                            " with glibc " + glibc().text() + ": it is tagged " +
                            list_some(claims.tags),
                        "get a wheel for that system, with a manylinux tag that is no higher"});
  }
  const Version torch = named_torch_ ? named_torch_->version
                        : question_.torch.empty() && question_.here
                            ? Version::parse(TorchInstall::read(here_.torch_root).version)
                            : Version::parse(question_.torch);
  const auto is_asked_for = [&](const Version& release) { return torch.covers(release); };
  if (torch && claims.torch_requirement &&
      std::ranges::any_of(knowledge_.history.releases(), is_asked_for) &&
      std::ranges::none_of(claims.torch_releases, is_asked_for, Version::parse)) {
    findings.push_back(
        {Level::kDoubt, "other-torch",
         "it requires " + *claims.torch_requirement + ", which excludes torch " + torch.text()});
  }
  return findings;
}

// Whether there is such a torch as was asked about.
Findings Auditor::judge_question() const {
  const std::string& torch = question_.torch;
  const TorchRelease* release =
      is_release(torch) ? find_torch_release(Version::parse(torch)) : nullptr;
  if (release == nullptr) {
    return {};
  }
  if (python_ && !has_item(release->pythons, python_->text())) {
    return {{Level::kFault, "no-such-torch",
             "there is no torch " + torch + " for Python " + python_->text(),
             "use one of " + join(release->pythons, ", ")}};
  }
  return {};
}

Report Auditor::audit(const Package& package, const std::optional<Claims>& claims) {
  const History& history = knowledge_.history;
  Report report;
  report.needs = needs_of(package, knowledge_);
  report.verdicts.resize(report.needs.size());
  if (claims) {
    report.claims = check_claims(*claims, report.needs, history, here_.table_version);
  }
  if (!package.foreign.empty()) {
    report.verdict.findings.push_back(
        {Level::kDoubt, "unread",
         "not read, as no 64-bit library for Linux or Windows: " + list_some(package.foreign)});
  }
  if (!is_asked()) {
    return report;
  }
  for (size_t i = 0; i < report.needs.size(); ++i) {
    report.verdicts[i].findings = judge(report.needs[i], package, claims);
  }
  if (claims) {
    append(report.verdict.findings, judge_installing(*claims));
  }
  append(report.verdict.findings, judge_question());
  pass_on_findings_of_runtime(report);
  pass_on_levels(report);
  conclude(report);
  return report;
}

}  // namespace torchwick
