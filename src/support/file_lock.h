// A lock on one byte of a shared file. The kernel frees it when its holder dies, and the file is
// never removed, because removing an open file breaks its other users on NFS.
#pragma once

#include <cstdint>
#include <string>

#include "support/descriptor.h"

namespace torchwick {

class FileLock {
 public:
  FileLock(const std::string& path, int64_t byte);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // False only while someone else is known to hold the lock. Where locks do not work, it is true.
  bool try_take();

 private:
  // Zero on success.
  int request(bool takes) const;

  Descriptor file_;
  int64_t byte_;
};

}  // namespace torchwick
