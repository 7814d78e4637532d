// Throwing torch's own exceptions, and telling them apart.
#pragma once

#include <torchwick/abi.h>

#include <string>
#include <string_view>
#include <typeinfo>

#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// That the runtime can make the subclasses of c10::Error.
extern const LayoutCheck error_class_layout;

// Throws a real c10::Error, as TORCH_CHECK would.
[[noreturn]] void throw_torch_error(const std::string& message,
                                    const tw_location& where = {"torchwick", "runtime", 0});

// For a failure in torch's C shim, whose own message only newer releases keep.
[[noreturn]] void throw_shim_error(const std::string& otherwise);

// Throws a PythonError with the built-in class, or torch's, of this name.
[[noreturn]] void throw_python_error(std::string_view name, const std::string& message);

// Throws the subclass of c10::Error for this tw_error_kind, which is not TW_FOREIGN_ERROR. Without
// `error_class_layout` it throws the PythonError that torch would make of that.
[[noreturn]] void throw_subclass(int32_t kind, const std::string& message);

// For torch's dispatcher, which does not know a PythonError.
[[noreturn]] void throw_as_torch_error(const PythonError& error);

// Its tw_error_kind. An error from torch's Python API counts as the C++ one that it was made from.
int32_t kind_of(const std::exception& exception);

// Likewise, whether it has the class with this mangled name or derives from it.
bool is_instance(const std::exception& exception, std::string_view mangled_name);

// Whether `type` is the class with this mangled name or derives from it. Names are compared
// because the class may come from a library that the runtime was not compiled against.
bool derives_from(const std::type_info& type, std::string_view mangled_name);

}  // namespace torchwick::runtime
