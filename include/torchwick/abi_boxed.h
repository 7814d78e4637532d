// The part of the C table for torch's own boxed values, and for the classes of torch::class_, whose
// objects are such values. It follows the rules of abi.h, from version 3.
#ifndef TORCHWICK_ABI_BOXED_H
#define TORCHWICK_ABI_BOXED_H

#include <torchwick/abi_operators.h>

#ifdef __cplusplus
extern "C" {
#endif

enum tw_boxed_tag {
  // A value only. It is a c10::IValue, which is borrowed unless an entry says otherwise.
  TW_BOXED = 70,
  // A type only. Its values are none, tensors, numbers, strings, devices and TW_BOXED. In a result,
  // they may be tuples too.
  TW_ANY = 71,
  // A type only, whose one item is a tw_custom_class. Its values are TW_BOXED.
  TW_CUSTOM = 72
};

// `slot` starts null and belongs to the runtime.
typedef struct tw_custom_class {
  tw_type type;
  void** slot;
  const tw_binary* binary;
  const char* (*mangled_name)(void);
  void (*release)(void* object);
} tw_custom_class;

// It lasts as long as the process.
typedef const void* tw_defined_class;

typedef struct tw_class_names {
  const char* space;
  const char* name;
  const char* doc;
  // Each is a std::type_info that stands for this class alone.
  const void* pointer_type;
  const void* capsule_type;
} tw_class_names;

typedef struct tw_boxed_facts {
  const char* kind;  // torch's name for it, such as "Tuple" or "GenericList"
  // A list's items. It is TW_ANY unless they are numbers of one type, strings or tensors.
  tw_type item;
} tw_boxed_facts;

typedef struct tw_boxed_table {
  void (*retain)(const tw_value* boxed);
  void (*release)(const tw_value* boxed);
  tw_error (*describe)(const tw_value* boxed, tw_boxed_facts* out);
  // In these three, the exchange's `result` is the value's type. The first uses only `give`, which
  // adds one value, and the caller owns what it makes. The second uses only `take`.
  tw_error (*box)(const tw_exchange* exchange, tw_value* out);
  tw_error (*unbox)(const tw_value* boxed, const tw_exchange* exchange);
  // A kernel has changed its copy of a list or a dictionary, and `give` adds what that holds now.
  // `argument` is one of those that came with `result`. A failure becomes the kernel's.
  void (*change_argument)(tw_result result, const tw_value* argument, const tw_exchange* exchange);

  tw_error (*define_class)(const tw_custom_class* custom, const tw_class_names* names,
                           tw_defined_class* out);
  // Unless it is TW_FUNCTION_STATIC, a method takes its object first. `parameters` is null, or
  // names the other arguments, with defaults that are TW_BOXED.
  tw_error (*define_method)(tw_defined_class defined, const tw_function* method, void** out);
  // `setter` may be null.
  tw_error (*define_property)(tw_defined_class defined, const char* name, void* getter,
                              void* setter);

  // The caller owns the result, which as yet holds no C++ object.
  tw_error (*new_object)(const tw_custom_class* custom, tw_value* out);
  // It takes over one reference to `object`, even if it fails.
  tw_error (*fill_object)(const tw_custom_class* custom, const tw_value* boxed, void* object);
  tw_error (*read_object)(const tw_custom_class* custom, const tw_value* boxed, void** out);
} tw_boxed_table;

#ifdef __cplusplus
}
#endif

#endif
