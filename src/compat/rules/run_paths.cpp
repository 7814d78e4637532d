#include "compat/rules/run_paths.h"

#include "support/paths.h"

namespace torchwick {

std::string installed_path(const Binary& binary) {
  if (!binary.file.empty()) {
    return binary.file;
  }
  std::string path = binary.path;
  const std::string top = path.substr(0, path.find('/'));
  for (const char* scheme : {"/platlib/", "/purelib/"}) {
    if (top.ends_with(".data") && path.starts_with(top + scheme)) {
      path.erase(0, (top + scheme).size());
    }
  }
  return "/nonexistent/lib/python/site-packages/" + path;
}

Strings expand_origin(const Strings& folders, const std::string& origin) {
  Strings result;
  for (const std::string& folder : folders) {
    result.push_back(replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin));
  }
  return result;
}

RunPaths::RunPaths(const Binary& user, const Strings& inherited) {
  const std::string folder = parent_of(installed_path(user));
  // Python has Windows look beside the module that it imports.
  if (user.format == "pe") {
    searched_ = passed_on_ = inherited.empty() ? Strings{folder} : inherited;
    return;
  }
  passed_on_ = expand_origin(user.runpath.empty() ? user.rpath : Strings(), folder);
  append(passed_on_, inherited);
  searched_ = user.runpath.empty() ? passed_on_ : expand_origin(user.runpath, folder);
}

bool RunPaths::lead_to(const std::string& library, const Binary& other) const {
  const std::string place = real_path(installed_path(other));
  return std::ranges::any_of(searched_, [&](const std::string& folder) {
    const std::string path = is_absolute(folder) ? real_path(folder + "/" + library) : "";
    return other.format == "pe" ? lower_case(path) == lower_case(place) : path == place;
  });
}

std::string run_path_between(const Binary& user, const Binary& other) {
  const Strings from = split(parent_of(installed_path(user)), "/");
  const Strings to = split(parent_of(installed_path(other)), "/");
  const auto [up, down] = std::ranges::mismatch(from, to);
  Strings steps = {"$ORIGIN"};
  steps.insert(steps.end(), static_cast<size_t>(from.end() - up), "..");
  steps.insert(steps.end(), down, to.end());
  return join(steps, "/");
}

}  // namespace torchwick
