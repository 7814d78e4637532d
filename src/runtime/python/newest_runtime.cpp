#include "runtime/python/newest_runtime.h"

#include <tuple>

#include "runtime/cpython/objects.h"
#include "runtime/loader/loader.h"

namespace torchwick::runtime {
namespace {

// It is opened as a file, since importing torchwick would import the builder.
const tw_runtime* installed_runtime() try {
  const Reference util = checked(PyImport_ImportModule("importlib.util"));
  const Reference spec = call_method(util.get(), "find_spec", "s", "torchwick");
  if (spec.get() == Py_None) {
    return nullptr;
  }
  const Reference folders =
      checked(PySequence_Tuple(attribute(spec.get(), "submodule_search_locations").get()));
  for (Py_ssize_t i = 0; i < PyTuple_Size(folders.get()); ++i) {
    const Reference bytes = checked(PyUnicode_EncodeFSDefault(PyTuple_GetItem(folders.get(), i)));
    const char* folder = "";
    PyBytes_AsStringAndSize(bytes.get(), &folder, nullptr);
    if (void* found = find_in_file((folder + std::string("/_runtime") + kModuleEnding).c_str(),
                                   TORCHWICK_RUNTIME_SYMBOL)) {
      return static_cast<const tw_runtime*>(found);
    }
  }
  return nullptr;
} catch (const PythonError&) {
  return nullptr;  // something else has that name
}

}  // namespace

const tw_runtime& newest_runtime(const tw_runtime& own) {
  PyObject* state = PyInterpreterState_GetDict(PyInterpreterState_Get());
  PyObject* capsule = PyDict_GetItemString(state, TORCHWICK_RUNTIME_SYMBOL);
  const auto* in_use = static_cast<const tw_runtime*>(
      capsule != nullptr ? PyCapsule_GetPointer(capsule, nullptr) : nullptr);
  const auto age = [](const tw_runtime* runtime) {
    return std::tuple(runtime->release[0], runtime->release[1], runtime->release[2],
                      runtime->table_version);
  };
  const tw_runtime* newest = &own;
  // The first to get here has already looked for an installed one.
  if (const tw_runtime* other = in_use != nullptr ? in_use : installed_runtime();
      other != nullptr && age(other) >= age(newest)) {
    newest = other;
  }
  if (newest != in_use &&
      PyDict_SetItemString(state, TORCHWICK_RUNTIME_SYMBOL,
                           checked(PyCapsule_New(newest, nullptr, nullptr)).get()) != 0) {
    throw PythonError();
  }
  return *newest;
}

}  // namespace torchwick::runtime
