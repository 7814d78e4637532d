#include "runtime/libtorch/ivalues.h"

#include <bit>
#include <optional>
#include <sstream>

#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/python_values.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/symbolic.h"

namespace torchwick::runtime {
namespace {

// c10::IValue::Tag
enum Kind : uint8_t {
  kIsNone = 0,
  kIsTensor = 1,
  kIsDouble = 3,
  kIsComplex = 4,
  kIsInt = 5,
  kIsUnsigned = 6,
  kIsBool = 10,
  kIsString = 12,
  kIsList = 14,
  kIsDevice = 18,
  kIsGenerator = 26
};

// c10::ivalue::ConstantString
struct RawString {
  void* functions;
  uint64_t references;
  std::string text;
};

Export<Returned(std::string_view)> new_string{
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
// Rare kinds of number go through Python. The first may move from its argument.
Export<Returned(RawIValue*)> ivalue_to_python{"_ZN5torch3jit10toPyObjectEN3c106IValueE"};
Export<Returned(PyObject*, const Returned& type, std::optional<int>)> ivalue_from_python{
    "_ZN5torch3jit8toIValueEN8pybind116handleERKN3c104Type24SingletonOrSharedTypePtrIS4_"
    "EESt8optionalIiE"};

RawIValue plain_ivalue(int64_t bits, Kind kind) { return {std::bit_cast<void*>(bits), kind}; }

void release_ivalue(const RawIValue& item) {
  switch (item.kind) {
    case kIsGenerator:
      return release_generator(libtorch->handle(item.payload));
    case kIsNone:
    case kIsDouble:
    case kIsInt:
    case kIsUnsigned:
    case kIsBool:
    case kIsDevice:
      return;
    default:
      return release_last_reference(item.payload);
  }
}

// torch prints one of each kind.
bool ivalue_layout_holds() {
  if (!index_list_layout.holds() || !generator_layout.holds() || !int_type || !float_type ||
      !bool_type || !symint_type || !number_type || !tensor_type || !ivalue_to_python ||
      !ivalue_from_python) {
    return false;
  }
  std::ostringstream text;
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

// A c10::TypePtr with no owner. Null for a type that no list is made of here.
Returned type_of_items(const tw_type& item) {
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

tw_value rare_number(const tw_type& type, RawIValue item, ValueStore& store) {
  const AttachedMidCall attached(kAsUsual);
  retain_tensor(static_cast<tw_tensor>(item.payload));
  auto* number = static_cast<PyObject*>(pointer_in(ivalue_to_python(&item)));
  release_ivalue(item);
  store.adopt(number, release_handle);
  return value_from_python(type, number, store);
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
    case TW_LIST: {
      const tw_type item = item_type(type);
      Stack items(static_cast<size_t>(value.size));
      bool are_ints = item.tag == TW_SYMINT;
      for (size_t i = 0; i < items.size(); ++i) {
        items[i] = boxed(item, static_cast<const tw_value*>(value.p)[i]);
        are_ints = are_ints && items[i].kind == kIsInt;
      }
      return {new_list(items, are_ints ? Returned{{int_type()}} : type_of_items(item)), kIsList};
    }
    default: {
      const AttachedMidCall attached(kAsUsual);
      const Returned made =
          ivalue_from_python(routed_object(value).get(), {{number_type()}}, std::nullopt);
      return {pointer_in(made), static_cast<uint32_t>(made.words[1])};
    }
  }
}

bool can_box_one(const tw_type* type) {
  return is_list(*type) ? type_of_items(item_type(*type)).words[0] != 0
                        : type->tag != TW_TUPLE && type->tag != TW_DICT;
}

bool can_box_each(const tw_type& type) {
  return type.tag == TW_TUPLE ? std::ranges::all_of(items_of(type), can_box_one)
                              : can_box_one(&type);
}

}  // namespace

const LayoutCheck ivalue_layout("boxed-values", ivalue_layout_holds);

bool can_box(const tw_function& function) {
  return can_box_each(*function.arguments) && can_box_each(*function.result);
}

tw_value unboxed(const tw_type& type, const RawIValue& item, ValueStore& store) {
  const auto bits = std::bit_cast<int64_t>(item.payload);
  const auto number = [&](int64_t tag, int64_t word) {
    const tw_value value = {tag, {word}, {0}};
    return tag == type.tag ? value : number_for(type, value);
  };
  switch (item.kind) {
    case kIsNone:
      return {};
    case kIsTensor:
    case kIsGenerator:
      return span_value(type.tag, libtorch->handle(item.payload), 0);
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
    case kIsList: {
      const auto& list = *static_cast<const RawListImpl*>(item.payload);
      const auto size = static_cast<size_t>(list.items[1] - list.items[0]);
      const std::span values(store.allocate<tw_value>(size), size);
      for (size_t i = 0; i < size; ++i) {
        values[i] = unboxed(item_type(type), list.items[0][i], store);
      }
      return store.container(type, values);
    }
    default:
      return rare_number(type, item, store);
  }
}

void push_boxed(const tw_type& type, const tw_value& value, Stack& stack) {
  if (type.tag == TW_TUPLE) {
    for (int32_t i = 0; i < type.item_count; ++i) {
      push_boxed(*type.items[i], static_cast<const tw_value*>(value.p)[i], stack);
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
