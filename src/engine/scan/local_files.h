// The caller's own files that a compile may read, to be laid out again on a worker or as HIP.
#pragma once

#include <set>

#include "engine/scan/mentions.h"
#include "engine/spec/spec.h"
#include "support/files.h"

namespace torchwick {

// Whether it holds the headers of the system, torch, Python or CUDA, and so not the user's own.
bool is_system_folder(const std::string& folder);

// Where an absolute path is, in a copy of the file system under `root`.
std::string place_under(const std::string& root, const std::string& path);

// Paths are absolute, and none passes through a link.
struct LocalFiles {
  Files files;
  Files links;  // and their targets
  std::set<std::string> folders;

  // Each goes to its own path under `root`.
  void lay_out(const std::string& root) const;
};

// Includes are followed without preprocessing, into every folder that has a file of the name. What
// that misses is caught afterwards, when the worker says what its compiler read and did not find.
class FileGatherer {
 public:
  // `torch_headers` is entered only for the stable ones, which a lean build reads.
  FileGatherer(const Strings& include_folders, std::string torch_headers);

  void add_folder(const std::string& folder) { found.folders.insert(follow(folder)); }
  // Inline text looks for its quoted includes in `beside`, if that is not empty.
  void add_source(const Source& source, const std::string& beside, const Strings& flags);

  LocalFiles found;
  // A header that a file names by its absolute path, and so cannot be moved; or nothing.
  std::string fixed_header;
  // Whether the assembler is told to read a file, and whether by a name that is not spelled out.
  bool embeds = false;
  bool has_computed_embed = false;

 private:
  // The real path, with each link and folder on the way noted.
  std::string follow(const std::string& path);
  void add_file(const std::string& path);
  void note_fixed(const Strings& names);
  void add_mentioned(const Mentions& mentions, const std::string& beside);

  Strings include_folders_;
  std::string torch_headers_;
  std::set<std::string> visited_;
};

}  // namespace torchwick
