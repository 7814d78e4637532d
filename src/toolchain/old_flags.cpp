#include "toolchain/old_flags.h"

#include "toolchain/architectures.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

// Zero if the kit does not say.
int64_t oldest_architecture(const CudaKit& kit) {
  int64_t oldest = 0;
  for (const std::string& known : kit.architectures) {
    const int64_t number = leading_number(known).value_or(0);
    oldest = oldest == 0 ? number : std::min(oldest, number);
  }
  return oldest;
}

}  // namespace

std::string raise_standard(Strings& flags, int year) {
  static constexpr std::pair<std::string_view, int> kYears[] = {
      {"98", 0}, {"03", 3}, {"0x", 11}, {"11", 11}, {"1y", 14}, {"14", 14}, {"1z", 17}, {"17", 17}};
  std::string change;
  for (size_t i = 0; i < flags.size(); ++i) {
    std::string& flag = flags[i];
    const bool names_standard =
        (i > 0 && is_one_of(flags[i - 1], {"-std", "--std"})) ||
        (contains_any(flag, {"-std=", "std:"}) && !starts_with_any(flag, {"-D", "-I"}));
    for (const auto& [name, its_year] : kYears) {
      const size_t place = flag.find("++" + std::string(name));
      if (names_standard && its_year < year && place != std::string::npos) {
        flag.replace(place + 2, 2, std::to_string(year));
        change = "C++" + std::to_string(year) + " in place of -std=c++" + std::string(name);
      }
    }
  }
  return change;
}

void drop_old_architectures(Strings& flags, const CudaKit& kit, Strings& dropped) {
  // -arch and -code belong together, so with a -code neither is touched.
  if (!option_values(flags, {"-code", "--gpu-code"}).empty()) {
    return;
  }
  const auto is_old = [&](const std::string& target) {
    const std::optional<int64_t> number = leading_number(line_after(target, "_"));
    return number && *number < oldest_architecture(kit);
  };
  Strings kept;
  for (size_t i = 0; i < flags.size(); ++i) {
    Strings option = {flags[i]};
    if (i + 1 < flags.size() &&
        is_one_of(flags[i], {"-gencode", "--generate-code", "-arch", "--gpu-architecture"})) {
      option.push_back(flags[++i]);
    }
    if (const Strings targets = targets_in_flags(option);
        !targets.empty() && std::ranges::all_of(targets, is_old)) {
      add_once(dropped, "sm_" + std::string(line_after(targets[0], "_")));
    } else {
      append(kept, option);
    }
  }
  flags = std::move(kept);
}

std::string without_old_architectures(const std::string& list, const CudaKit& kit,
                                      Strings& dropped) {
  const auto is_old = [&](const Architecture& each) {
    return each.number < oldest_architecture(kit);
  };
  Strings kept;
  bool had_ptx = false;
  for (const std::string& entry : split(replace_all(list, " +", "+"), "; ,\t\r\n\"'")) {
    const std::vector<Architecture> members = architectures_named(entry);
    if (members.empty() || !std::ranges::all_of(members, is_old)) {
      kept.push_back(entry);
      continue;
    }
    for (const Architecture& member : members) {
      add_once(dropped, "sm_" + member.code());
      had_ptx |= member.with_ptx;
    }
  }
  if (had_ptx && !kept.empty()) {
    kept.push_back("compute_" + std::to_string(oldest_architecture(kit)));
  }
  return dropped.empty() ? list : join(kept, ";");
}

}  // namespace torchwick
