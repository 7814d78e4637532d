// One thing that keeps a build from being lean.
#pragma once

#include "support/text.h"

namespace torchwick {

struct Obstacle {
  enum class Kind : uint8_t {
    kDifference,  // source that would compile, and might then mean something else
    kSetting,     // of the build, such as its torch
    kHeader,      // that has no lean form
    kName,        // that the lean headers lack
    kError,       // any other that a compiler gives
  };

  std::string place;  // file:line, a file, or nothing
  std::string cause;  // it names no place, so that obstacles can be grouped by it
  Kind kind = Kind::kDifference;

  std::string text() const { return place.empty() ? cause : place + ": " + cause; }
  bool operator==(const Obstacle&) const = default;
};

using Obstacles = std::vector<Obstacle>;

inline Obstacle missing_header(const std::string& place, const std::string& header) {
  return {place, "the source includes " + header + ", which has no lean form",
          Obstacle::Kind::kHeader};
}

inline Obstacle missing_name(const std::string& place, const std::string& name) {
  return {place, "the source uses " + name + ", which the lean headers lack",
          Obstacle::Kind::kName};
}

}  // namespace torchwick
