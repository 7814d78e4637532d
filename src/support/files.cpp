#include "support/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/paths.h"
#include "support/shell_words.h"

namespace torchwick {
namespace {

[[noreturn]] void fail(const char* action, const std::string& path, int code = errno) {
  throw FileError(
      std::string("cannot ") + action + " " + path + ": " + std::generic_category().message(code),
      code);
}

int64_t nanoseconds(const timespec& time) { return (time.tv_sec * kSecond) + time.tv_nsec; }

// O_NONBLOCK keeps a named pipe from hanging the caller.
Descriptor open_file(const std::string& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666));
  if (!file) {
    fail(flags == O_RDONLY ? "read" : "write", path);
  }
  return file;
}

template <class Consumer>
void read_blocks(const std::string& path, const Consumer& consume) {
  const Descriptor file = open_file(path, O_RDONLY);
  char block[1 << 16];
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), block, sizeof(block)))) {
    if (count < 0) {
      fail("read", path);
    }
    consume(std::string_view(block, static_cast<size_t>(count)));
  }
}

// A network file system may report a full disk only on closing.
uint64_t write_all(const std::string& path, int flags, std::string_view content) {
  Descriptor file = open_file(path, O_WRONLY | O_CREAT | flags);
  while (!content.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.get(), content.data(), content.size()));
    if (count < 0) {
      fail("write", path);
    }
    content.remove_prefix(static_cast<size_t>(count));
  }
  const off_t end = lseek(file.get(), 0, SEEK_CUR);
  if (close(file.release()) != 0) {
    fail("write", path);
  }
  return static_cast<uint64_t>(end);
}

template <class Writer>
void replace_by(const std::string& path, const Writer& write_draft) {
  const std::string draft = parent_of(path) + "/." + random_name() + ".part";
  try {
    write_draft(draft);
    rename_path(draft, path);
  } catch (const FileError& error) {
    remove_tree(draft);
    fail("write", path, error.code);
  }
}

std::string temporary_root(const Environment& environment) {
  for (const std::string& folder :
       {environment.get("TMPDIR"), std::string("/tmp"), std::string("/var/tmp")}) {
    const std::string real = folder.empty() ? "" : real_path(folder);
    if (is_plain_word(real) && !contains_any(real, {",", ":", "=", "%"}) && is_folder(real) &&
        access(real.c_str(), W_OK) == 0) {
      return real;
    }
  }
  throw Error(
      "there is no temporary folder to build in; set TMPDIR to a writable one with a plain name");
}

}  // namespace

std::string FileStatus::stamp() const {
  return std::to_string(size) + ":" + std::to_string(inode) + ":" + std::to_string(modified) + ":" +
         std::to_string(changed);
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileStatus{S_ISDIR(status.st_mode), static_cast<uint64_t>(status.st_size), status.st_ino,
                    nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

bool is_file(const std::string& path) {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

bool is_folder(const std::string& path) { return status_of(path).value_or(FileStatus()).is_folder; }

int64_t file_clock() {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now);
}

std::string read_file(const std::string& path) {
  std::string content;
  read_blocks(path, [&](std::string_view block) { content += block; });
  return content;
}

std::optional<std::string> try_read_file(const std::string& path) {
  try {
    return read_file(path);
  } catch (const FileError&) {
    return std::nullopt;
  }
}

std::string read_part(const std::string& path, uint64_t offset, size_t size) {
  const Descriptor file = open_file(path, O_RDONLY);
  std::string content(size, '\0');
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(file.get(), content.data(), size, static_cast<off_t>(offset)));
  if (count < 0) {
    fail("read", path);
  }
  content.resize(static_cast<size_t>(count));
  return content;
}

std::string file_digest(const std::string& path) {
  Hasher hasher;
  read_blocks(path, [&](std::string_view block) { hasher.add_bytes(block); });
  return hasher.finish();
}

std::string file_fingerprint(const std::string& path) {
  constexpr uint64_t kEnd = 1 << 16;
  const uint64_t size = status_of(path).value_or(FileStatus()).size;
  return Hasher()
      .add(std::to_string(size))
      .add(read_part(path, 0, kEnd))
      .add(size > kEnd ? read_part(path, size - kEnd, kEnd) : "")
      .finish();
}

Strings list_folder(const std::string& path) {
  Strings names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error); !error && entry != end(entry);
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

void make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error && !is_folder(path)) {
    fail("create", path, error.value());
  }
}

void write_file(const std::string& path, std::string_view content) {
  write_all(path, O_TRUNC, content);
}

uint64_t append_to_file(const std::string& path, std::string_view content) {
  return write_all(path, O_APPEND, content);
}

void write_files(const std::string& folder, const Files& files) {
  for (const auto& [name, content] : files) {
    make_folders(parent_of(path_from(folder, name)));
    write_file(path_from(folder, name), content);
  }
}

void replace_file(const std::string& path, std::string_view content) {
  replace_by(path, [&](const std::string& draft) { write_file(draft, content); });
}

void replace_with_copy(const std::string& path, const std::string& original) {
  replace_by(path, [&](const std::string& draft) {
    std::error_code error;
    if (!std::filesystem::copy_file(original, draft, error)) {
      fail("write", draft, error.value());
    }
  });
}

// For whoever may read it.
void make_executable(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 ||
      chmod(path.c_str(), status.st_mode | ((status.st_mode & 0444) >> 2)) != 0) {
    fail("write", path);
  }
}

void link_or_copy(const std::string& path, const std::string& original) {
  if (link(original.c_str(), path.c_str()) != 0) {
    replace_with_copy(path, original);
  }
}

void make_link(const std::string& path, const std::string& target) {
  if (symlink(target.c_str(), path.c_str()) != 0) {
    fail("create", path);
  }
}

void rename_path(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) {
    fail("create", to);
  }
}

void touch(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

void remove_tree(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

void remove_if_empty(const std::string& folder) { rmdir(folder.c_str()); }

TemporaryFolder::TemporaryFolder(std::string path, unsigned permissions) : path_(std::move(path)) {
  if (mkdir(path_.c_str(), permissions) != 0) {
    fail("create", path_);
  }
}

TemporaryFolder::TemporaryFolder(const Environment& environment)
    : TemporaryFolder(temporary_root(environment) + "/torchwick-" + random_name(), 0700) {}

TemporaryFolder::~TemporaryFolder() {
  if (!kept_) {
    remove_tree(path_);
  }
}

}  // namespace torchwick
