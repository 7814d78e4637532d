// The C++ objects of bound classes, going to Python and coming from it.
#pragma once

#include <torchwick/abi_python.h>

#include "runtime/python/instances.h"

namespace torchwick::runtime {

// Who owns what a result refers to.
struct Policy {
  int32_t kind = TW_POLICY_AUTOMATIC;
  PyObject* parent = nullptr;  // what TW_POLICY_REFERENCE_INTERNAL keeps alive
};

// False if the object is not of that type, or has not been constructed.
bool read_bound(const tw_class& bound, PyObject* object, tw_value& out);

// Null, with an exception set, if the type has not been bound.
Reference bound_to_python(const tw_value& value, Policy policy);

// Gives a constructor's result to the instance that it was called on.
void construct(PyObject* instance, const Class& described, const tw_value& value);

}  // namespace torchwick::runtime
