// Having torch turn its exceptions and warnings into Python's. All of this needs the GIL.
#pragma once

#include <exception>
#include <functional>
#include <string>

#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// Sets the Python exception that torch's bindings would.
void raise_in_python(const std::exception_ptr& exception);

// As torch::wrap_pybind_function does for a std::out_of_range.
void raise_out_of_range(const std::string& message);

// Throws the PythonError that torch makes of this exception when a kernel throws it.
void throw_through_operator(const std::exception_ptr& exception);

// Throws, for torch's dispatcher, what it would get from a Python function that raised this. The
// exception keeps its class, by which torch.compile knows many. It takes the GIL.
[[noreturn]] void throw_for_dispatcher(const PythonError& error);

// An error's message, as torch rewrites it for Python.
std::string python_message(const std::string& message);

// torch::PyWarningHandler. The second issues the warnings, and throws if a filter makes one an
// error.
inline Export<void(void*)> begin_warnings{"_ZN5torch16PyWarningHandlerC1Ev"};
inline Export<void(void*)> end_warnings{"_ZN5torch16PyWarningHandlerD1Ev"};
extern const LayoutCheck warning_handler_layout;

void call_from_torch_binding(const std::function<void()>& action);

// Runs `action`, which must not throw, and then issues torch's warnings as Python's.
template <class Action>
void with_python_warnings(const Action& action) {
  if (!warning_handler_layout.holds()) {
    return call_from_torch_binding(action);
  }
  Returned handler;
  begin_warnings(&handler);
  action();
  end_warnings(&handler);
}

}  // namespace torchwick::runtime
