#include "compat/wheel/wheel_name.h"

#include "compat/rules/gpu_rules.h"
#include "compat/rules/libraries.h"
#include "compat/rules/manylinux.h"
#include "compat/rules/symbols.h"
#include "compat/wheel/portability.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

using NeedsList = std::vector<const Needs*>;

std::string python_tag(const NeedsList& all, const Interpreter& builder) {
  Version oldest;
  for (const Needs* needs : all) {
    const BuildRecord& record = needs->binary->record;
    const PythonNeed& need = needs->python;
    const Version limited =
        std::max(record.oldest_python, need.abi == "abi3" ? need.interpreter.version : Version());
    // Symbols alone do not show that the limited API was kept to, since macros read structures.
    const bool is_vouched_for = record.oldest_python || contains(needs->binary->path, ".abi3.");
    const bool may_be_tied =
        limited || needs->torch.abi == "unstable" || contains(needs->binary->path, ".cpython-");
    if (need.abi == "exact" || need.abi == "abi3t" || (may_be_tied && !is_vouched_for)) {
      const Interpreter& python =
          need.abi == "exact" && need.interpreter.version ? need.interpreter : builder;
      const std::string name = "cp3" + std::to_string(python.version.minor());
      return name + "-" + name + (python.is_free_threaded ? "t" : "");
    }
    oldest = std::max(oldest, limited);
  }
  return oldest ? "cp3" + std::to_string(oldest.minor()) + "-abi3" : "py3-none";
}

// The releases that the wheel's requirement will admit. One that is newer than the history is taken
// to be like its last.
std::vector<Version> admitted_torches(const std::vector<Needs>& all, const Version& builder,
                                      const History& history) {
  std::vector<Version> releases = working_releases(all, history);
  bool uses_torch = false;
  for (const Needs& needs : all) {
    uses_torch |= needs.torch.abi != "none";
    if (needs.torch.abi == "unstable" && !needs.torch.built_for) {
      std::erase_if(releases,
                    [&](const Version& each) { return each.series() != builder.series(); });
    }
  }
  if (!uses_torch) {
    return {};
  }
  return releases.empty() ? std::vector{history.releases().back()} : releases;
}

std::string platform_tag(const NeedsList& all, const std::string& platform,
                         const std::vector<Version>& torches, const History& history,
                         Strings& notices) {
  if (platform.starts_with("windows_")) {
    return platform == "windows_x86_64" ? "win_amd64" : "win_arm64";
  }
  const auto tag_of = [](const Version& level) {
    return "manylinux_2_" + std::to_string(level.minor());
  };
  const Version wanted = oldest_supported_glibc();
  Version level(2, 17);
  std::vector<Hindrance> hindrances;
  for (const Needs* needs : all) {
    const std::string& path = needs->binary->path;
    const SystemNeeds system = system_needs_beside(*needs, torches, history);
    const Version own = system.manylinux_level();
    const std::string fix = "a " + tag_of(wanted) + " image would build it for that";
    level = std::max(level, next_level_with_policy(own));
    if (!own) {
      hindrances.push_back({path + " needs " + list_some(system.beyond({2, 999}), 8) +
                                ", which no known manylinux promises",
                            fix});
    } else if (own > wanted) {
      notices.push_back(path + " needs " + tag_of(next_level_with_policy(own)) + " for " +
                        list_some(system.beyond(wanted), 8) + "; " + fix);
    }
    append(hindrances, hindrances_to_manylinux(*needs, torches, history));
  }
  // NVIDIA's libraries are on PyPI. The audit sees to it that the wheel requires such a one.
  std::erase_if(hindrances, [](const Hindrance& each) {
    return supplier_of(each.possible_library) == Supplier::kCudaToolkit;
  });
  for (const Hindrance& each : hindrances) {
    add_once(notices, each.problem + ", so the wheel is tagged " + platform + "; " + each.fix);
  }
  return hindrances.empty() ? tag_of(level) + platform.substr(platform.find('_')) : platform;
}

// A file may have architectures of its own, so a record tells the GPUs better than the code does.
std::string gpu_label(const NeedsList& all) {
  std::set<int> gpus;
  std::set<std::string> amd;
  for (const Needs* needs : all) {
    const Strings& recorded = needs->binary->record.gpu_targets;
    const Strings found = target_names(needs->binary->gpu);
    const bool is_plain = std::ranges::all_of(
        recorded, [](const std::string& target) { return contains(target, "_"); });
    for (const std::string& target :
         recorded.empty() || found.empty() || !is_plain ? found : recorded) {
      if (!is_amd({target, {}})) {
        gpus.insert(Version::parse(line_after(target, "_")).major());
      } else if (needs->binary->record.rocm) {
        std::string name;
        for (const std::string& part : split(target, ":")) {
          name += name.empty() ? replace_all(part, "-", ".")
                               : "." + part.substr(0, part.size() - 1) +
                                     (part.ends_with('+') ? "on" : "off");
        }
        amd.insert(name);
      }
    }
  }
  std::string label;
  for (const int gpu : gpus) {
    label += (label.empty() ? "sm" : ".") + std::to_string(gpu);
  }
  for (const std::string& gpu : amd) {
    label += gpu + ".";
  }
  return label;
}

std::string local_version(const NeedsList& all, const Version& builder) {
  std::string cuda;
  std::string torch;
  std::string strings;
  for (const Needs* needs : all) {
    const Version& toolkit = needs->binary->record.toolkit;
    if (const Version& rocm = needs->binary->record.rocm) {
      cuda = "rocm" + rocm.text();
    } else if (needs->accelerator == "xpu") {
      cuda = "xpu";
    } else if (toolkit && needs->accelerator == "cuda") {
      cuda = "cu" + std::to_string(toolkit.major()) + std::to_string(toolkit.minor());
    } else if (cuda.empty() && needs->cuda_major != 0) {
      cuda = "cu" + std::to_string(needs->cuda_major);
    }
    const Version release = needs->torch.built_for           ? needs->torch.built_for
                            : needs->torch.abi == "unstable" ? builder
                                                             : Version();
    torch = release ? "torch" + release.series().text() : torch;
    if (needs->torch.abi == "unstable" && !needs->string_abi.empty()) {
      strings = needs->string_abi == kNewStrings ? "cxx11abitrue" : "cxx11abifalse";
    }
  }
  return gpu_label(all) + cuda + torch + strings;
}

}  // namespace

WheelName name_wheel(const std::vector<Needs>& all, const std::string& here,
                     const Interpreter& python, const Version& torch, const History& history) {
  const auto built = std::ranges::find_if(
      all, [](const Needs& needs) { return !needs.binary->record.platform.empty(); });
  const std::string& platform = built != all.end() ? built->platform : here;
  NeedsList own;
  for (const Needs& needs : all) {
    append(own, needs.platform == platform ? NeedsList{&needs} : NeedsList());
  }
  if (own.empty()) {
    return {"py3-none-any", "", {}};
  }
  WheelName name;
  name.tag =
      python_tag(own, python) + "-" +
      platform_tag(own, platform, admitted_torches(all, torch, history), history, name.notices);
  name.local_version = local_version(own, torch);
  return name;
}

Strings requirements_for(const std::vector<BuildRecord>& records, const std::string& runtime) {
  ReleaseRange range;
  std::string only;
  bool needs_runtime = false;
  for (const BuildRecord& record : records) {
    needs_runtime |= (record.is_lean && record.runtime.empty()) || record.compiles_on_demand;
    only = record.torch.empty() ? only : record.torch.substr(0, record.torch.find('+'));
    range.narrow({oldest_torch_of(record), record.newest_torch});
  }
  Strings requirements;
  if (const Version release = Version::parse(only)) {
    // A snapshot, such as 2.8.0a0, has the interface of no release.
    requirements = {"torch==" + (release.text() == only ? release.series().text() + ".*" : only)};
  } else if (range.oldest) {
    requirements = {range.requirement()};
  }
  append(requirements, needs_runtime ? Strings{"torchwick>=" + runtime} : Strings());
  return requirements;
}

}  // namespace torchwick
