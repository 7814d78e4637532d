#include "engine/lean/old_thrust.h"

#include "engine/lean/topics.h"

namespace torchwick {

bool lacks_name_of_thrusts(const Diagnostic& error) {
  const std::string message = with_plain_quotes(error.message);
  const Strings quoted = quoted_in(message);
  return message.starts_with("namespace ") && contains(message, "has no member") &&
         !quoted.empty() && is_one_of(quoted[0], {"cub", "cuda", "cuda::std", "thrust"});
}

Strings names_lacking_in_thrust(const std::vector<Diagnostic>& errors) {
  Strings names;
  for (const Diagnostic& error : errors) {
    if (lacks_name_of_thrusts(error)) {
      add_once(names, quoted_in(with_plain_quotes(error.message)).back());
    }
  }
  return names;
}

std::string old_thrust_prelude(const Names& names, const Toolchain& tools) {
  std::string text;
  for (const Strings& row : read_table(tools.lean_folder() + "/old_thrust.tsv")) {
    const auto is_used = [&](const std::string& pattern) {
      return std::ranges::any_of(names.uses,
                                 [&](const auto& use) { return matches(pattern, use.first); });
    };
    if (tools.kit && tools.kit->major >= leading_number(row[1]) && names.has(row[3]) &&
        std::ranges::any_of(split(row[0], " "), is_used)) {
      text += row[2] + "\n";
    }
  }
  return text;
}

}  // namespace torchwick
