// A precompiled header takes longer to make than the build that could use it. So the first build
// leaves a compiler running beside its own, and a later build takes what that made.
//
// A cache has one at a time, in v1/drafts/header:
//   job                       the header's key, when it was started, and how long to wait for it
//   running, done or failed   one empty file, which the compiler's shell renames
//   unit.o, unit.d            the header and what it was made from
#pragma once

#include "engine/cache/store.h"
#include "engine/spec/spec.h"
#include "support/process.h"

namespace torchwick {

class BackgroundHeader {
 public:
  BackgroundHeader(const Store& store, std::string key);

  // Moves a finished header's files into `folder`, and gives the time at which it was started. It
  // waits only for one that should be nearly done.
  std::optional<int64_t> collect(const std::string& folder, Observer& observer) const;
  // `compiler` lacks its input and output. False if another header is being made, or this has been
  // tried in vain, or the cache cannot be written.
  bool start(const Command& compiler, const Source& source, Observer& observer) const;
  // The build that started it has compiled its own files, so not much is left to do.
  void expect_soon() const;

 private:
  std::string folder_;
  std::string key_;
};

}  // namespace torchwick
