// What a binary defines its functions, classes and attributes in.
#pragma once

#include <torchwick/abi.h>

#include "runtime/python/bound_class.h"

// A module, a class or an enumeration of a binary. It is kept until the process ends.
struct tw_scope_object {
  torchwick::runtime::PyObject* object;
  const tw_module* module;
  const tw_scope_object* parent;
  const torchwick::runtime::Class* described = nullptr;  // null for a module

  bool is_thread_safe() const { return (module->flags & TW_MODULE_GIL_NOT_USED) != 0; }
};
