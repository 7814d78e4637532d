#include "runtime/python/dispatch.h"

#include <array>
#include <optional>
#include <vector>

#include "runtime/cpython/gil.h"
#include "runtime/libtorch/python_errors.h"
#include "runtime/python/conversions.h"
#include "runtime/python/function.h"
#include "runtime/python/instances.h"
#include "runtime/python/keep_alive.h"
#include "runtime/python/parameter_matching.h"
#include "runtime/python/raise.h"
#include "runtime/python/results.h"
#include "runtime/python/signatures.h"
#include "runtime/table/errors.h"
#include "runtime/table/run_function.h"

namespace torchwick::runtime {
namespace {

bool fits_flags(int32_t flags, bool is_positional, PyObject* object) {
  return ((flags & TW_PARAMETER_KEYWORD_ONLY) == 0 || !is_positional) &&
         ((flags & TW_PARAMETER_NOT_NONE) == 0 || object != Py_None);
}

bool read_arguments(const Overload& overload, const Call& call, bool convert,
                    ArgumentReader& reader, tw_value* values) {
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
      if (PyUnicode_Compare(PyTuple_GetItem(call.keywords, k), overload.names[i].get()) == 0) {
        object = call.keyword_value(k);
        --unused_keywords;
      }
    }
    const int32_t flags = overload.flags.empty() ? 0 : overload.flags[i];
    reader.allow_conversion(convert && (flags & TW_PARAMETER_EXACT) == 0);
    if (object == nullptr || !fits_flags(flags, i < call.positional.size(), object) ||
        !reader.read(*types.items[i], object, values[i])) {
      return false;
    }
  }
  return unused_keywords == 0;
}

PyObject* invoke(const Function& function, const Overload& overload, const tw_value* values,
                 PyObject* constructed, PyObject* first) {
  const bool torch_errors = (overload.definition.flags & TW_FUNCTION_TORCH_ERRORS) != 0;
  PythonResult result({overload.policy, first}, constructed, function.scope->described);
  tw_error error = nullptr;
  const auto run = [&] {
    const InBinary in_binary(function.scope->is_thread_safe());
    error = run_function(*function.scope->module->binary, overload.definition, values, &result);
  };
  if (!torch_errors) {
    run();
  } else if (tw_error warning = guarded([&] { with_python_warnings(run); })) {
    // A filter has made a warning an error. The first error wins.
    if (error == nullptr) {
      error = warning;
    } else {
      PyErr_Clear();
      release_error(warning);
    }
  }
  if (error != nullptr) {
    result.take();
    if (result.has_failed()) {
      release_error(error);
      raise_unconverted(overload);
    } else {
      raise(error, torch_errors);
    }
    return nullptr;
  }
  return result.take().release();
}

// `objects` are the result and then the arguments. A pair waits until both of its objects are
// whole.
void keep_pairs_alive(const Overload& overload, std::span<PyObject* const> objects, bool is_after,
                      bool is_constructor) {
  const auto object_at = [&](size_t i) {
    const auto place = static_cast<size_t>(overload.kept[i]);
    return place < objects.size() ? objects[place] : nullptr;
  };
  for (size_t i = 0; i < overload.kept.size(); i += 2) {
    if (is_after == (is_constructor || overload.kept[i] == 0 || overload.kept[i + 1] == 0)) {
      keep_alive(object_at(i), object_at(i + 1));
    }
  }
}

// For an overload that is not plain. Nothing if the arguments do not fit.
[[gnu::cold]] std::optional<PyObject*> match_and_invoke(const Function& function,
                                                        const Overload& overload, const Call& call,
                                                        bool convert, PyObject* constructed) {
  const Reference matched = match_parameters(overload, call);
  if (!matched) {
    return std::nullopt;
  }
  std::vector<PyObject*> objects = {nullptr, constructed};
  objects.resize(constructed != nullptr ? 2 : 1);
  std::vector<tw_value> values(overload.flags.size());
  ArgumentReader reader;
  for (size_t i = 0; i < values.size(); ++i) {
    PyObject* object =
        objects.emplace_back(PyTuple_GetItem(matched.get(), static_cast<Py_ssize_t>(i)));
    reader.allow_conversion(convert && (overload.flags[i] & TW_PARAMETER_EXACT) == 0);
    if (!fits_flags(overload.flags[i], false, object) ||
        !reader.read(*overload.definition.arguments->items[i], object, values[i])) {
      return std::nullopt;
    }
  }
  keep_pairs_alive(overload, objects, false, constructed != nullptr);
  Reference result(invoke(function, overload, values.data(), constructed, call.first()));
  objects[0] = result.get();
  if (result) {
    keep_pairs_alive(overload, objects, true, constructed != nullptr);
  }
  return result.release();
}

}  // namespace

PyObject* dispatch(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                   PyObject* keywords) {
  const Function& function = *function_in(self);
  const InPlaceOfGil alone(!function.scope->is_thread_safe());
  Call call = {{arguments, static_cast<size_t>(count)}, keywords};
  PyObject* constructed = nullptr;
  if (function.is_constructor) {
    if (count == 0 || !function.scope->described->is_of(arguments[0])) {
      return PyErr_Format(*PyExc_TypeError,
                          "__init__(self, ...) called with invalid or missing `self` argument");
    }
    constructed = arguments[0];
    call.positional = call.positional.subspan(1);
    if (instances().object_in(constructed, *function.scope->described).object != nullptr) {
      return new_reference(Py_None);
    }
  }
  try {
    // With several overloads, one that needs no conversion is preferred.
    for (int convert = function.overloads.size() == 1 ? 1 : 0; convert <= 1; ++convert) {
      for (const Overload& overload : function.overloads) {
        if (!overload.is_plain) {
          if (const auto result =
                  match_and_invoke(function, overload, call, convert != 0, constructed)) {
            return *result;
          }
          continue;
        }
        std::array<tw_value, 24> few;
        const auto needed = static_cast<size_t>(overload.definition.arguments->item_count);
        std::vector<tw_value> many(needed > few.size() ? needed : 0);
        tw_value* values = many.empty() ? few.data() : many.data();
        ArgumentReader reader;
        if (read_arguments(overload, call, convert != 0, reader, values)) {
          return invoke(function, overload, values, constructed, call.first());
        }
      }
    }
    if (function.is_operator) {
      return new_reference(Py_NotImplemented);
    }
    raise_mismatch(function, call);
  } catch (...) {
    raise(capture_exception(), false);
  }
  return nullptr;
}

}  // namespace torchwick::runtime
