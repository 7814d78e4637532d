#include "support/paths.h"

#include <glob.h>
#include <unistd.h>

#include <filesystem>
#include <random>

#include "support/files.h"
#include "support/hash.h"

namespace torchwick {

std::string parent_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(slash == std::string_view::npos ? "."
                                                     : path.substr(0, std::max<size_t>(slash, 1)));
}

std::string base_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

bool is_inside(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.size() > folder.size() && path[folder.size()] == '/' &&
         path.starts_with(folder);
}

std::string path_from(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + "/" + path;
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute =
      std::filesystem::absolute(path.empty() ? "." : path, error);
  std::string real = std::filesystem::weakly_canonical(absolute, error);
  if (error) {
    real = absolute.lexically_normal();
  }
  if (real.size() > 1 && real.ends_with('/')) {
    real.pop_back();
  }
  return real;
}

std::string real_location(const std::string& path) {
  const std::string folder = real_path(parent_of(path));
  return (folder == "/" ? "" : folder) + "/" + base_name(path);
}

Strings matching_paths(const std::string& pattern) {
  glob_t found = {};
  const bool any = glob(pattern.c_str(), 0, nullptr, &found) == 0;
  Strings paths = any ? Strings(found.gl_pathv, found.gl_pathv + found.gl_pathc) : Strings();
  globfree(&found);
  return paths;
}

bool is_executable(const std::string& path) {
  return is_file(path) && access(path.c_str(), X_OK) == 0;
}

std::string find_program(const std::string& name, const Environment& environment) {
  if (contains(name, "/")) {
    return is_executable(name) ? real_location(name) : "";
  }
  const std::string search =
      environment.variables.contains("PATH") ? environment.get("PATH") : "/usr/bin:/bin";
  for (const std::string& folder : split(search, ":")) {
    if (const std::string path = path_from(folder, name); is_executable(path)) {
      return real_location(path);
    }
  }
  return "";
}

std::string random_name() {
  std::random_device source("/dev/urandom");
  return digest(std::to_string(source()) + "." + std::to_string(source()) + "." +
                std::to_string(source()))
      .substr(0, 16);
}

}  // namespace torchwick
