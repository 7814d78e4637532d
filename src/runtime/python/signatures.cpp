#include "runtime/python/signatures.h"

#include <sstream>

#include "runtime/python/annotations.h"
#include "runtime/python/results.h"
#include "support/text.h"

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

void raise_type_error(std::string message) {
  if (message.find("std::") != std::string::npos) {
    message +=
        "\n\nDid you forget to `#include <pybind11/stl.h>`? Or <pybind11/complex.h>,\n"
        "<pybind11/functional.h>, <pybind11/chrono.h>, etc. Some automatic\n"
        "conversions are optional and require extra headers to be included\n"
        "when compiling your pybind11 module.";
  }
  PyErr_SetString(*PyExc_TypeError, message.c_str());
}

void add_parameter(Overload& overload, const tw_parameter& parameter) {
  overload.flags.push_back(parameter.flags);
  overload.names.push_back(parameter.name != nullptr
                               ? checked(PyUnicode_InternFromString(parameter.name))
                               : Reference());
  overload.defaults.push_back((parameter.flags & TW_PARAMETER_DEFAULT) != 0
                                  ? to_python(parameter.default_value)
                                  : Reference());
}

// pybind11 numbers the parameters that have no name, without a method's object and the two that
// take the rest.
std::string signature_of(const Overload& overload, const tw_call_rules& rules,
                         const Class* constructed, bool takes_self) {
  const tw_function& definition = overload.definition;
  Strings parts;
  if (constructed != nullptr) {
    parts.push_back("self: " + constructed->name);
  }
  int number = takes_self ? -1 : 0;
  bool has_star = false;
  for (int32_t i = 0; i < definition.arguments->item_count; ++i) {
    const auto at = static_cast<size_t>(i);
    const tw_type& type = *definition.arguments->items[i];
    if (rest_taken_by(type) != 0) {
      parts.push_back(annotation(type, false));
      has_star = true;
      continue;
    }
    if ((overload.flags[at] & TW_PARAMETER_KEYWORD_ONLY) != 0 && !std::exchange(has_star, true)) {
      parts.emplace_back("*");
    }
    const std::string name = overload.names[at] ? to_string(overload.names[at].get())
                             : number < 0       ? "self"
                                                : "arg" + std::to_string(number);
    ++number;
    // An argument that is not converted is written as a result would be.
    parts.push_back(name + ": " + annotation(type, (overload.flags[at] & TW_PARAMETER_EXACT) != 0));
    if (overload.defaults[at]) {
      const char* given = rules.default_texts != nullptr ? rules.default_texts[i] : nullptr;
      parts.back() +=
          " = " + on_one_line(given != nullptr ? given : repr(overload.defaults[at].get()));
    }
    parts.back() += i + 1 == rules.positional_only ? ", /" : "";
  }
  return "(" + join(parts, ", ") + ") -> " + annotation(*definition.result, true);
}

}  // namespace

Overload make_overload(const tw_scope_object& scope, const tw_function& definition,
                       const tw_call_rules& rules) {
  const bool is_constructor = (definition.flags & TW_FUNCTION_CONSTRUCTOR) != 0;
  const bool takes_self =
      scope.described != nullptr && !is_constructor && (definition.flags & TW_FUNCTION_STATIC) == 0;
  Overload overload = {definition, "", definition.doc != nullptr ? definition.doc : "", {}, {}, {}};
  overload.is_plain = rules.positional_only == 0 && rules.kept_count == 0;
  overload.positional_only = rules.positional_only;
  overload.policy = rules.policy;
  overload.kept.assign(rules.kept, rules.kept + (ptrdiff_t{2} * rules.kept_count));
  for (int32_t i = 0; i < definition.arguments->item_count; ++i) {
    const bool has_names = definition.parameters != nullptr;
    add_parameter(overload, has_names ? definition.parameters[i] : tw_parameter{});
    overload.is_plain &= rest_taken_by(*definition.arguments->items[i]) == 0 &&
                         (!has_names || overload.names.back());
  }
  overload.signature =
      signature_of(overload, rules, is_constructor ? scope.described : nullptr, takes_self);
  if (overload.is_plain && definition.parameters == nullptr) {
    overload.names.clear();
    overload.flags.clear();
  }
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

void raise_unconverted(const Overload& overload) {
  Reference cause = take_exception();
  raise_type_error(
      "Unable to convert function return value to a Python type! The signature was\n\t" +
      overload.signature);
  set_cause(std::move(cause));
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
  raise_type_error(std::move(message));
}

}  // namespace torchwick::runtime
