// What a binary defines its functions, classes and attributes in.
#pragma once

#include <torchwick/abi.h>

#include "runtime/python/bound_class.h"

// A module, a class or an enumeration of a binary. It is kept until the process ends.
struct tw_scope_object {
  torchwick::runtime::PyObject* object;  // null for functions that are made as values
  const tw_module* module;
  const tw_scope_object* parent;
  const torchwick::runtime::Class* described = nullptr;  // null for a module
  tw_scope_object* earlier = nullptr;

  bool is_thread_safe() const { return (module->flags & TW_MODULE_GIL_NOT_USED) != 0; }
};

namespace torchwick::runtime {

tw_scope keep_scope(const tw_scope_object& scope);

// The latest scope of any binary. The others follow from it.
tw_scope latest_scope();

// A module that the binary did not make becomes one of its scopes.
tw_scope scope_of(PyObject* object, const tw_binary& binary);

template <class Test>
const Class* latest_class(const Test& test) {
  for (tw_scope scope = latest_scope(); scope != nullptr; scope = scope->earlier) {
    if (scope->described != nullptr && test(*scope->described)) {
      return scope->described;
    }
  }
  return nullptr;
}

}  // namespace torchwick::runtime
