// The Python modules in runtime/embedded. Their text is part of the runtime's one file.
#pragma once

#include <span>
#include <string_view>

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

struct EmbeddedModule {
  std::string_view name;
  const char* text;
  PyObject* loaded;  // null until its first use
};

// The build generates this.
std::span<EmbeddedModule> embedded_modules();

// Whether that module has been used.
bool is_embedded_loaded(std::string_view module);

// `name` is "module.attribute".
Reference embedded(std::string_view name);

template <class... Arguments>
Reference call_embedded(std::string_view name, const char* format, Arguments... arguments) {
  return call_object(embedded(name).get(), format, arguments...);
}

}  // namespace torchwick::runtime
