#include <cxxabi.h>

#include <cstring>

#include "runtime/libtorch/error_classes.h"

namespace torchwick::runtime {
namespace {

std::type_info* class_type(std::string_view name) {
  return static_cast<std::type_info*>(find_export(("_ZTI" + mangled_class(name)).c_str()));
}

}  // namespace

void destroy_error(void* error) { static_cast<std::exception*>(error)->~exception(); }

bool can_make_subclass(std::string_view name) {
  const auto* single = dynamic_cast<const abi::__si_class_type_info*>(class_type(name));
  return virtual_functions(name) != nullptr && single != nullptr &&
         single->__base_type->name() == mangled_class("Error");
}

// The first virtual function is the destructor.
void throw_named_subclass(std::string_view name, const std::string& message) {
  void** functions = virtual_functions(name);
  void* object = abi::__cxa_allocate_exception(sizeof(MarkedMemory));
  std::memset(object, 0, sizeof(MarkedMemory));
  construct_error(object, {"torchwick", "runtime", 0}, TorchString(message));
  *static_cast<void***>(object) = functions;
  abi::__cxa_throw(object, class_type(name), reinterpret_cast<void (*)(void*)>(functions[0]));
}

}  // namespace torchwick::runtime
