// pybind11/pybind11.h: PYBIND11_MODULE, and as much of the rest as the source names.
#pragma once

#include <math.h>
#include <torchwick_lean/base.h>

#ifdef TORCHWICK_USES_OBJECTS
#include <torchwick_lean/py_function.h>
#else
#include <torchwick_lean/plain_module.h>
#endif
#ifdef TORCHWICK_USES_CPYTHON
#include <torchwick_lean/python_module.h>
#endif
#ifdef TORCHWICK_USES_CLASSES
#include <torchwick_lean/classes.h>
#endif
#ifdef TORCHWICK_USES_HOLDERS
#include <torchwick_lean/py_holders.h>
#endif
#ifdef TORCHWICK_USES_BUFFERS
#include <torchwick_lean/py_buffer.h>
#endif
#ifdef TORCHWICK_USES_NUMPY
#include <torchwick_lean/py_numpy.h>
#endif
#ifdef TORCHWICK_USES_CALLBACKS
#include <torchwick_lean/py_functional.h>
#endif
#ifdef TORCHWICK_USES_BOUND_OPERATORS
#include <torchwick_lean/py_operators.h>
#endif

namespace pybind11 {
inline namespace torchwick_v1 {
using module = module_;
}  // namespace torchwick_v1
}  // namespace pybind11

namespace torchwick::lean {

constexpr uint32_t module_flags() { return 0; }
constexpr uint32_t module_flags(pybind11::mod_gil_not_used) { return TW_MODULE_GIL_NOT_USED; }

template <void (*Body)(pybind11::module_&)>
tw_error fill_module(tw_scope scope) noexcept {
  try {
    pybind11::module_ handle(scope);
    Body(handle);
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

}  // namespace torchwick::lean

// The entry point is CPython's own, so `import` opens a lean binary like any other.
#define PYBIND11_MODULE(name, variable, ...)                                                  \
  static void C10_CONCATENATE(torchwick_fill_, name)(::pybind11::module_&);                   \
  extern "C" C10_EXPORT void* C10_CONCATENATE(PyInit_, name)() {                              \
    static const tw_module definition = {                                                     \
        C10_STRINGIZE(name), ::torchwick::lean::module_flags(__VA_ARGS__), &torchwick_binary, \
        ::torchwick::lean::fill_module<C10_CONCATENATE(torchwick_fill_, name)>};              \
    const tw_table* table = torchwick_connect(1);                                             \
    return table != nullptr ? table->python_module(&definition) : nullptr;                    \
  }                                                                                           \
  void C10_CONCATENATE(torchwick_fill_, name)([[maybe_unused]] ::pybind11::module_ & variable)
