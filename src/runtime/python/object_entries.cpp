#include "runtime/python/object_entries.h"

#include <torchwick/abi_python.h>

#include "runtime/cpython/module_definition.h"
#include "runtime/libtorch/python_objects.h"
#include "runtime/loader/loader.h"
#include "runtime/python/annotations.h"
#include "runtime/python/classes.h"
#include "runtime/python/conversions.h"
#include "runtime/python/define_function.h"
#include "runtime/python/results.h"
#include "runtime/python/source_error.h"
#include "runtime/table/errors.h"
#include "runtime/table/guards.h"

namespace torchwick::runtime {
namespace {

PyObject* as_object(void* object) { return static_cast<PyObject*>(object); }

// Another thread may be waited for, and must be able to call binaries, as it could have the GIL.
struct AttachedForCode {
  GilReleased released;
  Attached attached;
};

// A static object's destructor may come after Python has ended.
void attach_for_binary(int32_t runs_code, tw_guard* guard) {
  if (Py_IsInitialized() == 0) {
    enter<char>(*guard);
  } else if (runs_code != 0) {
    enter<AttachedForCode>(*guard);
  } else {
    enter<Attached>(*guard);
  }
}

tw_error find_python_symbol(const char* name, void** out) {
  *out = find_in_process(name);
  return *out != nullptr ? nullptr : guarded([&] {
    throw std::runtime_error(std::string("this extension uses ") + name +
                             ", which this Python does not have");
  });
}

void* error_object(tw_error error) {
  try {
    if (error->exception) {
      std::rethrow_exception(error->exception);
    }
  } catch (const SourceError& found) {
    return found.error.object();
  } catch (const PythonError& found) {
    return found.object();
  } catch (...) {
    return nullptr;
  }
  return nullptr;
}

struct KeptReader : tw_holder {
  KeptReader() : tw_holder{[](tw_holder* self) { delete static_cast<KeptReader*>(self); }, {}} {}
  ArgumentReader reader;
};

tw_error read_object(const tw_type* type, void* object, int32_t convert, tw_holder** kept,
                     tw_value* out) {
  return guarded([&] {
    auto made = std::make_unique<KeptReader>();
    made->reader.allow_conversion(convert != 0);
    if (object != nullptr && made->reader.read(*type, as_object(object), *out)) {
      *kept = made.release();
    }
  });
}

tw_error make_object(const tw_deferred* value, int32_t policy, void* parent, void** out) {
  PythonResult result({policy, as_object(parent)});
  tw_error error = value->add(value->object, &result);
  if (result.has_failed()) {
    release_error(std::exchange(error, nullptr));
  } else if (error == nullptr) {
    *out = result.take().release();
  }
  return error;
}

// Where torch's objects have another layout, each handle is given one lasting place of its own.
const tw_tensor* tensor_place(PyObject* object) {
  tw_tensor tensor = tensor_in(object);
  if (tensor_object_layout.holds() && body_of<tw_tensor>(object) == tensor) {
    return &body_of<tw_tensor>(object);
  }
  static PyObject* const places = PyDict_New();
  const Reference place = checked(PyByteArray_FromStringAndSize(
      reinterpret_cast<const char*>(&tensor), static_cast<Py_ssize_t>(sizeof(void*))));
  const Reference kept = call_method(places, "setdefault", "KO", tensor, place.get());
  return reinterpret_cast<const tw_tensor*>(PyByteArray_AsString(kept.get()));
}

const void* shared_owner(const tw_class& bound, PyObject* object) {
  const Class* described = latest_class([&](const Class& each) {
    return each.is_of(object) && std::string_view(each.cpp_type.name()) == bound.mangled_name();
  });
  if (described == nullptr || described->rules.is_shared == 0) {
    throw std::runtime_error("Unable to load a custom holder type from a default-holder instance");
  }
  const Held held = held_as(object, *described);
  return held.holder() != nullptr ? held.holder()->shared : held.shared;
}

constexpr tw_python_table object_entries(const volatile uint8_t* must_attach) {
  tw_python_table table = {};
  table.must_attach = must_attach;
  table.attach = attach_for_binary;
  table.has_gil = [] { return int32_t{has_gil_or_its_lock()}; };
  table.symbol = find_python_symbol;
  table.has_pybind_3_1 = [] { return int32_t{libtorch->has_pybind_3_1}; };
  table.header_size = &object_header_size;
  table.error_take = [](int32_t is_thrown) {
    return guarded([&] { throw SourceError(PythonError(), is_thrown != 0); });
  };
  table.error_object = error_object;
  table.read = read_object;
  table.make = make_object;
  table.result_policy = [](tw_result result, void** parent) {
    const Policy policy = static_cast<PythonResult*>(result)->policy();
    *parent = policy.parent;
    return policy.kind;
  };
  table.annotate = [](const tw_type* type, int32_t is_result, tw_text_sink sink, void* context) {
    return guarded([&] {
      const std::string text = annotation(*type, is_result != 0);
      sink(context, text.data(), text.size());
    });
  };
  table.tensor_place = [](void* object, const tw_tensor** out) {
    return guarded([&] { *out = tensor_place(as_object(object)); });
  };
  table.scope_of = [](void* object, const tw_binary* binary, tw_scope* out) {
    return guarded([&] { *out = scope_of(as_object(object), *binary); });
  };
  table.scope_object = [](tw_scope scope) -> void* { return scope->object; };
  table.define = [](tw_scope scope, const tw_function* function, const tw_call_rules* rules,
                    void** out) {
    return guarded([&] { *out = define_function(*scope, *function, *rules).release(); });
  };
  table.class_new = [](tw_scope parent, const tw_scope_definition* definition,
                       const tw_class_rules* rules, tw_scope* out) {
    return guarded([&] { *out = make_class(*parent, *definition, *rules); });
  };
  table.class_type = [](const tw_class* bound) -> void* {
    const Class* described = find_class(*bound);
    return described != nullptr ? described->type : nullptr;
  };
  table.shared_owner = [](const tw_class* bound, void* object, const void** out) {
    return guarded([&] { *out = shared_owner(*bound, as_object(object)); });
  };
  table.module_create = [](const char* name, const char* doc, ptrdiff_t state_size,
                           void* methods) -> void* {
    return create_module(name, doc, state_size, static_cast<PyMethodDef*>(methods));
  };
  return table;
}

}  // namespace

void add_object_entries(tw_table& table) {
  static_assert(sizeof(calls_leave_gil) == 1);
  static const tw_python_table entries =
      object_entries(reinterpret_cast<const volatile uint8_t*>(&calls_leave_gil));
  table.python = &entries;
}

}  // namespace torchwick::runtime
