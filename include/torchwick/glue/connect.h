// How a lean binary finds the runtime, however it was opened. CPython's functions are looked up by
// name so that the binary imports none of them.
#pragma once

#include <torchwick/abi.h>
#include <torchwick/glue/find_symbol.h>
#include <torchwick/glue/record.h>

#ifdef TORCHWICK_CUDART_FUNCTIONS
#include <torchwick/glue/cudart.h>
#define TORCHWICK_GPU_HOOKS &torchwick_gpu_calls, gpu_failure
#else
#define TORCHWICK_GPU_HOOKS nullptr, nullptr
#endif

template <class Function>
static Function* python_function(const char* name) {
  return reinterpret_cast<Function*>(find_symbol(name));
}

#pragma GCC visibility push(hidden)
extern "C" {

const tw_table* torchwick_table = nullptr;
extern const tw_binary torchwick_binary;
const tw_binary torchwick_binary = {TORCHWICK_TABLE_VERSION, torchwick_note.text,
                                    TORCHWICK_GPU_HOOKS};

// On failure, the Python exception is left set if `keep_error`, and printed otherwise.
const tw_table* torchwick_connect(int keep_error) {
  auto* is_running = python_function<int()>("Py_IsInitialized");
  if (is_running == nullptr || is_running() == 0) {
    return nullptr;
  }
  const int state = python_function<int()>("PyGILState_Ensure")();
  const tw_table* table = nullptr;
  void* runtime =
      python_function<void*(const char*)>("PyImport_ImportModule")(TORCHWICK_RUNTIME_MODULE);
  if (runtime != nullptr) {
    void* connect =
        python_function<void*(const char*, int)>("PyCapsule_Import")(TORCHWICK_CONNECT_CAPSULE, 0);
    table = connect != nullptr ? reinterpret_cast<tw_connect>(connect)(&torchwick_binary) : nullptr;
    python_function<void(void*)>("Py_DecRef")(runtime);
  }
  if (table != nullptr) {
    __atomic_store_n(&torchwick_table, table, __ATOMIC_RELEASE);
  } else if (keep_error == 0) {
    python_function<void()>("PyErr_Print")();
  }
  python_function<void(int)>("PyGILState_Release")(state);
  return table;
}
}
#pragma GCC visibility pop

#ifdef TORCHWICK_SHIM_FUNCTIONS
#include <torchwick/glue/shim.h>
#endif
