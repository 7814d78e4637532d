// A class or an enumeration that a lean binary has bound.
#pragma once

#include <torchwick/abi.h>

#include <atomic>
#include <string>
#include <typeinfo>

#include "runtime/cpython/gil.h"
#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

// Equal to the type_info of any binary's type with this mangled name.
struct NamedType : std::type_info {
  explicit NamedType(const char* mangled_name) : std::type_info(mangled_name) {}
};

// Never freed: objects and signatures refer to it for as long as the binary is loaded.
struct Class {
  bool has(uint32_t flag) const { return (definition.flags & flag) != 0; }
  bool is_of(PyObject* object) const { return is_instance(object, type); }
  int32_t layout() const { return definition.bound->type.bytes; }

  void destroy(void* object) const {
    const InPlaceOfGil alone(!is_thread_safe);
    const InBinary in_binary(is_thread_safe);
    definition.kind == TW_SCOPE_ENUM ? ::operator delete(object) : definition.destroy(object);
  }

  std::string name;       // with its module and the classes around it
  std::string type_name;  // with its module only
  std::string extension;  // the outermost module's name, while that was being filled
  const void* extension_scope;
  tw_scope_definition definition;
  bool is_thread_safe;
  NamedType cpp_type;
  PyObject* type = nullptr;
  // Set once its extension has been loaded again from another build.
  mutable std::atomic<bool> is_retired = false;
};

}  // namespace torchwick::runtime
