#include "runtime/lean_module.h"

#include <array>

#include "runtime/conversions.h"
#include "runtime/errors.h"
#include "runtime/function.h"
#include "runtime/python.h"

struct tw_scope_object {
  PyObject* module;
  const tw_binary* binary;
};

namespace torchwick::runtime {
namespace {

// CPython needs a definition for as long as its module may live, so these are never freed.
struct Definition {
  PyModuleDef python;
  std::array<PyModuleDef_Slot, 3> slots;
  const tw_module* source;
};

// As in pybind11, an exception from the module's body becomes an ImportError.
int fill(PyObject* module) {
  const tw_module& source = *reinterpret_cast<Definition*>(PyModule_GetDef(module))->source;
  tw_scope_object scope = {module, source.binary};
  tw_error error = source.fill(&scope);
  if (error == nullptr) {
    return 0;
  }
  raise(error, false);
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  const Reference owned[] = {Reference(type), Reference(value), Reference(traceback)};
  PyErr_Format(PyExc_ImportError, "%S", owned[1].get());
  return -1;
}

void* python_module(const tw_module* source) {
  auto* definition = new (std::nothrow) Definition{{PyModuleDef_HEAD_INIT, source->name, nullptr, 0,
                                                    nullptr, nullptr, nullptr, nullptr, nullptr},
                                                   {{{Py_mod_exec, reinterpret_cast<void*>(fill)}}},
                                                   source};
  if (definition == nullptr) {
    return PyErr_NoMemory();
  }
#ifdef Py_GIL_DISABLED
  if ((source->flags & TW_MODULE_GIL_NOT_USED) != 0) {
    definition->slots[1] = {Py_mod_gil, Py_MOD_GIL_NOT_USED};
  }
#endif
  definition->python.m_slots = definition->slots.data();
  return PyModuleDef_Init(&definition->python);
}

}  // namespace

void add_module_entries(tw_table& table) {
  table.python_module = python_module;
  table.module_define = [](tw_scope scope, const tw_function* function) {
    return guarded([&] { define_function(scope->module, *scope->binary, *function); });
  };
  table.module_set = [](tw_scope scope, const char* name, const tw_value* value) {
    return guarded([&] {
      if (PyObject_SetAttrString(scope->module, name, to_python(*value).get()) != 0) {
        throw PythonError();
      }
    });
  };
  table.result_add = [](tw_result result, const tw_value* value) {
    return guarded([&] { result->add(*value); });
  };
}

}  // namespace torchwick::runtime
