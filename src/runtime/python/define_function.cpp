#include "runtime/python/define_function.h"

#include <memory>
#include <stdexcept>
#include <string_view>

#include "runtime/python/dispatch.h"
#include "runtime/python/function.h"
#include "runtime/python/signatures.h"

namespace torchwick::runtime {
namespace {

void* const kDispatch = reinterpret_cast<void*>(dispatch);

PyObject* reduce_record(PyObject* self, PyObject* /*unused*/) {
  PyObject* scope = function_in(self)->scope->object;
  if (scope == nullptr) {
    return PyErr_Format(*PyExc_TypeError, "cannot pickle a function that belongs to no module");
  }
  const Reference importlib(PyImport_ImportModule("importlib"));
  return importlib ? Py_BuildValue("N(N)", PyObject_GetAttrString(importlib.get(), "import_module"),
                                   PyModule_GetNameObject(scope))
                   : nullptr;
}

void deallocate_record(PyObject* self) {
  const std::unique_ptr<Function> function(function_in(self));
  if (function->release != nullptr && !function->overloads.empty()) {
    const InBinary in_binary(function->scope->is_thread_safe());
    function->release(function->overloads[0].definition.closure);
  }
  PyObject* type = type_of(self);
  slot_of<void(void*)>(type, Py_tp_free)(self);
  Py_DecRef(type);
}

Reference make_record(std::unique_ptr<Function> function) {
  static PyMethodDef methods[] = {
      {"__reduce__", reinterpret_cast<void*>(reduce_record), METH_NOARGS, nullptr}, {}};
  static PySlot slots[] = {{Py_tp_methods, static_cast<void*>(methods)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(deallocate_record)},
                           {}};
  static PyTypeSpec spec = {"torchwick.function_record",
                            static_cast<int>(object_header_size + sizeof(void*)), 0,
                            Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  static PyObject* const type = checked(PyType_FromSpecWithBases(&spec, nullptr)).release();
  Reference record = checked(PyType_GenericAlloc(type, 0));
  function_in(record.get()) = function.release();
  return record;
}

// What the scope itself holds under this name. A method or a static one is given as its function.
Reference own_attribute(PyObject* scope, const char* name) {
  const Reference names = attribute(scope, "__dict__");
  if (PyMapping_HasKeyString(names.get(), name) == 0) {
    return {};
  }
  Reference found = attribute(scope, name);
  return std::string_view(type_name(type_of(found.get()))) == "instancemethod"
             ? attribute(found.get(), "__func__")
             : std::move(found);
}

// The callable as a class must hold it.
Reference as_member(PyObject* type, const tw_function& definition, PyObject* callable,
                    const Reference& existing) {
  if ((definition.flags & TW_FUNCTION_GETTER) != 0) {
    return call_object(PyProperty_Type, "OOOs", callable, Py_None, Py_None,
                       definition.doc != nullptr ? definition.doc : "");
  }
  if ((definition.flags & TW_FUNCTION_SETTER) != 0) {
    return call_method(existing.get(), "setter", "O", callable);
  }
  if (std::string_view(definition.name) == "__eq__" && !own_attribute(type, "__hash__")) {
    set_attribute(type, "__hash__", Py_None);
  }
  return checked((definition.flags & TW_FUNCTION_STATIC) != 0 ? PyStaticMethod_New(callable)
                                                              : PyInstanceMethod_New(callable));
}

Reference make_callable(const tw_scope_object& scope, const char* name,
                        const tw_function& definition, const tw_call_rules& rules) {
  const Reference record = make_record(
      std::make_unique<Function>(Function{name,
                                          "",
                                          {},
                                          &scope,
                                          (definition.flags & TW_FUNCTION_CONSTRUCTOR) != 0,
                                          rules.is_operator != 0,
                                          scope.object == nullptr ? rules.release : nullptr,
                                          {}}));
  Function& function = *function_in(record.get());
  function.method = {function.name.c_str(), kDispatch, METH_FASTCALL | METH_KEYWORDS, nullptr};
  const Reference module_name =
      scope.object == nullptr
          ? Reference()
          : attribute(scope.object, scope.described != nullptr ? "__module__" : "__name__");
  return checked(PyCFunction_NewEx(&function.method, record.get(), module_name.get()));
}

Reference find_or_add(const tw_scope_object& scope, const tw_function& definition,
                      const tw_call_rules& rules) {
  const char* name = definition.name;
  Reference existing = own_attribute(scope.object, name);
  const bool is_accessor = (definition.flags & (TW_FUNCTION_GETTER | TW_FUNCTION_SETTER)) != 0;
  if (existing && !is_accessor) {
    if (is_instance(existing.get(), PyCFunction_Type) &&
        PyCFunction_GetFunction(existing.get()) == kDispatch) {
      return existing;
    }
    if (existing.get() != Py_None && name[0] != '_') {
      throw std::runtime_error("Cannot overload existing non-function object \"" +
                               std::string(name) + "\" with a function of the same name");
    }
  }
  Reference callable = make_callable(scope, is_accessor ? "" : name, definition, rules);
  set_attribute(scope.object, name,
                scope.described != nullptr
                    ? as_member(scope.object, definition, callable.get(), existing).get()
                    : callable.get());
  return callable;
}

}  // namespace

Reference define_function(const tw_scope_object& scope, const tw_function& definition,
                          const tw_call_rules& rules) {
  Overload overload = make_overload(scope, definition, rules);
  Reference callable = scope.object != nullptr
                           ? find_or_add(scope, definition, rules)
                           : make_callable(scope, definition.name, definition, rules);
  Function& function = *function_in(PyCFunction_GetSelf(callable.get()));
  if (!function.overloads.empty() &&
      ((function.overloads[0].definition.flags ^ definition.flags) & TW_FUNCTION_STATIC) != 0) {
    throw std::runtime_error(
        "overloading a method with both static and instance methods is not supported; error while "
        "attempting to bind " +
        std::string((definition.flags & TW_FUNCTION_STATIC) != 0 ? "static" : "instance") +
        " method " + scope.described->definition.name + "." + function.name + overload.signature);
  }
  function.overloads.push_back(std::move(overload));
  function.doc = docstring(function);
  function.method.doc = function.doc.c_str();
  return scope.object == nullptr ? std::move(callable) : Reference();
}

}  // namespace torchwick::runtime
