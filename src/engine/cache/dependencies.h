// Works out the Inputs of a compile or a link from what the tool says that it read.
#pragma once

#include "engine/cache/observed.h"
#include "engine/scan/mentions.h"

namespace torchwick {

// Paths are absolute.
struct Reads {
  Strings others;  // such as response files and plugins
  Strings absent;  // these would have been used if they existed
  bool is_complete = true;
};

struct CompileReads : Reads {
  Strings headers;                   // and the source
  std::optional<Strings> assembled;  // what the assembler read, if it said
  Strings include_folders;
  Strings system_folders;  // those among them that are not the user's
  Strings forced_includes;
  std::string definitions;  // the flags' macros, as #define lines
};

struct LinkReads : Reads {
  Strings linked;
  Strings library_folders;
  Strings library_names;  // of files that may have been looked for in each
};

class DependencyTracker {
 public:
  // Files under `own_folders` are covered by the cache key and left out.
  explicit DependencyTracker(Strings own_folders) : own_folders_(std::move(own_folders)) {}

  Observed of_compile(const CompileReads& reads, const PathWatch& watch);
  Observed of_link(const LinkReads& reads, const PathWatch& watch) const;

 private:
  struct Header : Mentions {
    FileStatus status;
    std::string digest;
    bool tells_time = false;
  };
  class Compile;

  // Null if it is no longer a file.
  const Header* read_header(const std::string& path, bool is_users);

  Strings own_folders_;
  std::unordered_map<std::string, Header> headers_;
};

}  // namespace torchwick
