#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "support/files.h"
#include "support/hash.h"
#include "support/machine.h"
#include "support/paths.h"

namespace torchwick {
namespace {

std::string content_of(const std::string& path) { return try_read_file(path).value_or(""); }

// "max" and -1 both mean no limit.
std::optional<int64_t> limit_in(const std::string& path) {
  const std::optional<int64_t> number = leading_number(content_of(path));
  return number && *number >= 0 ? number : std::nullopt;
}

// Both cgroup versions' files are tried; a folder has only one kind.
void apply_cgroup(const std::string& folder, Resources& resources) {
  const auto limit_cores = [&](std::optional<int64_t> quota, std::optional<int64_t> period) {
    if (quota && period && *period > 0) {
      resources.cores = std::min(resources.cores, (*quota + *period - 1) / *period);
    }
  };
  const auto limit_memory = [&](const char* limit_file, const char* use_file,
                                const char* reclaimable) {
    if (const auto limit = limit_in(folder + limit_file)) {
      const int64_t used =
          limit_in(folder + use_file).value_or(0) -
          leading_number(line_after("\n" + content_of(folder + "/memory.stat"), reclaimable))
              .value_or(0);
      resources.memory = std::min(resources.memory, *limit - std::max<int64_t>(used, 0));
    }
  };
  if (const Strings quota = split(content_of(folder + "/cpu.max"), " "); quota.size() == 2) {
    limit_cores(leading_number(quota[0]), leading_number(quota[1]));
  }
  limit_cores(limit_in(folder + "/cpu.cfs_quota_us"), limit_in(folder + "/cpu.cfs_period_us"));
  limit_memory("/memory.max", "/memory.current", "\ninactive_file ");
  limit_memory("/memory.limit_in_bytes", "/memory.usage_in_bytes", "\ntotal_inactive_file ");
  if (const auto limit = limit_in(folder + "/pids.max")) {
    resources.processes =
        std::min(resources.processes, *limit - limit_in(folder + "/pids.current").value_or(0));
  }
}

}  // namespace

Resources available_resources(const std::string& root) {
  Resources resources;
  cpu_set_t allowed;
  resources.cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  if (const auto free =
          leading_number(line_after(content_of(root + "/proc/meminfo"), "MemAvailable:"))) {
    resources.memory = *free * 1024;
  }
  // Its fourth word starts with the number of threads that can run.
  if (const Strings load = split(content_of(root + "/proc/loadavg"), " "); load.size() > 3) {
    resources.idle_cores = sysconf(_SC_NPROCESSORS_ONLN) + 1 - leading_number(load[3]).value_or(0);
  }
  // Each line is "id:controllers:path". A limit on any ancestor applies too.
  for (const std::string& line : split(content_of(root + "/proc/self/cgroup"), "\n")) {
    const std::string_view rest = line_after(line, ":");
    const std::string controllers(rest.substr(0, rest.find(':')));
    if (!controllers.empty() && !contains_any(controllers, {"cpu", "memory", "pids"})) {
      continue;
    }
    std::string folder = path_from(root + "/sys/fs/cgroup", controllers);
    apply_cgroup(folder, resources);
    for (const std::string& part : split(line_after(rest, ":"), "/")) {
      apply_cgroup(folder.append("/").append(part), resources);
    }
  }
  return resources;
}

std::string this_platform() {
#ifdef __aarch64__
  return "linux_aarch64";
#else
  return "linux_x86_64";
#endif
}

std::string this_program() { return "/proc/self/exe"; }

Version glibc_version() {
  auto* get = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
  return get != nullptr ? Version::parse(get()) : Version();
}

std::string processor_identity() {
  const std::string description = read_part("/proc/cpuinfo", 0, 1 << 13);
  Hasher hasher;
  for (const char* field :
       {"vendor_id", "cpu family", "\nmodel", "\nflags", "Features", "CPU part"}) {
    hasher.add(line_after(description, field));
  }
  return hasher.finish();
}

}  // namespace torchwick
