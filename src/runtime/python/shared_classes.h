// Bound classes between extensions, lean or full, which know them by their C++ names.
//
// pybind11 refuses to bind a type twice. Here a rebuilt module may, and so may the candidates of a
// batch. Two modules that both bind a type therefore keep their objects apart, unless one says
// py::module_local, and objects never pass between classes whose layouts differ.
#pragma once

#include <string_view>

#include "runtime/python/bound_class.h"

namespace torchwick::runtime {

void share_class(const Class& described);

// The latest class that another binary has bound for a borrowed type, or null.
const Class* lender_of(const tw_class& bound);

// The C++ object, if a binary may take it from this instance of another module's class. `own` is
// null for a borrowed type.
void* foreign_object_in(PyObject* instance, const tw_class& bound, const Class* own);

// A list of (mangled name, C++ name, extension), for the types that others may use without binding.
Reference list_shared_types();
// For an extension that is about to be loaded from another build.
void retire_classes(std::string_view extension);
// Keeps a type out of pybind11's registry, while a full build binds it too.
void set_type_hidden(const std::string& mangled_name, bool is_hidden);

}  // namespace torchwick::runtime
