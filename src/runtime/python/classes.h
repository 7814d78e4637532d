// The Python types of the source's own classes and enumerations.
#pragma once

#include <torchwick/abi.h>

#include <string>

#include "runtime/python/bound_class.h"
#include "runtime/python/scope.h"

namespace torchwick::runtime {

// For a TW_OBJECT or a TW_ENUM.
inline const tw_class& bound_class_of(const tw_type& type) {
  return *reinterpret_cast<const tw_class*>(type.items[0]);
}

// Null until the binary has bound it.
inline const Class* own_class(const tw_class& bound) {
  return static_cast<const Class*>(*bound.slot);
}

inline bool is_borrowed(const tw_class& bound) { return bound.type.optional == TW_BORROWED; }

// The binary's own, or else the one that it borrows.
const Class* find_class(const tw_class& bound);

// With its module's name, or its C++ name while it is not yet bound.
std::string name_of(const tw_class& bound);

tw_scope make_class(const tw_scope_object& parent, const tw_scope_definition& definition,
                    const tw_class_rules& rules);

}  // namespace torchwick::runtime
