#include "runtime/function.h"

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "runtime/conversions.h"
#include "runtime/errors.h"
#include "runtime/libtorch.h"

namespace torchwick::runtime {
namespace {

struct Overload {
  tw_function definition;  // its strings and parameters are not kept
  std::string signature;
  std::string doc;
  std::vector<Reference> names;  // empty if the arguments have none
  std::vector<Reference> defaults;
};

struct Function {
  std::string name;
  std::string doc;
  PyMethodDef method;
  const tw_binary* binary;
  std::vector<Overload> overloads;
};

struct Call {
  std::span<PyObject* const> positional;
  PyObject* keywords;  // a tuple of names, or null; their values follow the positional ones

  Py_ssize_t keyword_count() const { return keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0; }
  PyObject* keyword_value(Py_ssize_t i) const {
    return positional.data()[static_cast<Py_ssize_t>(positional.size()) + i];
  }
};

Function* function_in(PyObject* capsule) {
  return static_cast<Function*>(PyCapsule_GetPointer(capsule, nullptr));
}

bool read_arguments(const Overload& overload, const Call& call, ArgumentReader& reader,
                    tw_value* values) {
  const tw_type& types = *overload.definition.arguments;
  const auto count = static_cast<size_t>(types.item_count);
  if (call.positional.size() > count ||
      (overload.names.empty() && call.positional.size() < count)) {
    return false;
  }
  Py_ssize_t unused_keywords = call.keyword_count();
  for (size_t i = 0; i < count; ++i) {
    PyObject* object = i < call.positional.size() ? call.positional[i] : overload.defaults[i].get();
    for (Py_ssize_t k = 0; i >= call.positional.size() && k < call.keyword_count(); ++k) {
      if (PyUnicode_Compare(PyTuple_GET_ITEM(call.keywords, k), overload.names[i].get()) == 0) {
        object = call.keyword_value(k);
        --unused_keywords;
      }
    }
    if (object == nullptr || !reader.read(*types.items[i], object, values[i])) {
      return false;
    }
  }
  return unused_keywords == 0;
}

PyObject* invoke(const Function& function, const Overload& overload, const tw_value* values) {
  const tw_function& definition = overload.definition;
  const tw_binary& binary = *function.binary;
  const bool torch_errors = (definition.flags & TW_FUNCTION_TORCH_ERRORS) != 0;
  const uint64_t gpu_calls = binary.gpu_calls != nullptr ? *binary.gpu_calls : 0;
  Returned warning_handler;
  if (torch_errors) {
    libtorch->begin_warnings(&warning_handler);
  }

  tw_result_object result;
  tw_error error = definition.invoke(definition.closure, values, &result);

  if (error == nullptr && binary.gpu_calls != nullptr && *binary.gpu_calls != gpu_calls) {
    if (const char* failure = binary.gpu_failure()) {
      error = guarded([&] { throw_torch_error(failure); });
    }
  }
  // This issues the warnings, and throws if a filter makes one an error. The first error wins.
  if (tw_error warning =
          torch_errors ? guarded([&] { libtorch->end_warnings(&warning_handler); }) : nullptr) {
    if (error == nullptr) {
      error = warning;
    } else {
      PyErr_Clear();
      release_error(warning);
    }
  }
  if (error != nullptr) {
    result.root = Reference();
    raise(error, torch_errors);
    return nullptr;
  }
  return result.root ? result.root.release() : Py_NewRef(Py_None);
}

std::string repr(PyObject* object) {
  const Reference text(PyObject_Repr(object));
  if (!text) {
    PyErr_Clear();
    return "<repr raised Error>";
  }
  return to_string(text.get());
}

void raise_mismatch(const Function& function, const Call& call) {
  std::string message =
      function.name +
      "(): incompatible function arguments. The following argument types are supported:\n";
  for (size_t i = 0; i < function.overloads.size(); ++i) {
    message += "    " + std::to_string(i + 1) + ". " + function.overloads[i].signature + "\n";
  }
  message += "\nInvoked with: ";
  for (size_t i = 0; i < call.positional.size(); ++i) {
    message += (i == 0 ? "" : ", ") + repr(call.positional[i]);
  }
  if (call.keyword_count() > 0) {
    message += call.positional.empty() ? "kwargs: " : "; kwargs: ";
  }
  for (Py_ssize_t i = 0; i < call.keyword_count(); ++i) {
    message += (i == 0 ? "" : ", ") + to_string(PyTuple_GET_ITEM(call.keywords, i)) + "=" +
               repr(call.keyword_value(i));
  }
  PyErr_SetString(PyExc_TypeError, message.c_str());
}

PyObject* dispatch(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                   PyObject* keywords) {
  const Function& function = *function_in(self);
  const Call call = {{arguments, static_cast<size_t>(count)}, keywords};
  try {
    // With several overloads, one that needs no conversion is preferred.
    for (int convert = function.overloads.size() == 1 ? 1 : 0; convert <= 1; ++convert) {
      for (const Overload& overload : function.overloads) {
        std::array<tw_value, 24> few;
        const auto needed = static_cast<size_t>(overload.definition.arguments->item_count);
        std::vector<tw_value> many(needed > few.size() ? needed : 0);
        tw_value* values = many.empty() ? few.data() : many.data();
        ArgumentReader reader(convert != 0);
        if (read_arguments(overload, call, reader, values)) {
          return invoke(function, overload, values);
        }
      }
    }
    raise_mismatch(function, call);
  } catch (...) {
    raise(capture_exception(), false);
  }
  return nullptr;
}

const auto kDispatch = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(dispatch));

Overload make_overload(const tw_function& definition) {
  Overload overload = {definition, "(", definition.doc != nullptr ? definition.doc : "", {}, {}};
  for (int32_t i = 0; i < definition.arguments->item_count; ++i) {
    const tw_parameter* parameter =
        definition.parameters != nullptr ? &definition.parameters[i] : nullptr;
    overload.signature += i == 0 ? "" : ", ";
    overload.signature += parameter != nullptr ? parameter->name : "arg" + std::to_string(i);
    overload.signature += ": " + annotation(*definition.arguments->items[i], false);
    if (parameter != nullptr) {
      overload.names.push_back(checked(PyUnicode_InternFromString(parameter->name)));
      overload.defaults.push_back(parameter->has_default != 0 ? to_python(parameter->default_value)
                                                              : Reference());
      if (overload.defaults.back()) {
        overload.signature += " = " + repr(overload.defaults.back().get());
      }
    }
  }
  overload.signature += ") -> " + annotation(*definition.result, true);
  return overload;
}

std::string docstring(const Function& function) {
  const bool several = function.overloads.size() > 1;
  std::string doc = several ? function.name + "(*args, **kwargs)\nOverloaded function.\n" : "";
  for (size_t i = 0; i < function.overloads.size(); ++i) {
    const Overload& overload = function.overloads[i];
    doc += several ? "\n" + std::to_string(i + 1) + ". " : "";
    doc += function.name + overload.signature + "\n";
    doc += overload.doc.empty() ? "" : "\n" + overload.doc + "\n";
  }
  return doc;
}

Function& find_or_add(PyObject* module, const tw_binary& binary, const char* name) {
  PyObject* existing = PyDict_GetItemString(PyModule_GetDict(module), name);
  if (existing != nullptr && PyCFunction_Check(existing) &&
      PyCFunction_GET_FUNCTION(existing) == kDispatch) {
    return *function_in(PyCFunction_GET_SELF(existing));
  }
  if (existing != nullptr && existing != Py_None && name[0] != '_') {
    throw std::runtime_error("Cannot overload existing non-function object \"" + std::string(name) +
                             "\" with a function of the same name");
  }
  auto owner = std::make_unique<Function>(Function{name, "", {}, &binary, {}});
  const Reference capsule = checked(
      PyCapsule_New(owner.get(), nullptr, [](PyObject* self) { delete function_in(self); }));
  Function& function = *owner.release();
  function.method = {function.name.c_str(), kDispatch, METH_FASTCALL | METH_KEYWORDS, nullptr};
  const Reference module_name = checked(PyModule_GetNameObject(module));
  const Reference callable =
      checked(PyCFunction_NewEx(&function.method, capsule.get(), module_name.get()));
  if (PyObject_SetAttrString(module, name, callable.get()) != 0) {
    throw PythonError();
  }
  return function;
}

}  // namespace

void define_function(PyObject* module, const tw_binary& binary, const tw_function& definition) {
  Overload overload = make_overload(definition);
  Function& function = find_or_add(module, binary, definition.name);
  function.overloads.push_back(std::move(overload));
  function.doc = docstring(function);
  function.method.ml_doc = function.doc.c_str();
}

}  // namespace torchwick::runtime
