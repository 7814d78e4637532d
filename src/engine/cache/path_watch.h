// Tells whether a path may have led to other content when a tool read it than it does now.
//
// A write shows in a file's time of change. So does a new link, or a rename, in that of the link or
// folder, and every part of the path is checked. But a folder's time also moves whenever anything
// is made in it. A folder counts as renamed only if its parent has changed too, and it is not known
// to be the one that was there before.
#pragma once

#include <unordered_map>

#include "support/files.h"

namespace torchwick {

class PathWatch {
 public:
  // For a tool that starts now, and is likely to read from these folders.
  explicit PathWatch(const Strings& folders);
  // For one that started at that time of the file clock.
  explicit PathWatch(int64_t started) : started_(started) {}

  bool has_changed(const FileStatus& status) const;
  // Call it after the tool has ended, and after the file has been read.
  bool has_moved(const std::string& path, int links = 0);

 private:
  int64_t started_;
  std::unordered_map<std::string, uint64_t> inodes_;
  std::unordered_map<std::string, bool> verdicts_;
};

}  // namespace torchwick
