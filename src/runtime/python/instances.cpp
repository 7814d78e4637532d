#include "runtime/python/instances.h"

#include <vector>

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

Reference make_heap_type(const Class& described, PyObject* metaclass, PyObject* base, size_t size,
                         std::initializer_list<PySlot> slots) {
  std::vector<PySlot> all = slots;
  all.push_back({Py_tp_doc, const_cast<char*>(described.definition.doc)});
  all.emplace_back();
  PyTypeSpec spec = {described.type_name.c_str(), static_cast<int>(size), 0, Py_TPFLAGS_BASETYPE,
                     all.data()};
  Reference type = checked(PyType_FromSpecWithBases(&spec, base));
  // Only from Python 3.12 can a spec be given a metaclass. These add no field to `type`.
  if (type_of(type.get()) != metaclass) {
    type_of(type.get()) = new_reference(metaclass);
  }
  return type;
}

}  // namespace torchwick::runtime
