#include <fcntl.h>

#include <cerrno>

#include "support/file_lock.h"

namespace torchwick {

FileLock::FileLock(const std::string& path, int64_t byte)
    : file_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)), byte_(byte) {}

// Closing is not enough: a process forked meanwhile shares the open file.
FileLock::~FileLock() { request(false); }

bool FileLock::try_take() { return request(true) == 0 || (errno != EAGAIN && errno != EACCES); }

// Locks that belong to the open file also keep two threads of one process apart.
int FileLock::request(bool takes) const {
  struct flock range = {};
  range.l_type = takes ? F_WRLCK : F_UNLCK;
  range.l_whence = SEEK_SET;
  range.l_start = byte_;
  range.l_len = 1;
  return fcntl(file_.get(), F_OFD_SETLK, &range);
}

}  // namespace torchwick
