#include "runtime/classes.h"

#include <structmember.h>

#include <map>
#include <mutex>

#include "runtime/errors.h"
#include "runtime/loader.h"

namespace torchwick::runtime {
namespace {

// Never freed: objects and signatures refer to it for as long as the binary is loaded.
struct Class {
  std::string name;
  tw_scope_definition definition;
  bool is_thread_safe;
  PyObject* type = nullptr;
};

struct Instance {
  PyObject base;
  void* object;
  const Class* of;
  PyObject* weak_references;
};

Instance& instance_in(PyObject* object) { return *reinterpret_cast<Instance*>(object); }

// A reference to an object that Python already holds gives that same Python object.
class Holders {
  using Key = std::pair<const void*, const Class*>;

 public:
  static Holders& all() {
    static auto* const holders = new Holders;
    return *holders;
  }

  // Gives what was there, so that it is dropped outside the lock.
  Reference exchange(const Key& key, Reference weak) {
    const std::scoped_lock lock(mutex_);
    auto previous = weak_.extract(key);
    if (weak) {
      weak_.emplace(key, std::move(weak));
    }
    return previous ? std::move(previous.mapped()) : Reference();
  }

  Reference find(const Key& key) {
    std::unique_lock lock(mutex_);
    const auto found = weak_.find(key);
    const Reference weak(found != weak_.end() ? Py_NewRef(found->second.get()) : nullptr);
    lock.unlock();
    Reference holder = weak ? checked(PyObject_CallNoArgs(weak.get())) : Reference();
    return holder.get() != Py_None ? std::move(holder) : Reference();
  }

 private:
  std::mutex mutex_;
  std::map<Key, Reference> weak_;
};

void deallocate(PyObject* self) {
  const Instance& instance = instance_in(self);
  if (instance.weak_references != nullptr) {
    PyObject_ClearWeakRefs(self);
  }
  if (instance.object != nullptr) {
    Holders::all().exchange({instance.object, instance.of}, {});
    const InPlaceOfGil alone(!instance.of->is_thread_safe);
    instance.of->definition.destroy(instance.object);
  }
  PyTypeObject* type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

int refuse_construction(PyObject* self, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyErr_Format(PyExc_TypeError, "%s: No constructor defined!", Py_TYPE(self)->tp_name);
  return -1;
}

Reference make_object_type(const Class& described) {
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(Instance, weak_references), READONLY, nullptr},
      {}};
  PyType_Slot slots[] = {{Py_tp_new, reinterpret_cast<void*>(PyType_GenericNew)},
                         {Py_tp_init, reinterpret_cast<void*>(refuse_construction)},
                         {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                         {Py_tp_members, static_cast<void*>(members)},
                         {Py_tp_doc, const_cast<char*>(described.definition.doc)},
                         {}};
  PyType_Spec spec = {described.name.c_str(), sizeof(Instance), 0,
                      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
  return checked(PyType_FromSpec(&spec));
}

const Class& class_of(const tw_class& bound) {
  if (*bound.slot == nullptr) {
    PyErr_Format(PyExc_TypeError, "%s is used before it is bound", name_of(bound).c_str());
    throw PythonError();
  }
  return *static_cast<const Class*>(*bound.slot);
}

}  // namespace

std::string name_of(const tw_class& bound) {
  return *bound.slot != nullptr ? class_of(bound).name : demangle(bound.mangled_name());
}

Reference make_class(PyObject* parent, const tw_scope_definition& definition, bool is_thread_safe) {
  const bool is_nested = PyType_Check(parent);
  const auto text_of = [&](const char* attribute) {
    return to_string(checked(PyObject_GetAttrString(parent, attribute)).get());
  };
  const std::string module = text_of(is_nested ? "__module__" : "__name__");
  const std::string path = (is_nested ? text_of("__qualname__") + "." : "") + definition.name;
  auto* described = new Class{module + "." + path, definition, is_thread_safe};
  *definition.bound->slot = described;
  Reference type = definition.kind == TW_SCOPE_CLASS
                       ? make_object_type(*described)
                       : call_python("torchwick._enums", "make_enum", "szii", definition.name,
                                     definition.doc, definition.flags & TW_ENUM_CONVERTIBLE,
                                     definition.flags & TW_ENUM_ARITHMETIC);
  described->type = Py_NewRef(type.get());
  set_attribute(type.get(), "__module__", checked(PyUnicode_FromString(module.c_str())).get());
  set_attribute(type.get(), "__qualname__", checked(PyUnicode_FromString(path.c_str())).get());
  set_attribute(parent, definition.name, type.get());
  return type;
}

bool read_bound(const tw_class& bound, PyObject* object, tw_value& out) {
  if (*bound.slot == nullptr ||
      PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(class_of(bound).type)) == 0) {
    return false;
  }
  if (bound.type.tag == TW_ENUM) {
    out.i = PyLong_AsLongLong(checked(PyNumber_Index(object)).get());
    return true;
  }
  out.p = instance_in(object).object;
  return out.p != nullptr;
}

Reference bound_to_python(const tw_value& value) {
  const Class& described = class_of(*value.bound);
  if (value.tag == TW_ENUM) {
    return checked(PyObject_CallFunction(described.type, "L", static_cast<long long>(value.i)));
  }
  tw_value owned = value;
  if (value.tag == TW_OBJECT) {
    if (Reference holder = Holders::all().find({value.p, &described})) {
      return holder;
    }
    if (described.definition.copy == nullptr) {
      throw std::runtime_error("return_value_policy = copy, but type " +
                               demangle(value.bound->mangled_name()) + " is non-copyable!");
    }
    if (tw_error error = described.definition.copy(value.p, const_cast<void**>(&owned.p))) {
      throw_error(error);
    }
  }
  Reference instance =
      checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(described.type), 0));
  give_object(instance.get(), owned);
  return instance;
}

bool is_constructed(PyObject* instance) { return instance_in(instance).object != nullptr; }

void give_object(PyObject* instance, const tw_value& new_object) {
  Instance& holder = instance_in(instance);
  holder.object = const_cast<void*>(new_object.p);
  holder.of = &class_of(*new_object.bound);
  Holders::all().exchange({holder.object, holder.of}, checked(PyWeakref_NewRef(instance, nullptr)));
}

}  // namespace torchwick::runtime
