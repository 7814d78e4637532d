// What a binary holds in place of its kernels, if they are compiled on demand.
//
// The section `torchwick_kernels` is a row of records. Each is a letter, a name of 32 hexadecimal
// digits, the size of its content in 4 bytes, least first, and that content in gzip.
//
//   F  describes a file, in the text of support/fields.h
//   T  is a piece of preprocessed text. Files are cut at the same places where they are the same,
//      so the linker keeps one copy of the headers that they share.
//
// Binaries stay in use after an upgrade, so a new meaning needs a new letter or a new key.
#pragma once

#include <mutex>

#include "engine/kernels/shortened.h"
#include "support/version.h"

namespace torchwick {

constexpr const char* kHeldSection = "torchwick_kernels";

struct HeldFile {
  // One virtual architecture, for which the file was preprocessed.
  struct Target {
    std::string name;  // such as 90a
    // Without the program, and without any file or architecture that is the compile's own.
    Strings cicc_flags;
    Strings ptxas_flags;
    Strings pieces;       // the names of their records
    std::string key;      // of all of the above
    Strings kernel_keys;  // for each kernel
  };

  struct Kernel {
    std::string symbol;
    KernelMark mark;  // without a name if its body was not found
  };

  std::string name;  // of its source
  std::string module_id;
  Version toolkit;
  std::vector<Kernel> kernels;
  std::vector<Target> targets;
  std::string id = {};  // its record's name
};

// Records of text. One serves all of a build's files, on any thread.
class PackedPieces {
 public:
  // Cuts the text and packs its pieces. Gives their names.
  Strings add(std::string_view text);
  const std::string& record(const std::string& name) const;

 private:
  std::map<std::string, std::string> records_;
  mutable std::mutex mutex_;
};

// Writes records into `folder`, and gives the assembly that takes them in. It defines
// __torchwick_held_file, the start of the file's own record.
std::string write_records(const HeldFile& file, const PackedPieces& packed,
                          const std::string& folder);

std::string name_of_record(const char* record);

// It points into the section's bytes. Damage is a BadContent.
class HeldSource {
 public:
  explicit HeldSource(std::string_view section);

  const Strings& file_ids() const { return file_ids_; }
  HeldFile file(const std::string& id) const;
  std::string text_of(const HeldFile::Target& target) const;

 private:
  std::string content(const std::string& name) const;

  std::map<std::string, std::string_view> records_;
  Strings file_ids_;
};

}  // namespace torchwick
