#include "runtime/python/classes.h"

#include "runtime/loader/loader.h"
#include "runtime/python/enumerators.h"
#include "runtime/python/instances.h"
#include "runtime/python/shared_classes.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

const Class* own_class(const tw_class& bound) { return static_cast<const Class*>(*bound.slot); }

bool is_borrowed(const tw_class& bound) { return bound.type.optional == TW_BORROWED; }

const Class* find_class(const tw_class& bound) {
  return own_class(bound) == nullptr && is_borrowed(bound) ? lender_of(bound) : own_class(bound);
}

std::string text_attribute(PyObject* owner, const char* name) {
  return to_string(attribute(owner, name).get());
}

void check_is_new(const tw_scope_object& parent, const tw_scope_object& outermost,
                  const tw_scope_definition& definition) {
  const std::string type = std::string("type \"") + definition.name + "\"";
  if (PyMapping_HasKeyString(attribute(parent.object, "__dict__").get(), definition.name) != 0) {
    throw std::runtime_error("generic_type: cannot initialize " + type +
                             ": an object with that name is already defined");
  }
  const Class* earlier = own_class(*definition.bound);
  if (earlier != nullptr && earlier->extension_scope == &outermost &&
      earlier->has(TW_BOUND_LOCAL) == ((definition.flags & TW_BOUND_LOCAL) != 0)) {
    throw std::runtime_error("generic_type: " + type + " is already registered!");
  }
}

}  // namespace

std::string name_of(const tw_class& bound) {
  const Class* described = find_class(bound);
  return described != nullptr ? described->name : demangle(bound.mangled_name());
}

const Class& make_class(const tw_scope_object& parent, const tw_scope_definition& definition) {
  const tw_scope_object* outermost = &parent;
  while (outermost->parent != nullptr) {
    outermost = outermost->parent;
  }
  check_is_new(parent, *outermost, definition);
  const bool is_nested = is_instance(parent.object, PyType_Type);
  const std::string module = text_attribute(parent.object, is_nested ? "__module__" : "__name__");
  const std::string path =
      (is_nested ? text_attribute(parent.object, "__qualname__") + "." : "") + definition.name;
  auto* described = new Class{module + "." + path,
                              module + "." + definition.name,
                              text_attribute(outermost->object, "__name__"),
                              outermost,
                              definition,
                              parent.is_thread_safe(),
                              NamedType(definition.bound->mangled_name())};
  PyObject* type = instances().make_type(*described).release();
  described->type = type;
  *definition.bound->slot = described;
  set_attribute(type, "__qualname__", to_text(path.c_str()).get());
  set_attribute(parent.object, definition.name, type);
  share_class(*described);
  return *described;
}

bool read_bound(const tw_class& bound, PyObject* object, tw_value& out) {
  const Class* own = own_class(bound);
  const void* held =
      own != nullptr && own->is_of(object) ? instances().object_in(object, *own) : nullptr;
  if (held == nullptr && (own != nullptr || is_borrowed(bound))) {
    held = foreign_object_in(object, bound, own);
  }
  out.p = held;
  if (held != nullptr && bound.type.tag == TW_ENUM) {
    out.i = load_enumerator(bound, held);
  }
  return held != nullptr;
}

Reference bound_to_python(const tw_value& value) {
  const Class* described = find_class(*value.bound);
  if (described == nullptr) {
    PyErr_Format(*PyExc_TypeError, "Unregistered type : %s", name_of(*value.bound).c_str());
    throw PythonError();
  }
  void* object =
      value.tag == TW_ENUM ? new_enumerator(*value.bound, value.i) : const_cast<void*>(value.p);
  if (value.tag == TW_OBJECT) {
    if (Reference holder = instances().holder_of(value.p, *described)) {
      return holder;
    }
    if (described->definition.copy == nullptr) {
      throw std::runtime_error("return_value_policy = copy, but type " +
                               demangle(value.bound->mangled_name()) + " is non-copyable!");
    }
    if (tw_error error = described->definition.copy(value.p, &object)) {
      throw_error(error);
    }
  }
  // As in pybind11, a __new__ that Python has put on the class is not called.
  auto* allocate = slot_of<PyObject*(PyObject*, PyObject*, PyObject*)>(
      slot_of<PyObject>(described->type, Py_tp_base), Py_tp_new);
  Reference instance = checked(allocate(described->type, checked(PyTuple_New(0)).get(), nullptr));
  instances().give_object(instance.get(), *described, object);
  return instance;
}

}  // namespace torchwick::runtime
