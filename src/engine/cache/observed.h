// The inputs of one run of a tool, as they are found after it has ended.
#pragma once

#include "engine/cache/inputs.h"
#include "engine/cache/path_watch.h"

namespace torchwick {

struct Observed {
  Inputs inputs;
  // False if an input changed while the tool ran, or cannot be known. The result is then used but
  // never cached.
  bool settled = true;

  void merge(const Observed& other) {
    inputs.merge(other.inputs);
    settled = settled && other.settled;
  }
};

// Looks for names in folders, and records what it finds and what it does not.
class Search {
 public:
  // Files under `own_folders` are covered by the cache key and left out.
  Search(Strings own_folders, PathWatch watch)
      : watch(std::move(watch)), own_folders_(std::move(own_folders)) {}

  bool is_own(const std::string& path) const;
  void check_unmoved(const std::string& path) { observed.settled &= !watch.has_moved(path); }
  void add_file(const std::string& path, Inputs::Part part = Inputs::kContent);
  // Gives whether a file has the name. If not, the first missing part of its path is watched.
  bool look(const std::string& folder, std::string_view name);
  // As that, and a file that is there is an input.
  bool look_and_add(const std::string& folder, const std::string& name);

  PathWatch watch;
  Observed observed;

 private:
  Strings own_folders_;
  std::unordered_map<std::string, std::optional<FileStatus>> found_;
};

}  // namespace torchwick
