#include "runtime/python/keep_alive.h"

#include "runtime/cpython/embedded.h"
#include "runtime/python/scope.h"

namespace torchwick::runtime {

void keep_alive(PyObject* keeper, PyObject* kept) {
  if (keeper == nullptr || kept == nullptr) {
    throw std::runtime_error("Could not activate keep_alive!");
  }
  if (keeper == Py_None || kept == Py_None) {
    return;
  }
  // A weak reference could end before the C++ object's destructor, which may use what it keeps.
  const bool is_bound = latest_class([&](const Class& each) { return each.is_of(keeper); });
  call_embedded(is_bound ? "lifetimes.keep_until_dropped" : "lifetimes.keep_while_alive", "OO",
                keeper, kept);
}

void drop_kept_by(PyObject* instance) {
  if (is_embedded_loaded("lifetimes")) {
    const ExceptionAside pending;
    static PyObject* const kept = embedded("lifetimes.by_address").release();
    if (PyDict_Size(kept) != 0) {
      const Reference key(PyLong_FromUnsignedLongLong(reinterpret_cast<uintptr_t>(instance)));
      PyDict_DelItem(kept, key.get());
      PyErr_Clear();
    }
  }
}

}  // namespace torchwick::runtime
