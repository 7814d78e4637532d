// Making c10::Error and its subclasses, each of which adds nothing to it.
#pragma once

#include <string>
#include <string_view>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

inline Export<void(void*, tw_location, TorchString&&)> construct_error{
    "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"};
void destroy_error(void* error);

inline std::string mangled_class(std::string_view name) {
  return "N3c10" + std::to_string(name.size()) + std::string(name) + "E";
}

// Null if torch does not export it.
inline void** virtual_functions(std::string_view name) {
  auto* table =
      static_cast<void**>(address_of(find_export(("_ZTV" + mangled_class(name)).c_str())));
  return table != nullptr ? table + kFirstVirtualFunction : nullptr;
}

bool can_make_subclass(std::string_view name);
// It is made as an Error, and then given the subclass's virtual functions.
[[noreturn]] void throw_named_subclass(std::string_view name, const std::string& message);

}  // namespace torchwick::runtime
