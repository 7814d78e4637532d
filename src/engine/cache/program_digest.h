// One digest of every byte of a toolchain's programs, and of the libraries that hold their code.
//
// Those run to hundreds of megabytes, so a key has only their fingerprints, and an entry's notes
// have this. A first build therefore needs it only at its end, and a thread reads the programs
// while the compilers run. After that the cache knows it, for as long as each program keeps its
// stamp.
#pragma once

#include <atomic>
#include <future>

#include "engine/cache/store.h"

namespace torchwick {

class ProgramDigest {
 public:
  // It covers the programs of `base` too.
  ProgramDigest(const Strings& programs, Store store, Environment environment,
                std::shared_ptr<ProgramDigest> base = nullptr);
  ~ProgramDigest() { is_unwanted_ = true; }

  // Returns at once.
  void start();
  // If a program has changed since this object was made, it is a value that matches no other.
  std::string value();
  bool covers(const std::string& path) const;

  // For an entry that these programs made, and the test of one.
  Fields noted_in(Fields notes);
  bool made(const Fields& notes) { return notes.get("programs") == value(); }

 private:
  std::string stamps() const;
  Entry read_all() const;
  // Of the builds that start together in one process, only the first reads.
  Entry read_once() const;

  Strings programs_;
  Store store_;
  Environment environment_;
  std::shared_ptr<ProgramDigest> base_;
  std::set<std::string> stamps_;
  std::string key_;
  bool was_at_rest_ = true;
  std::string value_;
  std::atomic<bool> is_unwanted_ = false;
  std::future<Entry> reading_;  // last, as it waits for a thread that uses the others
};

}  // namespace torchwick
