#include "runtime/python/signatures.h"

#include <sstream>

#include "runtime/python/annotations.h"
#include "runtime/python/results.h"

namespace torchwick::runtime {
namespace {

std::string repr(PyObject* object) {
  const Reference text(PyObject_Repr(object));
  if (!text) {
    PyErr_Clear();
    return "<repr raised Error>";
  }
  return to_string(text.get());
}

// Each run of white space becomes one space, except in a string.
std::string on_one_line(const std::string& text) {
  if (text.starts_with('\'') && text.ends_with('\'')) {
    return text;
  }
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) {
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

// A constructor is shown as a call of its class.
std::string shown_signature(const Function& function, const std::string& signature) {
  if (!function.is_constructor) {
    return signature;
  }
  const size_t start = signature.find(' ') + 1;
  const size_t end = signature.find_first_of(",)");
  const size_t rest = signature[end] == ',' ? end + 2 : end;
  return signature.substr(start, end - start) + "(" +
         signature.substr(rest, signature.rfind(" -> ") - rest);
}

}  // namespace

Overload make_overload(const tw_scope_object& scope, const tw_function& definition) {
  const bool is_constructor = (definition.flags & TW_FUNCTION_CONSTRUCTOR) != 0;
  const bool takes_self = is_instance(scope.object, PyType_Type) && !is_constructor &&
                          (definition.flags & TW_FUNCTION_STATIC) == 0;
  Overload overload = {definition, "(", definition.doc != nullptr ? definition.doc : "",
                       {},         {},  {}};
  if (is_constructor) {
    overload.signature += "self: " + scope.described->name;
  }
  for (int32_t i = 0; i < definition.arguments->item_count; ++i) {
    // An argument that is not converted is written as a result would be.
    const bool is_exact = definition.parameters != nullptr &&
                          (definition.parameters[i].flags & TW_PARAMETER_EXACT) != 0;
    const std::string type = annotation(*definition.arguments->items[i], is_exact);
    overload.signature += overload.signature.size() == 1 ? "" : ", ";
    if (definition.parameters == nullptr) {
      overload.signature +=
          takes_self && i == 0 ? "self" : "arg" + std::to_string(takes_self ? i - 1 : i);
      overload.signature += ": " + type;
      continue;
    }
    const tw_parameter& parameter = definition.parameters[i];
    const int32_t earlier = overload.flags.empty() ? 0 : overload.flags.back();
    overload.signature +=
        (parameter.flags & ~earlier & TW_PARAMETER_KEYWORD_ONLY) != 0 ? "*, " : "";
    overload.signature += parameter.name + (": " + type);
    overload.flags.push_back(parameter.flags);
    overload.names.push_back(checked(PyUnicode_InternFromString(parameter.name)));
    overload.defaults.push_back((parameter.flags & TW_PARAMETER_DEFAULT) != 0
                                    ? to_python(parameter.default_value)
                                    : Reference());
    if (overload.defaults.back()) {
      overload.signature += " = " + on_one_line(repr(overload.defaults.back().get()));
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

void raise_mismatch(const Function& function, const Call& call) {
  std::string message = function.name + "(): incompatible " +
                        (function.is_constructor ? "constructor" : "function") +
                        " arguments. The following argument types are supported:\n";
  for (size_t i = 0; i < function.overloads.size(); ++i) {
    message += "    " + std::to_string(i + 1) + ". " +
               shown_signature(function, function.overloads[i].signature) + "\n";
  }
  message += "\nInvoked with: ";
  for (size_t i = 0; i < call.positional.size(); ++i) {
    message += (i == 0 ? "" : ", ") + repr(call.positional[i]);
  }
  if (call.keyword_count() > 0) {
    message += call.positional.empty() ? "kwargs: " : "; kwargs: ";
  }
  for (Py_ssize_t i = 0; i < call.keyword_count(); ++i) {
    message += (i == 0 ? "" : ", ") + to_string(PyTuple_GetItem(call.keywords, i)) + "=" +
               repr(call.keyword_value(i));
  }
  if (message.find("std::") != std::string::npos) {
    message +=
        "\n\nDid you forget to `#include <pybind11/stl.h>`? Or <pybind11/complex.h>,\n"
        "<pybind11/functional.h>, <pybind11/chrono.h>, etc. Some automatic\n"
        "conversions are optional and require extra headers to be included\n"
        "when compiling your pybind11 module.";
  }
  PyErr_SetString(*PyExc_TypeError, message.c_str());
}

}  // namespace torchwick::runtime
