#include "compat/rules/gpu_rules.h"

#include "support/data_tables.h"
#include "support/error.h"

namespace torchwick {
namespace {

constexpr Version kFirstWithZstandard(12, 4);

struct Nvidia {
  explicit Nvidia(const std::string& name)
      : number(number_in_cuda(Version::parse(line_after(name, "_")).major(),
                              newest_known_cuda().major())),
        suffix(name.ends_with('a') || name.ends_with('f') ? name.substr(name.size() - 1) : ""),
        known(find_gpu(number)) {}

  bool is_embedded() const { return known != nullptr && known->is_embedded; }
  std::string text() const {
    return std::to_string(number / 10) + "." + std::to_string(number % 10);
  }

  int number;
  std::string suffix;
  const KnownGpu* known;
};

// "gfx90a:xnack+" needs that feature, and a generic target such as "gfx11-generic" serves a family.
bool amd_serves(const std::string& target, const std::string& gpu) {
  static const std::vector<Strings> generic_targets = table_rows("amd_generic_targets");
  const Strings wanted = split(target, ":");
  const Strings given = split(gpu, ":");
  const std::string& name = given.at(0);
  const bool is_generic = std::ranges::any_of(generic_targets, [&](const Strings& row) {
    return row.at(0) == wanted.at(0) &&
           std::ranges::any_of(split(row.at(1), " "),
                               [&](const std::string& start) { return name.starts_with(start); });
  });
  return (wanted.at(0) == name || is_generic || wanted[0] == "amdgcnspirv") &&
         std::none_of(wanted.begin() + 1, wanted.end(), [&](const std::string& feature) {
           return has_item(
               given, feature.substr(0, feature.size() - 1) + (feature.ends_with('+') ? "-" : "+"));
         });
}

// Whether a GPU runs the machine code of an older one of its major version. No value if the tables
// cannot tell.
std::optional<bool> runs_older_code(const Nvidia& device, const Version& toolkit) {
  if (device.known == nullptr) {
    return std::nullopt;
  }
  const Version& from = device.known->shares_code_from;
  if (!from) {
    return !device.is_embedded();
  }
  return toolkit ? std::optional(toolkit >= from) : std::nullopt;
}

std::optional<bool> serves(const GpuTarget& target, const std::string& gpu,
                           const Version& toolkit) {
  if (is_amd(target) || gpu.starts_with("gfx")) {
    return is_amd(target) && gpu.starts_with("gfx") && amd_serves(target.name, gpu);
  }
  const Nvidia code(target.name);
  const Nvidia device(gpu);
  if (code.number == device.number || code.suffix == "a" || code.number > device.number) {
    return code.number == device.number;
  }
  if ((target.ptx || target.is_source) && code.suffix.empty()) {
    return true;
  }
  if (code.number / 10 != device.number / 10 || code.is_embedded()) {
    return false;
  }
  return runs_older_code(device, toolkit);
}

// The oldest CUDA that a driver must support to compile or to unpack this form of the code.
Version demand_of(const GpuTarget& target) {
  return std::max(target.ptx ? cuda_of_ptx(target.ptx) : Version(),
                  target.packing != GpuPacking::kAnyDriver ? kFirstWithZstandard : Version());
}

// How a binary's images fare on one GPU. With no GPU named, any target counts.
struct Coverage {
  Coverage(const GpuCode& code, const std::string& gpu, const Version& toolkit) {
    for (const auto& [image, count] : code.images) {
      const GpuTarget* easiest = nullptr;
      bool may_be_served = false;
      for (const GpuTarget& target : image) {
        const std::optional<bool> is_served = gpu.empty() ? true : serves(target, gpu, toolkit);
        may_be_served |= !is_served.has_value();
        if (is_served.value_or(false) && (easiest == nullptr || order(target) < order(*easiest))) {
          easiest = &target;
        }
      }
      total += count;
      if (easiest == nullptr) {
        (may_be_served ? uncertain : unserved) += count;
        continue;
      }
      hardest = order(*easiest) > order(hardest) ? *easiest : hardest;
      is_concatenated |= easiest->packing == GpuPacking::kConcatenated;
    }
  }

  static std::pair<Version, bool> order(const GpuTarget& target) {
    return {demand_of(target), bool(target.ptx)};
  }

  uint64_t total = 0;
  uint64_t unserved = 0;
  uint64_t uncertain = 0;
  GpuTarget hardest;  // of the forms that would be used, the one that asks most of the driver
  bool is_concatenated = false;
};

std::string rebuild_for(const std::string& gpu) {
  return gpu.starts_with("gfx") ? "rebuild with " + gpu + " in PYTORCH_ROCM_ARCH"
                                : "rebuild with " + Nvidia(gpu).text() + " in TORCH_CUDA_ARCH_LIST";
}

Findings check_images(const GpuCode& code, const Coverage& coverage, const std::string& gpu) {
  Findings findings;
  const Strings evidence = {"it has " + join(target_names(code), ", ")};
  if (code.unread_images > 0) {
    findings.push_back({Level::kDoubt, "gpu-code-unread",
                        "some of its GPU code is kept elsewhere, or is in a form that cannot be "
                        "read here",
                        "for AMD's code, install libzstd if it is missing"});
  }
  if (coverage.unserved > 0 && coverage.unserved == coverage.total && code.unread_images == 0) {
    findings.push_back(
        {Level::kFault, "no-kernel-image",
         "it has no code for " + gpu + ", so it loads, and its first launch finds no kernel image",
         rebuild_for(gpu), evidence});
  } else if (coverage.unserved > 0) {
    findings.push_back({Level::kDoubt, "some-kernel-images",
                        std::to_string(coverage.unserved) + " of its " +
                            std::to_string(coverage.total) + " GPU source files have no code for " +
                            gpu + ", which is fine only if it never launches those there",
                        rebuild_for(gpu), evidence});
  }
  if (coverage.uncertain > 0) {
    const KnownGpu* known = Nvidia(gpu).known;
    findings.push_back(
        {Level::kDoubt, "gpu-unknown",
         known == nullptr
             ? "torchwick does not know whether " + gpu + " runs the code of older GPUs"
             : gpu + " runs the code of older GPUs only from CUDA " +
                   known->shares_code_from.text() +
                   " on, and the binary does not show which CUDA compiled it",
         rebuild_for(gpu), evidence});
  }
  return findings;
}

Findings check_driver(const GpuCode& code, const Coverage& coverage, const std::string& gpu,
                      const DriverSupport& driver, const Version& toolkit) {
  const GpuTarget& hardest = coverage.hardest;
  const Version demand = demand_of(hardest);
  const bool is_for_ptx = hardest.ptx && demand == cuda_of_ptx(hardest.ptx);
  if (driver && demand > driver.cuda) {
    Finding finding =
        is_for_ptx
            ? driver_too_old(
                  "ptx-too-new",
                  "it has only PTX for some kernels" + (gpu.empty() ? "" : " on " + gpu) +
                      ", written by CUDA " + demand.text(),
                  demand, driver,
                  gpu.empty() ? "rebuild with machine code for the GPU" : rebuild_for(gpu))
            : driver_too_old("gpu-code-packed",
                             "its GPU code is compressed with Zstandard, which came with CUDA " +
                                 demand.text(),
                             demand, driver, "rebuild with --compress-mode=speed");
    finding.evidence = {"it has " + join(target_names(code), ", ")};
    return {finding};
  }
  // NVIDIA names no oldest driver for this form, so only the toolkit's own is sure to read it.
  if (coverage.is_concatenated && driver &&
      driver.cuda < (toolkit ? toolkit : newest_known_cuda())) {
    return {{Level::kDoubt, "gpu-code-packed",
             "its GPU code is packed with --concat, which a driver that is older than its toolkit "
             "may not read",
             "upgrade the driver, or rebuild without --concat"}};
  }
  if (hardest.ptx) {
    return {{Level::kNote, "ptx-compiled",
             "the driver compiles its PTX at the first launch, which needs driver " +
                 describe_driver(demand) + " or newer"}};
  }
  if (const Version oldest = oldest_toolkit(code); gpu.empty() && driver && oldest > driver.cuda) {
    return {{Level::kNote, "ptx-compiled",
             "on a GPU that it has no machine code for, it needs driver " +
                 describe_driver(oldest) + " or newer"}};
  }
  return {};
}

// The toolkit that the code itself shows, since nvcc writes its own version of PTX.
Version toolkit_shown_by(const GpuCode& code) {
  Version shown = code.toolkit;
  for (const GpuTarget& target : all_targets(code)) {
    shown = std::max(shown, target.ptx ? cuda_of_ptx(target.ptx) : Version());
  }
  return shown;
}

}  // namespace

std::string parse_gpu(const std::string& text) {
  std::string name = lower_case(trim(text));
  if (name.starts_with("gfx") && name.size() > 5 && is_digit(name[3])) {
    return name;
  }
  std::string digits = replace_all(replace_all(name, "sm_", ""), "sm", "");
  if (digits.ends_with('a') || digits.ends_with('f')) {
    digits.pop_back();
  }
  if (digits.size() > 2 && digits[digits.size() - 2] == '.') {
    digits.erase(digits.size() - 2, 1);
  }
  if (digits.size() > 3 || !std::ranges::all_of(digits, is_digit) ||
      leading_number(digits).value_or(0) < 30) {
    throw UsageError(printable("the GPU \"" + text +
                               "\" is not a compute capability, such as 8.9 or sm_89, or an AMD "
                               "target, such as gfx90a"));
  }
  return "sm_" + std::to_string(Version::parse(digits).major());
}

bool is_amd(const GpuTarget& target) { return !starts_with_any(target.name, {"sm_", "compute_"}); }

std::set<GpuTarget> all_targets(const GpuCode& code) {
  std::set<GpuTarget> targets;
  for (const auto& [image, count] : code.images) {
    targets.insert(image.begin(), image.end());
  }
  return targets;
}

Strings target_names(const GpuCode& code) {
  Strings names;
  for (const GpuTarget& target : all_targets(code)) {
    if (names.empty() || names.back() != target.name) {
      names.push_back(target.name);
    }
  }
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return std::pair(name.starts_with("compute_"), Version::parse(line_after(name, "_")));
  });
  return names;
}

Version oldest_driver_for(const GpuCode& code) { return demand_of(Coverage(code, "", {}).hardest); }

Version oldest_toolkit(const GpuCode& code) {
  Version oldest;
  for (const GpuTarget& target : all_targets(code)) {
    const int number = is_amd(target) ? 0 : Version::parse(line_after(target.name, "_")).major();
    // Older architectures say too little to be of use.
    const KnownGpu* gpu = number >= 100 ? find_gpu(number) : nullptr;
    oldest = std::max(oldest, target.ptx       ? cuda_of_ptx(target.ptx)
                              : gpu != nullptr ? gpu->first_toolkit
                                               : Version());
  }
  return oldest;
}

Strings describe_gpus(const GpuCode& code) {
  Strings gpus;
  const std::set<GpuTarget> targets = all_targets(code);
  const char* origin =
      std::ranges::any_of(targets, &GpuTarget::is_source) ? " from source" : " from PTX";
  std::string last_plain = "sm_0";
  for (const std::string& name : target_names(code)) {
    if (name.starts_with("sm_") && serves({last_plain, {}}, name, {}).value_or(false)) {
      continue;
    }
    last_plain = name.starts_with("sm_") && is_digit(name.back()) ? name : last_plain;
    if (is_amd({name, {}})) {
      gpus.push_back(name);
      continue;
    }
    const Nvidia target(name);
    const bool is_ptx = name.starts_with("compute_");
    add_once(gpus, target.text() +
                       (is_ptx && target.suffix.empty() ? " and later"
                        : target.suffix == "a" || target.is_embedded()
                            ? " only"
                            : " to " + std::to_string(target.number / 10) + ".x") +
                       (is_ptx ? origin : ""));
  }
  return gpus;
}

Strings describe_sycl_devices(const GpuCode& code, const Strings& recorded) {
  Strings devices;
  if (has_item(code.sycl_targets, "spir64_gen")) {
    devices = recorded;
    std::erase_if(devices, [](const std::string& name) { return name.starts_with("spir"); });
    append(devices, devices.empty() ? Strings{"some Intel GPUs"} : Strings());
  }
  append(devices, has_item(code.sycl_targets, "spir64") ? Strings{"any SYCL device from SPIR-V"}
                                                        : Strings());
  return devices;
}

Findings check_gpu_code(const GpuCode& code, const std::string& gpu, const DriverSupport& driver,
                        const Version& toolkit) {
  const Version built_by = toolkit ? toolkit : toolkit_shown_by(code);
  // What a toolkit brings, such as older GPUs' code on an embedded one, needs its driver too.
  const Version usable = driver && built_by ? std::min(built_by, driver.cuda) : built_by;
  const Coverage coverage(code, gpu, usable);
  Findings findings = check_images(code, coverage, gpu);
  append(findings, check_driver(code, coverage, gpu, driver, built_by));
  return findings;
}

Finding driver_too_old(const std::string& code, const std::string& need, const Version& needed,
                       const DriverSupport& driver, const std::string& other_fix) {
  if (driver.may_be_newer) {
    return {Level::kDoubt, "driver-unknown",
            need + ", and this driver is newer than the last that torchwick knows, " +
                describe_driver(driver.cuda),
            "give --driver the CUDA version that nvidia-smi shows"};
  }
  return {Level::kFault, code, need + ", and this driver supports up to CUDA " + driver.cuda.text(),
          "install driver " + describe_driver(needed) + " or newer, or " + other_fix};
}

}  // namespace torchwick
