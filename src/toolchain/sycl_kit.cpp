#include "toolchain/sycl_kit.h"

#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

constexpr const char* kHowToInstallSycl =
    "Install Intel's DPC++ compiler (from oneAPI, or with `conda install -c conda-forge "
    "dpcpp_linux-64`), or set SYCL_HOME to the folder that holds bin/icpx";

std::string sycl_compiler_in(const std::string& folder) {
  const std::string intels = program_in(folder, "icpx");
  return intels.empty() ? program_in(folder, "dpclang++") : intels;
}

// As in -Xs "-device pvc", or -Xsycl-target-backend=spir64_gen "-device pvc".
bool precedes_backend_options(const std::string& flag) {
  return flag == "-Xs" || starts_with_any(flag, {"-Xsycl-target-backend", "-Xsycl-target-linker"});
}

Strings backend_flags_in(const Strings& flags) {
  Strings found;
  for (size_t i = 0; i + 1 < flags.size(); ++i) {
    if (precedes_backend_options(flags[i])) {
      append(found, {flags[i], flags[i + 1]});
      ++i;
    }
  }
  return found;
}

Strings parse_xpu_devices(const std::string& list, const std::string& origin) {
  Strings devices;
  for (const std::string& entry : split(lower_case(list), "; ,\t\r\n\"'")) {
    // ocloc takes names, ranges such as dg2:pvc, and versions such as 12.60.7.
    if (entry.starts_with('-') || entry == "native" || starts_with_any(entry, {"gfx", "sm_"}) ||
        entry.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._:-") != std::string::npos) {
      throw UsageError(
          join({origin, " has \"", entry, "\", which is not an Intel GPU; name them as in \"",
                kDefaultXpuArchitectures, "\", or give an empty list for SPIR-V alone"},
               ""));
    }
    add_once(devices, entry);
  }
  return devices;
}

}  // namespace

SyclKit find_sycl_kit(const Strings& python_folders, const Environment& environment) {
  const auto in_folder = [&](const std::string& bin, const std::string& origin) {
    SyclKit kit = {origin, "", sycl_compiler_in(bin), find_program("ocloc", environment)};
    kit.root = parent_of(parent_of(real_path(kit.compiler)));
    return kit;
  };
  for (const std::string variable : {"SYCL_HOME", "CMPLR_ROOT"}) {
    if (const std::string root = environment.get(variable); !root.empty()) {
      if (sycl_compiler_in(root + "/bin").empty()) {
        throw Error(
            join({variable, " is \"", root, "\", which has no bin/icpx. ", kHowToInstallSycl}, ""));
      }
      return in_folder(root + "/bin", variable);
    }
  }
  for (const std::string& folder : folders_in(environment.get("PATH"))) {
    if (!sycl_compiler_in(folder).empty()) {
      return in_folder(folder, "PATH");
    }
  }
  for (const std::string& folder : python_folders) {
    if (!sycl_compiler_in(folder + "/bin").empty()) {
      return in_folder(folder + "/bin", "Python's environment");
    }
  }
  if (const char* bin = "/opt/intel/oneapi/compiler/latest/bin"; !sycl_compiler_in(bin).empty()) {
    return in_folder(bin, "the system");
  }
  throw Error(std::string("this build has SYCL code, and icpx was not found. ") +
              kHowToInstallSycl);
}

SyclTargets choose_sycl_targets(const std::string& list, const std::string& origin,
                                const Strings& flags) {
  SyclTargets chosen;
  chosen.link_flags = backend_flags_in(flags);
  const std::string backend = join(chosen.link_flags, " ");
  const std::string_view named = trim(line_after(backend, "-device "));
  const bool names_devices = !named.empty();
  const Strings devices = names_devices ? split(named.substr(0, named.find(' ')), ",")
                                        : parse_xpu_devices(list, origin);

  const Strings stated = option_values(flags, {"-fsycl-targets"});
  const std::string targets = !stated.empty()   ? stated.back()
                              : devices.empty() ? "spir64"
                                                : "spir64_gen,spir64";
  chosen.flag = "-fsycl-targets=" + targets;
  for (const std::string& target : split(targets, ",")) {
    const bool takes_devices = target.starts_with("spir64_gen");
    chosen.needs_ocloc |= takes_devices || target.starts_with("intel_gpu_");
    if (takes_devices && devices.empty()) {
      throw UsageError("the flags ask for " + target + ", and " + origin +
                       " names no device for it");
    }
    if (takes_devices && !names_devices) {
      append(chosen.link_flags,
             {"-Xsycl-target-backend=" + target, "-device " + join(devices, ",")});
    }
    append(chosen.names, takes_devices ? devices : Strings{target});
  }
  return chosen;
}

Strings without_sycl_targets(const Strings& flags) {
  Strings kept;
  for (size_t i = 0; i < flags.size(); ++i) {
    if (precedes_backend_options(flags[i]) && i + 1 < flags.size()) {
      ++i;
    } else if (!flags[i].starts_with("-fsycl-targets=")) {
      kept.push_back(flags[i]);
    }
  }
  return kept;
}

}  // namespace torchwick
