#include "runtime/libtorch/ivalues.h"

#include <bit>
#include <optional>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/boxed_containers.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/parsed_schemas.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/python_values.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/schema_types.h"
#include "runtime/libtorch/symbolic.h"

namespace torchwick::runtime {
namespace {

// c10::ivalue::ConstantString
struct RawString {
  void* functions;
  uint64_t references;
  TorchString text;
};

Export<Returned(TorchStringView)> new_string{
    "_ZN3c106ivalue14ConstantString6createESt17basic_string_viewIcSt11char_traitsIcEE"};
// The types of lists' items, which live for ever.
using TypeGetter = Export<uint64_t()>;
TypeGetter int_type{"_ZN3c107IntType3getEv"};
TypeGetter float_type{"_ZN3c109FloatType3getEv"};
TypeGetter bool_type{"_ZN3c108BoolType3getEv"};
TypeGetter string_type{"_ZN3c1010StringType3getEv"};
TypeGetter symint_type{"_ZN3c1010SymIntType3getEv"};
TypeGetter number_type{"_ZN3c1010NumberType3getEv"};
Export<const uint64_t*()> tensor_type{"_ZN3c1010TensorType3getEv"};
// Dictionaries and rare kinds of number go through Python.
Export<Returned(RawIValue&&)> ivalue_to_python{"_ZN5torch3jit10toPyObjectEN3c106IValueE"};
Export<Returned(PyObject*, const Returned& type, std::optional<int>)> ivalue_from_python{
    "_ZN5torch3jit8toIValueEN8pybind116handleERKN3c104Type24SingletonOrSharedTypePtrIS4_"
    "EESt8optionalIiE"};

// torch prints one of each kind.
bool ivalue_layout_holds() {
  if (!index_list_layout.holds() || !generator_layout.holds() || !int_type || !float_type ||
      !bool_type || !symint_type || !number_type || !tensor_type || !ivalue_to_python ||
      !ivalue_from_python) {
    return false;
  }
  TorchStringStream text;
  const RawIValue word = {pointer_in(new_string("word")), kIsString};
  // Each kind that points at an object is tried after the plain ones around it.
  for (const RawIValue& item :
       {plain_ivalue(-3, kIsInt), plain_ivalue(1, kIsBool), plain_ivalue(0x030E, kIsDevice),
        plain_ivalue(-1, kIsUnsigned), plain_ivalue(double_value(0.5).i, kIsDouble)}) {
    print_ivalue(text, item);
  }
  if (text.str() != "-3Truemeta:3184467440737095516150.5") {
    return false;
  }
  Stack items = {word};
  const RawIValue list = {new_list(items, {{string_type()}}), kIsList};
  print_ivalue(text, list);
  print_ivalue(text, {nullptr, kIsGenerator});
  const bool holds = text.str().ends_with("[word]Generator") &&
                     static_cast<RawString*>(word.payload)->text.size() == 4;
  release_ivalue(list);
  return holds;
}

// A c10::TypePtr with no owner. Null for a type that torch keeps no single object for.
Returned simple_type(const tw_type& item) {
  if (item.optional != 0) {
    return item.tag == TW_TENSOR ? borrowed_item_type() : Returned{};
  }
  switch (item.tag) {
    case TW_TENSOR:
      return {{*tensor_type()}};
    case TW_INT:
    case TW_DTYPE:
      return {{int_type()}};
    case TW_SYMINT:
      return {{symint_type()}};
    case TW_DOUBLE:
      return {{float_type()}};
    case TW_BOOL:
      return {{bool_type()}};
    case TW_STRING:
      return {{string_type()}};
    case TW_SCALAR:
      return {{number_type()}};
    default:
      return {};
  }
}

Returned torch_type(const tw_type& type) {
  const Returned simple = simple_type(type);
  return simple.words[0] != 0 ? simple : type_named(schema_type(type));
}

// These two need the GIL.
Reference python_object(const RawIValue& item) {
  OwnedIValue copy(retain_ivalue(item));
  return checked(static_cast<PyObject*>(pointer_in(ivalue_to_python(std::move(copy)))));
}
RawIValue from_python(PyObject* object, const Returned& type) {
  return ivalue_in(ivalue_from_python(object, type, std::nullopt));
}

tw_value rare_number(const tw_type& type, const RawIValue& item, ValueStore& store) {
  const AttachedMidCall attached(kAsUsual);
  PyObject* number = python_object(item).release();
  store.adopt(number, release_handle);
  return value_from_python(type, number, store);
}

tw_value unboxed_dict(const tw_type& type, const RawIValue& dict, ValueStore& store) {
  const AttachedMidCall attached(kAsUsual);
  const Reference items = call_embedded("route.keys_and_values", "O", python_object(dict).get());
  const auto size = static_cast<size_t>(PyTuple_Size(items.get()));
  const std::span values(store.allocate<tw_value>(size), size);
  for (size_t i = 0; i < size; ++i) {
    const OwnedIValue item(from_python(PyTuple_GetItem(items.get(), static_cast<Py_ssize_t>(i)),
                                       torch_type(type_at(type, i))));
    values[i] = unboxed(type_at(type, i), ivalue_in(store.kept(boxed_value(item))), store);
  }
  return store.container(type, values);
}

Stack boxed_items(const tw_type& type, const tw_value& container) {
  Stack items(static_cast<size_t>(container.size) * (container.tag == TW_DICT ? 2 : 1));
  for (size_t i = 0; i < items.size(); ++i) {
    try {
      items[i] = boxed(type.tag == TW_ANY ? type : type_at(type, i),
                       static_cast<const tw_value*>(container.p)[i]);
    } catch (...) {
      while (i > 0) {
        const OwnedIValue earlier(items[--i]);
      }
      throw;
    }
  }
  return items;
}

RawIValue boxed_dict(tw_type type, const tw_value& value) {
  type.optional = 0;
  const OwnedIValue items(new_tuple(boxed_items(type, value)));
  const AttachedMidCall attached(kAsUsual);
  return from_python(call_embedded("route.dictionary", "O", python_object(items).get()).get(),
                     torch_type(type));
}

bool is_simple(const tw_type* type) {
  return is_list(*type) ? simple_type(item_type(*type)).words[0] != 0
                        : type->tag != TW_TUPLE && type->tag != TW_DICT && type->tag < TW_ANY;
}

bool is_each_simple(const tw_type& type) {
  return type.tag == TW_TUPLE ? std::ranges::all_of(items_of(type), is_simple) : is_simple(&type);
}

}  // namespace

const LayoutCheck ivalue_layout("boxed-values", ivalue_layout_holds);

bool can_box_all() {
  return ivalue_layout.holds() && schema_layout.holds() && tuple_layout.holds();
}

bool can_box(const tw_function& function) {
  return (is_each_simple(*function.arguments) && is_each_simple(*function.result)) || can_box_all();
}

tw_type item_type_of(const RawIValue& list) {
  static constexpr int32_t kTags[] = {TW_INT, TW_SYMINT, TW_DOUBLE, TW_BOOL, TW_STRING, TW_TENSOR};
  for (const int32_t tag : kTags) {
    for (const int32_t optional : {0, int32_t{TW_OPTIONAL}}) {
      const tw_type item = {tag, optional, 8, 0, nullptr};
      if (list.kind == kIsList &&
          static_cast<const RawListImpl*>(list.payload)->type[0] == simple_type(item).words[0]) {
        return item;
      }
    }
  }
  return {TW_ANY, 0, 0, 0, nullptr};
}

RawIValue boxed(const tw_type& type, const tw_value& value) {
  switch (value.tag) {
    case TW_NONE:
      return {};
    case TW_TENSOR:
      retain_tensor(value.tensor);
      return {libtorch->raw(value.tensor).impl, kIsTensor};
    case TW_GENERATOR:
      retain_generator(value.tensor);
      return {libtorch->raw(value.tensor).impl, kIsGenerator};
    case TW_BOOL:
      return plain_ivalue(value.i, kIsBool);
    case TW_UINT:
      return plain_ivalue(value.i, kIsUnsigned);
    case TW_DOUBLE:
      return plain_ivalue(value.i, kIsDouble);
    case TW_DTYPE:
      return plain_ivalue(value.i == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : value.i,
                          kIsInt);
    case TW_INT:
    case TW_LAYOUT:
    case TW_MEMORY_FORMAT:
      return plain_ivalue(value.i, kIsInt);
    case TW_DEVICE:
      return plain_ivalue(value.i | ((value.size & 0xFF) << 8), kIsDevice);
    case TW_STRING:
      return {pointer_in(new_string(text_of(value))), kIsString};
    case TW_BOXED:
      return retain_ivalue(ivalue_in(value));
    case TW_TUPLE:
      return new_tuple(boxed_items(type, value));
    case TW_DICT:
      return boxed_dict(type, value);
    case TW_LIST: {
      Returned of_items = torch_type(item_type(type));
      Stack items = boxed_items(type, value);
      if (item_type(type).tag == TW_SYMINT && item_type(type).optional == 0 &&
          std::ranges::count(items, kIsInt, &RawIValue::kind) == value.size) {
        of_items = {{int_type()}};
      }
      return {new_list(items, of_items), kIsList};
    }
    default: {
      const AttachedMidCall attached(kAsUsual);
      return from_python(routed_object(value).get(), {{number_type()}});
    }
  }
}

tw_value unboxed(const tw_type& type, const RawIValue& item, ValueStore& store) {
  const auto bits = std::bit_cast<int64_t>(item.payload);
  const auto number = [&](int64_t tag, int64_t word) {
    const tw_value value = {tag, {word}, {0}};
    return tag == type.tag || type.tag == TW_ANY ? value : number_for(type, value);
  };
  switch (item.kind) {
    case kIsNone:
      return {};
    case kIsTensor:
      return tensor_value(libtorch->handle(item.payload));
    case kIsInt:
      return number(TW_INT, bits);
    case kIsUnsigned:
      return number(TW_UINT, bits);
    case kIsDouble:
      return number(TW_DOUBLE, bits);
    case kIsBool:
      return number(TW_BOOL, bits & 0xFF);
    case kIsDevice:
      return {TW_DEVICE, {static_cast<int8_t>(bits)}, {static_cast<int8_t>(bits >> 8)}};
    case kIsString:
      return text_value(static_cast<const RawString*>(item.payload)->text);
    case kIsComplex:
    case kIsSymInt:
    case kIsSymFloat:
    case kIsSymBool:
      return rare_number(type.tag == TW_ANY ? tw_type{TW_SCALAR, 0, 0, 0, nullptr} : type, item,
                         store);
    default:
      break;
  }
  if (type.tag == TW_ANY || type.tag == TW_CUSTOM) {
    return boxed_value(item);
  }
  if (item.kind == kIsGenerator) {
    return span_value(TW_GENERATOR, libtorch->handle(item.payload), 0);
  }
  if (item.kind == kIsDict) {
    return unboxed_dict(type, item, store);
  }
  if (item.kind != kIsList && item.kind != kIsTuple) {
    throw std::logic_error("expected " + schema_type(type) + " but got " + kind_name(item));
  }
  const std::span items = items_in(item);
  const std::span values(store.allocate<tw_value>(items.size()), items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    values[i] = unboxed(type_at(type, i), items[i], store);
  }
  return store.container(type, values);
}

void push_boxed(const tw_type& type, const tw_value& value, Stack& stack) {
  if (type.tag == TW_TUPLE) {
    for (int32_t i = 0; i < type.item_count; ++i) {
      stack.push_back(boxed(*type.items[i], static_cast<const tw_value*>(value.p)[i]));
    }
  } else if (type.tag != TW_NONE) {
    stack.push_back(boxed(type, value));
  }
}

void drop(Stack& stack, size_t count) {
  for (; count > 0; --count) {
    release_ivalue(stack.back());
    stack.pop_back();
  }
}

}  // namespace torchwick::runtime
