// Works out the Inputs of a compile or a link from what the tool says that it read.
#pragma once

#include <unordered_map>

#include "build/cache/inputs.h"
#include "build/cache/mentions.h"

namespace torchwick {

// The prerequisites in a Makefile rule, as -MD writes it.
Strings parse_depfile(std::string_view text);

// The files in the output of a linker's --trace, when it ran in `folder`.
Strings parse_link_trace(std::string_view text, const std::string& folder);

struct Observed {
  Inputs inputs;
  // False if an input changed while the tool ran. The result is then used but never cached.
  bool settled = true;

  void merge(const Observed& other) {
    inputs.merge(other.inputs);
    settled = settled && other.settled;
  }
};

class DependencyTracker {
 public:
  // Files under `own_folders` are covered by the cache key and left out.
  explicit DependencyTracker(Strings own_folders) : own_folders_(std::move(own_folders)) {}

  // `started` is the file clock when the tool was started. `others` are files that flags name.
  Observed of_compile(const Strings& headers, const Strings& others, const Strings& include_folders,
                      int64_t started);
  Observed of_link(const Strings& files, const Strings& library_folders,
                   const Strings& library_names, int64_t started);

 private:
  struct Header : Mentions {
    std::string stamp;
    std::string digest;
  };
  class Search;

  bool is_own(const std::string& path) const;
  const Header& read_header(const std::string& path, const FileStatus& status);

  Strings own_folders_;
  std::unordered_map<std::string, Header> headers_;
};

}  // namespace torchwick
