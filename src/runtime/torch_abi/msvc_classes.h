// What MSVC writes about a class, so that it can be thrown, caught, cast and compared.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace torchwick::runtime {

struct MsvcClass {
  const void* throw_info;
  // A virtual table has this just before its first function.
  const void* locator;
};

// `names` are decorated, such as ".?AVexception@std@@": the class's, its one base's, and so on. The
// functions must be in the runtime's own file. Few classes fit, so the result is to be kept.
MsvcClass describe_class(std::span<const std::string_view> names, size_t size,
                         void* (*copy)(void* to, const void* from), void (*destroy)(void*));

// How far into a thrown object a base of this name is; negative if it has none.
ptrdiff_t offset_of_base(const void* throw_info, const void* image, std::string_view name);

// Where the runtime's own DLL starts.
const void* own_image();

const void* torch_type_info(const void* type);
bool has_exact_class(const void* object, std::string_view name);

}  // namespace torchwick::runtime
