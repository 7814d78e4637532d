#include "runtime/python/instances.h"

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

Reference make_heap_type(const Class& described, PyObject* metaclass, PyObject* base,
                         void* deallocate) {
  PySlot slots[] = {
      {Py_tp_dealloc, deallocate}, {Py_tp_doc, const_cast<char*>(described.definition.doc)}, {}};
  PyTypeSpec spec = {described.type_name.c_str(), 0, 0, Py_TPFLAGS_BASETYPE, slots};
  Reference type = checked(PyType_FromSpecWithBases(&spec, base));
  // Only from Python 3.12 can a spec be given a metaclass. These add no field to `type`.
  if (type_of(type.get()) != metaclass) {
    type_of(type.get()) = new_reference(metaclass);
  }
  return type;
}

}  // namespace torchwick::runtime
