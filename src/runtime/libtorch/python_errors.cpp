#include "runtime/libtorch/python_errors.h"

#include "runtime/cpython/embedded.h"
#include "runtime/cpython/gil.h"
#include "runtime/libtorch/boxed_calls.h"
#include "runtime/libtorch/dispatcher.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/guards.h"
#include "support/version.h"

namespace torchwick::runtime {
namespace {

Export<void(const TorchExceptionPointer&)> translate_exception{
    "_ZN5torch29translate_exception_to_pythonERKNSt15__exception_ptr13exception_ptrE"};
Export<TorchString(TorchString&&)> rewrite_message{
    "_ZN5torch15processErrorMsgENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"};

bool warning_handler_layout_holds() {
  if (!begin_warnings || !end_warnings) {
    return false;
  }
  MarkedMemory memory;
  begin_warnings(memory.bytes.data());
  end_warnings(memory.bytes.data());
  return memory.is_untouched_from(sizeof(Returned));
}

thread_local const std::exception_ptr* exception_to_throw = nullptr;

void throw_again(uint64_t* /*stack*/, uint64_t /*arguments*/, uint64_t /*results*/) {
  called_by_torch([] { std::rethrow_exception(*exception_to_throw); });
}

PyObject* run_action(PyObject* capsule, PyObject* element) {
  (*static_cast<const std::function<void()>*>(PyCapsule_GetPointer(capsule, nullptr)))();
  return new_reference(element);
}

}  // namespace

const LayoutCheck warning_handler_layout("warning-handler", warning_handler_layout_holds);

void throw_through_operator(const std::exception_ptr& exception) {
  const std::string space =
      "torchwick_runtime_" + std::to_string(reinterpret_cast<uintptr_t>(libtorch));
  if (call_embedded("errors.define_thrower", "s", space.c_str()).get() == Py_True) {
    register_kernel({"IMPL", space.c_str(), "", {"torchwick", "runtime", 0}, nullptr, nullptr}, "",
                    "throw_again", reinterpret_cast<void*>(throw_again));
  }
  exception_to_throw = &exception;
  call_embedded("errors.call_thrower", "s", space.c_str());
}

void throw_for_dispatcher(const PythonError& error) {
  if (!error.classes().starts_with(" RuntimeError ") && boxed_call_layout.holds()) {
    const std::string space =
        "torchwick_raiser_" + std::to_string(reinterpret_cast<uintptr_t>(libtorch));
    const Attached attached;
    error.restore();
    const Reference exception = take_exception();
    call_embedded("errors.prepare_raiser", "sO", space.c_str(), exception.get());
    const WithoutKeys unobserved(WithoutKeys::kModes);
    Stack stack;
    call_boxed(*find_boxed_operator(space + "::raise_again"), stack);
  }
  throw_as_torch_error(error);
}

void raise_in_python(const std::exception_ptr& exception) {
  if (translate_exception) {
    return translate_exception(exception);
  }
  try {
    throw_through_operator(exception);
  } catch (const PythonError& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(*PyExc_RuntimeError, error.what());
  }
}

void raise_out_of_range(const std::string& message) {
  if (translate_exception) {
    return translate_exception(std::make_exception_ptr(std::out_of_range(message)));
  }
  const bool is_index_error = Version::parse(libtorch->version) >= Version(2, 15);
  PyErr_SetString(is_index_error ? *PyExc_IndexError : *PyExc_RuntimeError,
                  python_message(message).c_str());
}

std::string python_message(const std::string& message) {
  if (rewrite_message) {
    return std::string(rewrite_message(TorchString(message)));
  }
  try {
    throw_torch_error(message);
  } catch (const std::exception&) {
    raise_in_python(std::current_exception());
  }
  return PythonError().what();
}

void call_from_torch_binding(const std::function<void()>& action) {
  static PyMethodDef method = {"run", reinterpret_cast<void*>(run_action), METH_O, nullptr};
  const Reference capsule = checked(PyCapsule_New(&action, nullptr, nullptr));
  call_embedded("errors.call_from_torch_binding", "N",
                PyCFunction_NewEx(&method, capsule.get(), nullptr));
}

}  // namespace torchwick::runtime
