// Everything on disk that a cached result was made from, and the test of whether it still holds.
//
// Content decides. A stamp (size, inode and times) only saves reading a file again, and is kept
// only for files that were at rest when they were read. Absences matter too: a header that appears
// earlier on the include path changes a build without changing any file that it read.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "support/fields.h"
#include "support/files.h"

namespace torchwick {

// Some file systems count in seconds, so a second write could get the same stamp as the first.
bool is_at_rest(const FileStatus& status);

class Inputs {
 public:
  // How much of a file counts. But for the first, each is the character that starts its digest.
  enum Part : char {
    kContent,
    kDated = '@',        // its time of last change too
    kLinked = '^',       // what a linker takes from it
    kFingerprint = '~',  // enough for what a probe learns of a program, and not for what it makes
  };

  static Inputs from_fields(const Fields& fields);
  void write_to(Fields& fields) const;

  // `status` must have been taken before the content was read.
  void add_file(const std::string& path, const FileStatus& status,
                const std::string& content_digest, bool is_dated = false);
  // This reads the file now.
  void add_file(const std::string& path, Part part = kContent);
  void add_absent(const std::string& path);
  // One that was passed over in a search for a file of its name.
  void add_folder(const std::string& path);
  void merge(const Inputs& other);

  bool has_file(const std::string& path) const { return files_.contains(path); }
  Strings paths() const;
  bool unchanged() const;

  // These serve inputs that were recorded on another machine. `place` gives a path's counterpart
  // here, or nothing to leave it out.
  Inputs moved(const std::function<std::string(const std::string&)>& place) const;
  // With this machine's stamps; nothing if they do not hold here.
  std::optional<Inputs> restamped() const;

 private:
  struct File {
    std::string digest;
    std::string stamp;
  };
  // While a folder's stamp holds, nothing can have appeared in it.
  struct Folder {
    std::string stamp;
    std::set<std::string> absent;
  };

  std::map<std::string, File> files_;
  std::map<std::string, Folder> folders_;
};

}  // namespace torchwick
