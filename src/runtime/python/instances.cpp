#include "runtime/python/instances.h"

#include "runtime/table/errors.h"

namespace torchwick::runtime {

Instances& instances() {
  // Not a guarded static: choosing runs Python, which may let another thread come here.
  static std::atomic<Instances*> chosen = nullptr;
  if (chosen == nullptr) {
    std::unique_ptr<Instances> made = pybind_instances();
    Instances* none = nullptr;
    chosen.compare_exchange_strong(none, (made ? std::move(made) : own_instances()).release());
  }
  return *chosen;
}

Held hold(const Class& described, void* object, bool is_owned) {
  if (described.rules.hold == nullptr) {
    return {object, is_owned ? object : nullptr};
  }
  tw_holder* holder = nullptr;
  throw_if(described.rules.hold(object, is_owned ? 1 : 0, &holder));
  return {object, holder};
}

Held held_as(PyObject* instance, const Class& wanted) {
  Held held = instances().object_in(instance, wanted);
  for (const Derived* each = wanted.derived; held.object == nullptr && each != nullptr;
       each = each->next) {
    held = each->described->is_of(instance) ? held_as(instance, *each->described) : Held();
    if (held.object != nullptr) {
      held = {each->to_base(held.object), held.holder(), held.shared};
    }
  }
  return held;
}

Reference make_heap_type(const Class& described, PyObject* metaclass, PyObject* bases,
                         void* deallocate) {
  // The __init__ that refuses, so that a base's constructor is not inherited.
  PySlot slots[] = {{Py_tp_init, PyType_GetSlot(instances().base(), Py_tp_init)},
                    {Py_tp_dealloc, deallocate},
                    {Py_tp_doc, const_cast<char*>(described.definition.doc)},
                    {}};
  PyTypeSpec spec = {described.type_name.c_str(), 0, 0,
                     described.rules.is_final != 0 ? 0 : Py_TPFLAGS_BASETYPE, slots};
  Reference type = checked(PyType_FromSpecWithBases(&spec, bases));
  // Only from Python 3.12 can a spec be given a metaclass. These add no field to `type`.
  if (type_of(type.get()) != metaclass) {
    type_of(type.get()) = new_reference(metaclass);
  }
  return type;
}

}  // namespace torchwick::runtime
