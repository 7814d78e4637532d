// A class or an enumeration that a lean binary has bound.
#pragma once

#include <torchwick/abi_python.h>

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

struct Class;

// One of the classes that name another as a base.
struct Derived {
  const Class* described;
  void* (*to_base)(void* object);
  const Derived* next;
};

// An instance's C++ object, and what ends its life: nothing if `owner` is null, its class if that
// is the object itself, and otherwise a tw_holder.
struct Held {
  void* object = nullptr;
  void* owner = nullptr;
  const void* shared = nullptr;  // when it is read, the std::shared_ptr<void> that holds it

  tw_holder* holder() const { return owner != object ? static_cast<tw_holder*>(owner) : nullptr; }
};

// Never freed: objects and signatures refer to it for as long as the binary is loaded.
struct Class {
  bool has(uint32_t flag) const { return (definition.flags & flag) != 0; }
  bool is_of(PyObject* object) const { return is_instance(object, type); }
  int32_t layout() const { return definition.bound->type.bytes; }

  // Whether pybind11's own code can make and convert its objects.
  bool suits_pybind() const {
    return has(TW_BOUND_PLAIN) && (rules.hold == nullptr || rules.is_shared != 0);
  }

  void destroy(const Held& held) const {
    const InPlaceOfGil alone(!is_thread_safe);
    const InBinary in_binary(is_thread_safe);
    if (tw_holder* holder = held.holder()) {
      holder->release(holder);
    } else if (held.owner != nullptr) {
      definition.kind == TW_SCOPE_ENUM ? ::operator delete(held.object)
                                       : definition.destroy(held.object);
    }
  }

  std::string name;       // with its module and the classes around it
  std::string type_name;  // with its module only
  std::string extension;  // the outermost module's name, while that was being filled
  const void* extension_scope;
  tw_scope_definition definition;
  tw_class_rules rules;  // its bases are not kept
  bool is_thread_safe;
  NamedType cpp_type;
  PyObject* type = nullptr;
  mutable std::atomic<const Derived*> derived = nullptr;
  // Set once its extension has been loaded again from another build.
  mutable std::atomic<bool> is_retired = false;
};

}  // namespace torchwick::runtime
