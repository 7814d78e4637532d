#include "runtime/cpython/module_definition.h"

#include <cstdlib>
#include <cstring>

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {
namespace {

struct DefinitionBody {
  void* init;
  Py_ssize_t index;
  PyObject* copy;
  const char* name;
  const char* doc;
  Py_ssize_t state_size;
  PyMethodDef* methods;
  PySlot* slots;
  void* for_collection[3];
  // The rest is torchwick's.
  PySlot own_slots[3];
  const void* context;
};

constexpr int kExecSlot = 2;
constexpr int kGilSlot = 4;
constexpr uintptr_t kGilNotUsed = 1;

constexpr int kApiVersion = 1013;

// Never freed. Null, with an exception set, if it cannot be made.
PyObject* allocate_definition(const char* name, PyMethodDef* methods) {
  const Reference builtins(PyImport_ImportModule("builtins"));
  if (!builtins) {
    return nullptr;
  }
  auto* memory =
      static_cast<PyObject*>(std::calloc(1, object_header_size + sizeof(DefinitionBody)));
  if (memory == nullptr) {
    return PyErr_NoMemory();
  }
  // The interpreter's own definitions have the header that it expects of a static one.
  std::memcpy(static_cast<void*>(memory), PyModule_GetDef(builtins.get()), object_header_size);
  body_of<DefinitionBody>(memory).name = name;
  body_of<DefinitionBody>(memory).methods = methods;
  return memory;
}

}  // namespace

PyObject* create_module(const char* name, const char* doc, Py_ssize_t state_size,
                        PyMethodDef* methods) {
  PyObject* memory = allocate_definition(name, methods);
  if (memory == nullptr) {
    return nullptr;
  }
  body_of<DefinitionBody>(memory).doc = doc;
  body_of<DefinitionBody>(memory).state_size = state_size;
  return PyModule_Create2(memory, kApiVersion);
}

PyObject* new_module_definition(const char* name, PyMethodDef* methods, int (*fill)(PyObject*),
                                const void* context) {
  PyObject* memory = allocate_definition(name, methods);
  if (memory == nullptr) {
    return nullptr;
  }
  auto& body = body_of<DefinitionBody>(memory);
  body.slots = body.own_slots;
  body.context = context;
  body.own_slots[0] = {kExecSlot, reinterpret_cast<void*>(fill)};
  if (is_free_threaded()) {
    body.own_slots[1] = {kGilSlot, reinterpret_cast<void*>(kGilNotUsed)};
  }
  return PyModuleDef_Init(memory);
}

const void* module_context(PyObject* module) {
  return body_of<DefinitionBody>(static_cast<PyObject*>(PyModule_GetDef(module))).context;
}

}  // namespace torchwick::runtime
