// The folders in which the loader looks for a binary's libraries, wherever its package is
// installed.
#pragma once

#include "binary/facts.h"

namespace torchwick {

// A wheel's members are given a folder that does not exist.
std::string installed_path(const Binary& binary);

// With `origin` in place of $ORIGIN.
Strings expand_origin(const Strings& folders, const std::string& origin);

class RunPaths {
 public:
  // `inherited` is what the binary that links this one passes on.
  RunPaths(const Binary& user, const Strings& inherited);

  // Whether a search for `library` finds that other binary of the package.
  bool lead_to(const std::string& library, const Binary& other) const;
  const Strings& passed_on() const { return passed_on_; }

 private:
  Strings searched_;
  Strings passed_on_;
};

// Such as "$ORIGIN/../lib", for `user` to find `other`.
std::string run_path_between(const Binary& user, const Binary& other);

}  // namespace torchwick
