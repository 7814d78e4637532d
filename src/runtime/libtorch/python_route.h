// The route that lasts: torch's Python API, through the modules in runtime/embedded.
#pragma once

#include <initializer_list>
#include <span>
#include <type_traits>

#include "runtime/cpython/gil.h"
#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exports.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {

// Calls "module.function", from any thread, and holds the GIL and the result while it lives. As in
// C++, no __torch_function__ and no default device takes part. Dtypes, layouts and memory formats
// are passed as numbers, and the undefined tensor as None.
class PythonCall {
 public:
  PythonCall(Need need, const char* function, std::span<const tw_value> arguments);
  PythonCall(const char* function, std::span<const tw_value> arguments)
      : PythonCall(kInPlaceOfExport, function, arguments) {}
  PythonCall(const char* function, std::initializer_list<tw_value> arguments = {})
      : PythonCall(function, std::span(arguments.begin(), arguments.size())) {}

  PyObject* result() const { return result_.get(); }
  PyObject* item(Py_ssize_t position) const { return PyTuple_GetItem(result(), position); }

 private:
  AttachedMidCall attached_;
  Reference result_;
};

// A value as a PythonCall passes it.
Reference routed_object(const tw_value& value);

// These read a result. An integer wraps, and the caller owns a tensor.
int64_t integer_of(PyObject* number);
tw_value number_of(PyObject* number);
tw_tensor owned_tensor(PyObject* tensor);

// Stand for the objects of torch's methods.
struct TensorImpl;
struct Context;

inline tw_value routed(const RawTensor& tensor) {
  return tensor_value(libtorch->handle(tensor.impl));
}
inline tw_value routed(TensorImpl* tensor) { return routed(RawTensor{tensor}); }
inline tw_value routed(Context* /*unused*/) { return {}; }
template <std::integral T>
tw_value routed(T number) {
  return {std::is_same_v<T, bool> ? TW_BOOL : TW_INT, {static_cast<int64_t>(number)}, {0}};
}

template <class Function>
class Routed;

// An export, with a Python function of the same parameters for a torch that lacks it. A result of
// Returned is a tensor.
template <class Result, class... Parameters>
class Routed<Result(Parameters...)> : public Export<Result(Parameters...)> {
 public:
  Routed(const char* name, const char* in_python, Expected expected = Expected::kAlways,
         const char* older_name = nullptr) noexcept
      : Export<Result(Parameters...)>(name, expected, older_name), in_python_(in_python) {}

  Result operator()(Parameters... arguments) const {
    return *this ? Export<Result(Parameters...)>::operator()(arguments...)
                 : through_python(arguments...);
  }

  [[gnu::cold]] Result through_python(Parameters... arguments) const {
    this->check_gpu_support();
    const PythonCall call(in_python_, std::initializer_list<tw_value>{routed(arguments)...});
    if constexpr (std::is_same_v<Result, Returned>) {
      return {{reinterpret_cast<uintptr_t>(libtorch->raw(owned_tensor(call.result())).impl)}};
    } else if constexpr (std::is_pointer_v<Result>) {
      return reinterpret_cast<Result>(integer_of(call.result()));
    } else if constexpr (!std::is_void_v<Result>) {
      return static_cast<Result>(integer_of(call.result()));
    }
  }

 private:
  const char* in_python_;
};

}  // namespace torchwick::runtime
