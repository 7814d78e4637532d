#include "support/bytes.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/paths.h"

namespace torchwick {
namespace {

constexpr uint64_t kLargestInMemory = 8 * kMegabyte;

[[noreturn]] void fail(const std::string& action, int code = errno) {
  throw FileError(printable("cannot " + action + ": " + std::generic_category().message(code)),
                  code);
}

std::string temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  return named != nullptr && access(named, W_OK) == 0 ? named : "/tmp";
}

[[noreturn]] void fail_to_spool(int code = errno) {
  fail("write a temporary file in " + temporary_folder() + " (TMPDIR chooses the folder)", code);
}

}  // namespace

void throw_damaged(const std::string& detail) {
  throw BadContent("is cut short or damaged (" + detail + "); copy or build it again");
}

Bytes::Bytes(std::string content)
    : memory_(std::make_shared<const std::string>(std::move(content))), size_(memory_->size()) {}

Bytes::Bytes(Descriptor file, uint64_t size)
    : file_(std::make_shared<const Descriptor>(std::move(file))), size_(size) {}

Bytes Bytes::of_file(const std::string& path) {
  // O_NONBLOCK keeps a named pipe from hanging the caller.
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (!file || fstat(file.get(), &status) != 0) {
    const int code = errno;
    fail("read " + path, code);
  }
  if (!S_ISREG(status.st_mode)) {
    throw UsageError(printable(path + " is not an ordinary file"));
  }
  return {std::move(file), static_cast<uint64_t>(status.st_size)};
}

Bytes Bytes::part(uint64_t offset, uint64_t count) const {
  if (offset > size_ || count > size_ - offset) {
    throw_damaged("a part lies past the end");
  }
  Bytes view = *this;
  view.offset_ += offset;
  view.size_ = count;
  return view;
}

void Bytes::copy(uint64_t offset, void* target, uint64_t count) const {
  uint64_t position = part(offset, count).offset_;
  char* next = static_cast<char*>(target);
  if (memory_) {
    std::copy_n(memory_->data() + position, count, next);
    return;
  }
  while (count > 0) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(file_->get(), next, count, static_cast<off_t>(position)));
    if (got <= 0) {
      throw_damaged(got == 0 ? "it shrank while it was read"
                             : std::generic_category().message(errno));
    }
    next += got;
    position += static_cast<uint64_t>(got);
    count -= static_cast<uint64_t>(got);
  }
}

void Bytes::check_table(uint64_t size) {
  if (size > kLargestTable) {
    throw BadContent("has a table of " + format_size(size) + ", and the limit is " +
                     format_size(kLargestTable));
  }
}

std::string Bytes::text() const {
  check_table(size_);
  std::string content(size_, '\0');
  copy(0, content.data(), size_);
  return content;
}

Spool::Spool(uint64_t expected_size) {
  if (expected_size <= kLargestInMemory) {
    memory_.reserve(expected_size);
    return;
  }
  const std::string path = temporary_folder() + "/torchwick-" + random_name();
  file_ = Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_) {
    fail_to_spool();
  }
  unlink(path.c_str());
}

void Spool::append(std::string_view more) {
  size_ += more.size();
  if (!file_) {
    memory_ += more;
    return;
  }
  while (!more.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file_.get(), more.data(), more.size()));
    if (count < 0) {
      fail_to_spool();
    }
    more.remove_prefix(static_cast<size_t>(count));
  }
}

Bytes Spool::finish() && {
  return file_ ? Bytes(std::move(file_), size_) : Bytes(std::move(memory_));
}

}  // namespace torchwick
