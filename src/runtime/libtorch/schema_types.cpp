#include "runtime/libtorch/schema_types.h"

#include <span>
#include <utility>

#include "runtime/libtorch/custom_classes.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {
namespace {

std::string schema_list(std::span<const tw_type* const> types) {
  std::string text = "(";
  for (size_t i = 0; i < types.size(); ++i) {
    text += (i == 0 ? "" : ", ") + schema_type(*types[i]) + " _" + std::to_string(i);
  }
  return text + ")";
}

}  // namespace

std::string schema_type(const tw_type& type) {
  static constexpr std::pair<int32_t, const char*> kNames[] = {
      {TW_TENSOR, "Tensor"}, {TW_INT, "int"},         {TW_DOUBLE, "float"},
      {TW_BOOL, "bool"},     {TW_STRING, "str"},      {TW_DTYPE, "ScalarType"},
      {TW_DEVICE, "Device"}, {TW_LAYOUT, "Layout"},   {TW_MEMORY_FORMAT, "MemoryFormat"},
      {TW_SCALAR, "Scalar"}, {TW_COMPLEX, "complex"}, {TW_GENERATOR, "Generator"},
      {TW_SYMINT, "SymInt"}, {TW_SYMBOOL, "SymBool"}, {TW_ANY, "Any"},
      {TW_NONE, "NoneType"}};
  std::string name = is_list(type) ? schema_type(item_type(type)) + "[]" : "";
  if (type.tag == TW_DICT || type.tag == TW_TUPLE) {
    for (const tw_type* item : items_of(type)) {
      name += (name.empty() ? "" : ", ") + schema_type(*item);
    }
    name = (type.tag == TW_DICT ? "Dict(" : "(") + name + ")";
  }
  if (type.tag == TW_CUSTOM) {
    name = CustomClass::of(*reinterpret_cast<const tw_custom_class*>(type.items[0])).name();
  }
  for (const auto& [tag, known] : kNames) {
    name += tag == type.tag ? known : "";
  }
  return name + (type.optional != 0 ? "?" : "");
}

std::string inferred_schema(const tw_function& kernel) {
  const bool is_single = kernel.result->tag != TW_TUPLE && kernel.result->tag != TW_NONE;
  return schema_list(items_of(*kernel.arguments)) + " -> " +
         schema_list(is_single ? std::span(&kernel.result, 1) : items_of(*kernel.result));
}

std::string method_schema(const tw_function& method) {
  return schema_list(items_of(*method.arguments)) + " -> " + schema_list({&method.result, 1});
}

}  // namespace torchwick::runtime
