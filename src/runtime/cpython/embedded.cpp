#include "runtime/cpython/embedded.h"

#include <algorithm>
#include <atomic>

namespace torchwick::runtime {
namespace {

EmbeddedModule& embedded_module(std::string_view name) {
  return *std::ranges::find(embedded_modules(), name, &EmbeddedModule::name);
}

Reference run_module(const EmbeddedModule& source) {
  constexpr int kFileInput = 257;
  const std::string name = "torchwick.runtime." + std::string(source.name);
  Reference module = checked(PyModule_New(name.c_str()));
  set_attribute(module.get(), "__builtins__", checked(PyImport_ImportModule("builtins")).get());
  const Reference code =
      checked(Py_CompileString(source.text, ("<" + name + ">").c_str(), kFileInput));
  PyObject* names = PyModule_GetDict(module.get());
  checked(PyEval_EvalCode(code.get(), names, names));
  return module;
}

}  // namespace

bool is_embedded_loaded(std::string_view module) {
  return std::atomic_ref(embedded_module(module).loaded).load() != nullptr;
}

Reference embedded(std::string_view name) {
  const size_t dot = name.find('.');
  EmbeddedModule& source = embedded_module(name.substr(0, dot));
  // No lock, since running a module lets other threads run. The first to finish is kept.
  const std::atomic_ref loaded(source.loaded);
  if (loaded.load() == nullptr) {
    PyObject* none = nullptr;
    loaded.compare_exchange_strong(none, run_module(source).release());
    call_embedded("route.hide_module_from_dynamo", "O", loaded.load());
  }
  return attribute(loaded.load(), std::string(name.substr(dot + 1)).c_str());
}

}  // namespace torchwick::runtime
