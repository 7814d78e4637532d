// Loads a lean binary with no Python and no torch, through a small implementation of the C table.
//
// Usage: table_host BINARY ENTRY_POINT NUMBER. It calls each function of the module with the tensor
// [1, 2, 3] and the number, and prints the tensor or the error that comes back.
#include <dlfcn.h>
#include <torchwick/abi.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define EXPORTED extern "C" __attribute__((visibility("default")))

struct tw_tensor_object {
  std::vector<float> values;
  int references = 1;
};
struct tw_error_object {
  std::string what;
  int references = 1;
};

namespace {

constexpr int32_t kFloat = 6;

tw_table table = {};
double number = 0;
int live_tensors = 0;

tw_tensor new_tensor(std::vector<float> values) {
  ++live_tensors;
  return new tw_tensor_object{std::move(values)};
}

tw_error failure(const std::string& what) { return new tw_error_object{what}; }

void add_errors() {
  table.error_new = [](int32_t, const tw_location*, const tw_value* parts, size_t count) {
    std::string what;
    for (size_t i = 0; i < count; ++i) {
      what += parts[i].tag == TW_STRING ? static_cast<const char*>(parts[i].p)
                                        : std::to_string(parts[i].d);
    }
    return failure(what);
  };
  table.error_from_exception = [](const char* what, const void*) { return failure(what); };
  table.error_retain = [](tw_error error) { ++error->references; };
  table.error_release = [](tw_error error) { delete (--error->references == 0 ? error : nullptr); };
  table.error_kind = [](tw_error) -> int32_t { return TW_ERROR; };
  table.error_what = [](tw_error error) { return error->what.c_str(); };
}

void add_tensors() {
  table.tensor_retain = [](tw_tensor tensor) { ++tensor->references; };
  table.tensor_release = [](tw_tensor tensor) {
    if (--tensor->references == 0) {
      --live_tensors;
      delete tensor;
    }
  };
  table.tensor_property = [](tw_tensor tensor, int32_t property, int64_t, int64_t* out) {
    *out = property == TW_NUMEL ? static_cast<int64_t>(tensor->values.size()) : kFloat;
    return property == TW_NUMEL || property == TW_SCALAR_TYPE ? nullptr
                                                              : failure("no such property");
  };
  table.tensor_data = [](tw_tensor tensor, int32_t dtype, int32_t, void** out) {
    *out = tensor->values.data();
    return dtype == kFloat ? nullptr : failure("no such dtype");
  };
  table.call_operator = [](tw_operator* op, uint32_t, const tw_value* arguments, size_t,
                           tw_value* results) {
    if (std::string(op->name).find("clone") != 0) {
      return failure(std::string("no operator ") + op->name);
    }
    results->tag = TW_TENSOR;
    results->tensor = new_tensor(arguments[0].tensor->values);
    return tw_error();
  };
}

void add_modules() {
  table.python_module = [](const tw_module* module) -> void* {
    std::printf("module %s\n", module->name);
    return module->fill(nullptr) == nullptr ? &table : nullptr;
  };
  table.module_define = [](tw_scope, const tw_function* function) {
    tw_value arguments[2] = {{TW_TENSOR, {}, {}}, {TW_DOUBLE, {}, {}}};
    arguments[0].tensor = new_tensor({1, 2, 3});
    arguments[1].d = number;
    std::printf("%s:", function->name);
    if (tw_error error = function->invoke(function->closure, arguments, nullptr)) {
      std::printf(" error: %s", error->what.c_str());
      table.error_release(error);
    }
    std::printf("\n");
    table.tensor_release(arguments[0].tensor);
    return tw_error();
  };
  table.result_add = [](tw_result, const tw_value* value) {
    for (const float each : value->tensor->values) {
      std::printf(" %g", each);
    }
    return tw_error();
  };
}

const tw_table* connect_binary(const tw_binary* binary) {
  return binary->table_version <= table.version ? &table : nullptr;
}

}  // namespace

// What a binary asks of Python to find the table.
// NOLINTBEGIN(readability-identifier-naming)
EXPORTED int Py_IsInitialized() { return 1; }
EXPORTED int PyGILState_Ensure() { return 0; }
EXPORTED void PyGILState_Release(int /*state*/) {}
EXPORTED void Py_DecRef(void* /*object*/) {}
EXPORTED void* PyImport_ImportModule(const char* /*name*/) { return &table; }
EXPORTED void* PyCapsule_Import(const char* name, int /*without_blocking*/) {
  return std::string(name) == TORCHWICK_CONNECT_CAPSULE ? reinterpret_cast<void*>(connect_binary)
                                                        : nullptr;
}
// NOLINTEND(readability-identifier-naming)

int main(int count, char** words) {
  if (count != 4) {
    return 2;
  }
  table.version = TORCHWICK_TABLE_VERSION;
  number = std::strtod(words[3], nullptr);
  add_errors();
  add_tensors();
  add_modules();
  void* entry = dlsym(dlopen(words[1], RTLD_NOW), words[2]);
  const bool is_loaded = entry != nullptr && reinterpret_cast<void* (*)()>(entry)() != nullptr;
  std::printf("tensors left: %d\n", live_tensors);
  return is_loaded ? 0 : 1;
}
