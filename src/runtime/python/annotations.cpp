#include "runtime/python/annotations.h"

#include "runtime/libtorch/libtorch.h"
#include "runtime/python/classes.h"
#include "runtime/python/conversions.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

std::string joined_annotations(const tw_type& type, bool is_result) {
  std::string text;
  for (int32_t i = 0; i < type.item_count; ++i) {
    text += (i == 0 ? "" : ", ") + annotation(*type.items[i], is_result);
  }
  return text;
}

std::string plain_annotation(const tw_type& type, bool is_result) {
  constexpr std::string_view kSupportsInt = "typing.SupportsInt";
  switch (type.tag) {
    case TW_BOOL:
      return "bool";
    case TW_INT:
    case TW_UINT:
      return is_result ? "int" : libtorch->int_annotation;
    case TW_DOUBLE:
      if (is_result || !libtorch->int_annotation.starts_with(kSupportsInt)) {
        return "float";
      }
      return "typing.SupportsFloat" + libtorch->int_annotation.substr(kSupportsInt.size());
    case TW_STRING:
      return "str";
    case TW_TENSOR:
      return "torch.Tensor";
    case TW_INTS:
      return "Tuple[int, ...]";
    case TW_LIST: {
      const std::string list = (is_result ? "list[" : "collections.abc.Sequence[") +
                               joined_annotations(type, is_result) + "]";
      return type.bytes == 0 ? list
                             : "typing.Annotated[" + list + ", \"FixedSize(" +
                                   std::to_string(type.bytes - 1) + ")\"]";
    }
    case TW_DICT:
      return (is_result ? "dict[" : "collections.abc.Mapping[") +
             joined_annotations(type, is_result) + "]";
    case TW_DTYPE:
      return "torch.dtype";
    case TW_DEVICE:
      return "torch.device";
    case TW_LAYOUT:
      return "torch.layout";
    case TW_MEMORY_FORMAT:
      return "torch.memory_format";
    case TW_GENERATOR:
      return "torch.Generator";
    case TW_SCALAR:
      return "Union[Number, torch.SymInt, torch.SymFloat, torch.SymBool]";
    case TW_COMPLEX:
      return "complex";
    case TW_ENUM:
    case TW_OBJECT:
      return name_of(bound_class_of(type));
    case TW_PYTHON: {
      std::string text;
      const tw_text_sink assign = [](void* target, const char* data, size_t size) {
        static_cast<std::string*>(target)->assign(data, size);
      };
      throw_if(converter_of(type).annotate(is_result ? 1 : 0, assign, &text));
      return text;
    }
    case TW_TUPLE:
      return "tuple[" + (type.item_count == 0 ? "()" : joined_annotations(type, is_result)) + "]";
    default:
      return "None";
  }
}

}  // namespace

std::string annotation(const tw_type& type, bool is_result) {
  return plain_annotation(type, is_result) + (type.optional == TW_OPTIONAL ? " | None" : "");
}

}  // namespace torchwick::runtime
