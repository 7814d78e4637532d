#include "runtime/python/parameter_matching.h"

namespace torchwick::runtime {
namespace {

// Takes the value out of the dictionary. The call keeps it alive.
PyObject* take_keyword(PyObject* keywords, PyObject* name) {
  PyObject* value = name != nullptr ? PyDict_GetItem(keywords, name) : nullptr;
  if (value != nullptr) {
    PyDict_DelItem(keywords, name);
  }
  return value;
}

Reference tuple_of(std::span<PyObject* const> objects) {
  Reference tuple = checked(PyTuple_New(static_cast<Py_ssize_t>(objects.size())));
  Py_ssize_t next = 0;
  for (PyObject* object : objects) {
    PyTuple_SetItem(tuple.get(), next++, new_reference(object));
  }
  return tuple;
}

}  // namespace

Reference match_parameters(const Overload& overload, const Call& call) {
  Reference keywords = checked(PyDict_New());
  for (Py_ssize_t i = 0; i < call.keyword_count(); ++i) {
    PyDict_SetItem(keywords.get(), PyTuple_GetItem(call.keywords, i), call.keyword_value(i));
  }
  const tw_type& types = *overload.definition.arguments;
  Reference matched = checked(PyTuple_New(types.item_count));
  std::span<PyObject* const> positional = call.positional;
  for (int32_t i = 0; i < types.item_count; ++i) {
    const auto at = static_cast<size_t>(i);
    const int32_t rest = rest_taken_by(*types.items[i]);
    const int32_t flags = overload.flags[at];
    Reference object;
    if (rest == TW_REST_POSITIONAL) {
      object = tuple_of(std::exchange(positional, {}));
    } else if (rest == TW_REST_KEYWORDS) {
      object = std::exchange(keywords, checked(PyDict_New()));
    } else if (!positional.empty()) {
      if ((flags & TW_PARAMETER_KEYWORD_ONLY) != 0 ||
          take_keyword(keywords.get(), overload.names[at].get()) != nullptr) {
        return {};
      }
      object = shared(positional.front());
      positional = positional.subspan(1);
    } else {
      PyObject* named = i < overload.positional_only
                            ? nullptr
                            : take_keyword(keywords.get(), overload.names[at].get());
      object = shared(named != nullptr ? named : overload.defaults[at].get());
    }
    if (!object) {
      return {};
    }
    PyTuple_SetItem(matched.get(), i, object.release());
  }
  return positional.empty() && PyDict_Size(keywords.get()) == 0 ? std::move(matched) : Reference();
}

}  // namespace torchwick::runtime
