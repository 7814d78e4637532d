#include "engine/lean/lean_answers.h"

namespace torchwick {
namespace {

// Whether the source can have a value of a class, other than those that all source has.
bool can_have(const std::string& type, const Names& names) {
  // Nothing asks what an exception has, and the others are parts of classes.
  if (type.ends_with("Error") || is_one_of(type, {"iterator", "Payload"})) {
    return false;
  }
  const bool is_accessor = contains(type, "Accessor");
  return std::ranges::any_of(names.uses, [&](const auto& entry) {
    const auto& [name, use] = entry;
    return is_accessor ? contains(name, "ccessor") && (use.as_member || use.as_torchs)
                       : use.as_torchs && (name.ends_with(type) ||
                                           (type == "SmallVector" && name == "DimVector"));
  });
}

// torch names its member types and constants so. Any other member is a function.
bool names_type_or_constant(std::string_view member) {
  return (member[0] >= 'A' && member[0] <= 'Z') ||
         ends_with_any(member, {"_t", "iterator", "pointer", "reference"}) ||
         is_one_of(member, {"value_type", "size_type", "difference_type", "element_type",
                            "key_type", "mapped_type"});
}

}  // namespace

bool may_see_lean(const Detection& detection, const Names& names, const TorchNames& index) {
  const auto differs = [&](const std::string& member) {
    if (detection.asks_for_type && !names_type_or_constant(member)) {
      return false;
    }
    // A lean class may have the member, and lack one of its overloads.
    const bool may_lack_overload =
        detection.is_own && !detection.asks_for_type &&
        (index.has(member, detection.may_name_function ? "kACUPT" : "k") &&
         !is_one_of(member, {"begin", "end", "cbegin", "cend", "front", "back"}));
    return may_lack_overload || index.has(member, "x") ||
           std::ranges::any_of(index.classes_lacking(member),
                               [&](const std::string& type) { return can_have(type, names); });
  };
  return (detection.is_own && detection.is_open) || std::ranges::any_of(detection.members, differs);
}

}  // namespace torchwick
