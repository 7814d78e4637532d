#include "runtime/python/callbacks.h"

#include "runtime/libtorch/python_errors.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/python_values.h"
#include "runtime/python/raise.h"
#include "runtime/table/value_tree.h"

namespace torchwick::runtime {
namespace {

struct Callback : tw_callback {
  CallbackUse use;
};

Callback* callback_in(PyObject* capsule) {
  return static_cast<Callback*>(PyCapsule_GetPointer(capsule, nullptr));
}

void destroy_callback(PyObject* capsule) {
  const Callback* callback = callback_in(capsule);
  if (callback->release != nullptr) {
    callback->release(callback->function.closure);
  }
  delete callback;
}

// Releases the error.
void raise_for(const Callback& callback, tw_error error) {
  const bool is_foreign = error->kind == TW_FOREIGN_ERROR;
  const bool is_kernel = callback.use == CallbackUse::kKernel;
  if (is_foreign && is_kernel && error->has_message) {
    // Releases differ in what they make of a standard exception from a kernel, so torch is asked.
    try {
      throw_error(error);
    } catch (...) {
      throw_through_operator(std::current_exception());
    }
  } else if (is_foreign && !is_kernel && callback.retain == nullptr) {
    // The binary throws a forward pass's exception again, so it must not be used up here. That of
    // pybind11 can be raised only once, and torch's python_error relies on staying set.
    if (PyErr_Occurred() != nullptr) {
      error->exception = std::make_exception_ptr(PythonError());
    }
    release_error(error);
    PyErr_SetString(*PyExc_RuntimeError, "the forward pass failed");
  } else {
    raise(error, true);
  }
}

Reference run_callback(const Callback& callback, PyObject* arguments) {
  ValueStore store;
  const tw_value given = value_from_python(*callback.function.arguments, arguments, store);
  ValueTree result(store);
  PyThreadState* thread = callback.use != CallbackUse::kWithGil ? PyEval_SaveThread() : nullptr;
  tw_error error = run_function(*callback.binary, callback.function,
                                static_cast<const tw_value*>(given.p), &result);
  if (thread != nullptr) {
    PyEval_RestoreThread(thread);
  }
  if (error != nullptr) {
    raise_for(callback, error);
    return {};
  }
  return routed_object(result.root());
}

PyObject* call_from_python(PyObject* capsule, PyObject* arguments) {
  Reference result;
  if (tw_error error = guarded([&] { result = run_callback(*callback_in(capsule), arguments); })) {
    raise(error, true);
  }
  return result.release();
}

}  // namespace

Reference python_callback(const tw_callback& callback, CallbackUse use) {
  static PyMethodDef method = {"callback", reinterpret_cast<void*>(call_from_python), METH_VARARGS,
                               nullptr};
  if (callback.retain != nullptr) {
    callback.retain(callback.function.closure);
  }
  const Reference capsule = checked(PyCapsule_New(new Callback{callback, use}, nullptr,
                                                  reinterpret_cast<void*>(destroy_callback)));
  return checked(PyCFunction_NewEx(&method, capsule.get(), nullptr));
}

}  // namespace torchwick::runtime
