#include "engine/cache/observed.h"

#include "support/error.h"
#include "support/paths.h"

namespace torchwick {

bool Search::is_own(const std::string& path) const {
  return std::ranges::any_of(own_folders_, [&](const std::string& own) {
    // Dots may lead out again.
    return path == own || (is_inside(path, own) &&
                           (!contains(path, "/../") || is_inside(real_path(path), real_path(own))));
  });
}

void Search::add_file(const std::string& path, Inputs::Part part) {
  if (is_own(path)) {
    return;
  }
  try {
    observed.inputs.add_file(path, part);
    check_unmoved(path);
  } catch (const FileError&) {
    observed.settled = false;
  }
}

bool Search::look(const std::string& folder, std::string_view name) {
  std::string path = is_absolute(name) && !kOnWindows ? "" : folder;
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find('/', start), name.size());
    path.append("/").append(name.substr(start, end - start));
    const auto [known, is_new] = found_.try_emplace(path);
    std::optional<FileStatus>& status = known->second;
    if (is_new) {
      status = status_of(path);
      if (!status) {
        observed.inputs.add_absent(path);
      } else if (!status->is_folder) {
        check_unmoved(path);
      }
    }
    if (!status) {
      return false;
    }
    if (end == name.size()) {
      if (status->is_folder) {
        observed.inputs.add_folder(path);
      }
      return !status->is_folder;
    }
    start = end + 1;
  }
  return false;
}

bool Search::look_and_add(const std::string& folder, const std::string& name) {
  const std::string path = path_from(folder, name);
  const bool is_found = (kOnWindows && is_absolute(name) ? look(parent_of(path), base_name(path))
                                                         : look(folder, name)) &&
                        is_file(path);
  if (is_found) {
    add_file(path);
  }
  return is_found;
}

}  // namespace torchwick
