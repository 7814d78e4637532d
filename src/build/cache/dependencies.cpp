#include "build/cache/dependencies.h"

#include "support/error.h"
#include "support/hash.h"
#include "support/paths.h"

namespace torchwick {

// Looks for names in folders, and records what it finds and what it does not.
class DependencyTracker::Search {
 public:
  Search(Observed& observed, int64_t started) : observed_(observed), started_(started) {}

  // A time in the future is a skewed clock, not a write.
  void check_at_rest(const FileStatus& status) {
    if (status.changed > started_ && status.changed <= file_clock()) {
      observed_.settled = false;
    }
  }

  void add_file(const std::string& path) {
    try {
      observed_.inputs.add_file(path);
      check_at_rest(status_of(path).value_or(FileStatus()));
    } catch (const FileError&) {
      observed_.settled = false;
    }
  }

  // Gives whether the name exists. If not, the first missing part of its path is watched.
  bool look(const std::string& folder, std::string_view name) {
    std::string path = folder;
    for (size_t start = 0; start < name.size();) {
      const size_t end = std::min(name.find('/', start), name.size());
      path.append("/").append(name.substr(start, end - start));
      const auto [known, is_new] = exists_.try_emplace(path, false);
      if (is_new) {
        const std::optional<FileStatus> status = status_of(path);
        known->second = status.has_value();
        if (!status) {
          observed_.inputs.add_absent(path);
        } else if (!status->is_folder) {
          check_at_rest(*status);
        }
      }
      if (!known->second) {
        return false;
      }
      start = end + 1;
    }
    return true;
  }

 private:
  Observed& observed_;
  int64_t started_;
  std::unordered_map<std::string, bool> exists_;
};

Strings parse_depfile(std::string_view text) {
  Strings paths(1);
  text.remove_prefix(std::min(text.find(": "), text.size() - 1) + 1);
  for (size_t i = 0; i < text.size(); ++i) {
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if ((text[i] == '\\' && contains(kOnWindows ? " \t#" : " \t#:", {&next, 1})) ||
        (text[i] == '$' && next == '$')) {
      paths.back() += text[++i];
    } else if (text[i] == '\\' && next == '\n') {
      ++i;
      paths.emplace_back();
    } else if (text[i] == '\n') {
      break;  // what follows are the empty rules of -MP
    } else if (text[i] == ' ' || text[i] == '\t') {
      paths.emplace_back();
    } else {
      paths.back() += text[i];
    }
  }
  std::erase(paths, "");
  return paths;
}

Strings parse_link_trace(std::string_view text, const std::string& folder) {
  Strings files;
  // Linkers write "file", "-lname (file)", "(archive)member", "archive(member)" or "trace: file".
  for (const std::string& line : split(text, "\n")) {
    Strings pieces = split(line.starts_with("trace: ") ? line.substr(7) : line, "()");
    pieces.push_back(line);
    for (const std::string& piece : pieces) {
      if (is_file(path_from(folder, piece))) {
        files.push_back(path_from(folder, piece));
      }
    }
  }
  return files;
}

bool DependencyTracker::is_own(const std::string& path) const {
  return std::ranges::any_of(
      own_folders_, [&](const std::string& own) { return path == own || is_inside(path, own); });
}

const DependencyTracker::Header& DependencyTracker::read_header(const std::string& path,
                                                                const FileStatus& status) {
  Header& header = headers_[path];
  if (header.stamp == status.stamp()) {
    return header;
  }
  const std::string content = read_file(path);
  header = {mentions_in(content), status.stamp(), digest(content)};
  return header;
}

Observed DependencyTracker::of_compile(const Strings& headers, const Strings& others,
                                       const Strings& include_folders, int64_t started) {
  Observed observed;
  Search search(observed, started);
  // A compiler may report a header under either spelling of its folder.
  std::set<std::string> prefixes(include_folders.begin(), include_folders.end());
  std::set<std::string> searched;
  for (const std::string& folder : include_folders) {
    prefixes.insert(real_path(folder));
    if (!is_own(folder)) {
      searched.insert(real_path(folder));
    }
  }

  std::set<std::string> names;
  for (const std::string& path : headers) {
    for (const std::string& prefix : prefixes) {
      if (is_inside(path, prefix)) {
        names.insert(path.substr(prefix.size() + 1));
      }
    }
    const std::optional<FileStatus> status = status_of(path);
    if (!status || status->is_folder) {
      observed.settled = false;
      continue;
    }
    const Header& header = read_header(path, *status);
    const std::string beside = parent_of(path);
    if (!is_own(path)) {
      search.check_at_rest(status_of(path).value_or(*status));
      observed.inputs.add_file(path, *status, header.digest);
      for (const std::string& name : header.quoted) {
        search.look(beside, name);
      }
      if (header.has_computed_include) {
        searched.insert(beside);
      }
    }
    for (const std::string& name : header.tested) {
      Strings folders = is_absolute(name) ? Strings{""} : Strings(searched.begin(), searched.end());
      if (!is_own(path)) {
        folders.push_back(beside);
      }
      for (const std::string& folder : folders) {
        if (search.look(folder, name) && is_file(path_from(folder, name))) {
          search.add_file(path_from(folder, name));
        }
      }
    }
  }
  // The order of the folders is ignored: a namesake in any of them counts as a change.
  for (const std::string& folder : searched) {
    for (const std::string& name : names) {
      search.look(folder, name);
    }
  }
  for (const std::string& path : others) {
    search.add_file(path);
  }
  return observed;
}

Observed DependencyTracker::of_link(const Strings& files, const Strings& library_folders,
                                    const Strings& library_names, int64_t started) {
  Observed observed;
  Search search(observed, started);
  for (const std::string& path : files) {
    if (!is_own(path)) {
      search.add_file(path);
    }
  }
  for (const std::string& folder : library_folders) {
    for (const std::string& name : library_names) {
      search.look(folder, name.starts_with(':') ? name.substr(1) : "lib" + name + ".so");
      search.look(folder, "lib" + name + ".a");
    }
  }
  return observed;
}

}  // namespace torchwick
