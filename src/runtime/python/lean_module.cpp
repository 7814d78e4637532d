#include "runtime/python/lean_module.h"

#include "runtime/cpython/embedded.h"
#include "runtime/cpython/module_definition.h"
#include "runtime/python/classes.h"
#include "runtime/python/define_function.h"
#include "runtime/python/enumerations.h"
#include "runtime/python/library.h"
#include "runtime/python/raise.h"
#include "runtime/python/results.h"
#include "runtime/python/source_error.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

// Whether it is a py::error_already_set.
bool is_met_by_source(tw_error error) {
  try {
    if (error->exception) {
      std::rethrow_exception(error->exception);
    }
  } catch (const SourceError& found) {
    return !found.is_thrown;
  } catch (...) {
    return false;
  }
  return false;
}

// As in pybind11, an exception from the module's body becomes an ImportError.
int fill(PyObject* module) {
  const tw_module& source = *static_cast<const tw_module*>(module_context(module));
  tw_scope scope = nullptr;
  tw_error error = guarded([&] {
    throw_if_registration_failed(*source.binary);
    scope = keep_scope({new_reference(module), &source, nullptr});
  });
  error = error != nullptr ? error : source.fill(scope);
  if (error == nullptr) {
    return 0;
  }
  const bool is_pythons = is_met_by_source(error);
  raise(error, false);
  Reference cause = take_exception();
  if (is_pythons) {
    PyErr_SetString(*PyExc_ImportError, "initialization failed");
    set_cause(std::move(cause));
  } else {
    PyErr_Format(*PyExc_ImportError, "%S", cause.get());
  }
  return -1;
}

Reference make_submodule(PyObject* parent, const tw_scope_definition& definition) {
  const std::string name =
      to_string(checked(PyModule_GetNameObject(parent)).get()) + "." + definition.name;
  Reference module = checked(new_reference(PyImport_AddModuleObject(to_text(name).get())));
  if (definition.doc != nullptr) {
    set_attribute(module.get(), "__doc__", to_text(definition.doc).get());
  }
  if (PyObject_HasAttrString(parent, "__file__") != 0) {
    set_attribute(module.get(), "__file__", attribute(parent, "__file__").get());
  }
  set_attribute(parent, definition.name, module.get());
  return module;
}

tw_scope open_scope(const tw_scope_object& parent, const tw_scope_definition& definition) {
  if (definition.kind == TW_SCOPE_MODULE) {
    return keep_scope(
        {make_submodule(parent.object, definition).release(), parent.module, &parent});
  }
  tw_scope scope = make_class(parent, definition, {});
  if (definition.kind == TW_SCOPE_ENUM) {
    define_enumeration(*scope);
  }
  return scope;
}

// It says that it needs no GIL, since InPlaceOfGil serves for that.
void* python_module(const tw_module* source) {
  return new_module_definition(source->name, nullptr, fill, source);
}

}  // namespace

void add_module_entries(tw_table& table) {
  table.python_module = python_module;
  table.module_define = [](tw_scope scope, const tw_function* function) {
    return guarded([&] { define_function(*scope, *function); });
  };
  table.module_set = [](tw_scope scope, const char* name, const tw_value* value) {
    return guarded([&] { set_attribute(scope->object, name, to_python(*value).get()); });
  };
  table.scope_new = [](tw_scope parent, const tw_scope_definition* definition, tw_scope* out) {
    return guarded([&] { *out = open_scope(*parent, *definition); });
  };
  table.enum_add = [](tw_scope scope, const char* name, int64_t value, const char* doc) {
    return guarded([&] {
      if (name != nullptr) {
        call_embedded("enums.add_member", "OsLz", scope->object, name,
                      static_cast<long long>(value), doc);
      } else {
        call_embedded("enums.export_members", "OO", scope->object, scope->parent->object);
      }
    });
  };
  table.result_add = [](tw_result result, const tw_value* value) {
    return guarded([&] { result->add(*value); });
  };
}

}  // namespace torchwick::runtime
