// torch::kMean and the other tags with which options name a mode.
#pragma once

#include <torchwick_lean/base.h>

// clang-format off
#define TORCHWICK_MODE_TAGS(X) \
  X(kArea) X(kBicubic) X(kBilinear) X(kBorder) X(kCircular) X(kConstant) X(kLinear) X(kMean) \
  X(kNearest) X(kNearestExact) X(kNone) X(kReflect) X(kReflection) X(kReplicate) X(kSame) X(kSum) \
  X(kTrilinear) X(kValid) X(kZeros)
// clang-format on

namespace torch {
namespace enumtype {
inline namespace torchwick_v1 {
#define TORCHWICK_TAG(name)                              \
  struct name {                                          \
    static constexpr const char* torchwick_name = #name; \
  };
TORCHWICK_MODE_TAGS(TORCHWICK_TAG)
#undef TORCHWICK_TAG
}  // namespace torchwick_v1
}  // namespace enumtype

inline namespace torchwick_v1 {
#define TORCHWICK_TAG(name) constexpr enumtype::name name = {};
TORCHWICK_MODE_TAGS(TORCHWICK_TAG)
#undef TORCHWICK_TAG
}  // namespace torchwick_v1
}  // namespace torch

namespace torchwick::lean {

// Takes the place of a std::variant of tags.
template <class... Tags>
struct OneOf {
  template <class Tag, class = std::enable_if_t<(std::is_same_v<Tag, Tags> || ...)>>
  OneOf(Tag) : position(position_of<Tag>()), name(Tag::torchwick_name) {}

  template <class Tag>
  static constexpr int64_t position_of() {
    int64_t before = 0;
    static_cast<void>(((std::is_same_v<Tag, Tags> || (++before, false)) || ...));
    return before;
  }
  template <class... Wanted>
  bool is(Wanted...) const {
    return ((position == position_of<Wanted>()) || ...);
  }

  int64_t position;
  const char* name;
};

}  // namespace torchwick::lean

// A field of an options struct, with its setter and getters. What follows is its first value.
#define TORCHWICK_OPTION(name, ...)                   \
  auto& name(__VA_ARGS__ value) {                     \
    name##_ = std::move(value);                       \
    return *this;                                     \
  }                                                   \
  __VA_ARGS__& name() { return name##_; }             \
  const __VA_ARGS__& name() const { return name##_; } \
  __VA_ARGS__ name##_
