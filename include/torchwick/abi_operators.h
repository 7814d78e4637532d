// The part of the C table for operator libraries: calls through torch's dispatcher, autograd's
// custom functions, autocast and symbolic sizes. It follows the rules of abi.h, from version 3.
#ifndef TORCHWICK_ABI_OPERATORS_H
#define TORCHWICK_ABI_OPERATORS_H

#include <torchwick/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

// More tags. A handle is a counted reference to an object of the runtime's. Those in values are
// borrowed. As a type, each of the first three also takes the plain number of its kind.
enum tw_operators_tag {
  TW_SYMINT = 64,    // p is a handle
  TW_SYMFLOAT = 65,  // likewise
  TW_SYMBOOL = 66,   // likewise
  TW_SYMINTS = 67,   // p points at `size` words
  TW_HANDLE = 68,    // p is a handle
  TW_CALLBACK = 69   // p points at a tw_callback
};

// A word is an int64_t: an integer above this, or else INT64_MIN plus a handle.
#define TORCHWICK_LARGEST_HANDLE_WORD (-(INT64_C(1) << 62) - 1)

// Only the function's types, `invoke` and `closure` are used. Without `retain` and `release`, it is
// called only during the request that it is given to.
typedef struct tw_callback {
  const tw_binary* binary;
  tw_function function;
  void (*retain)(void* closure);
  void (*release)(void* closure);
} tw_callback;

// The binary's side of a call that it makes. `give` adds a tuple of the arguments. `take` gets the
// result in the form of an argument, and borrows it.
typedef struct tw_exchange {
  const tw_type* result;
  void* closure;
  tw_error (*give)(void* closure, tw_result arguments);
  tw_error (*take)(void* closure, const tw_value* result);
} tw_exchange;

// Each with its arguments and its result.
enum tw_request {
  // A method's name in torch's SymNode, and its operands: its result, or none.
  TW_REQUEST_SYMBOLIC = 0,
  TW_REQUEST_HANDLE = 1,       // an integer: a handle to it
  TW_REQUEST_EXTENT = 2,       // a tensor, the name of a method and its arguments: a SymInt
  TW_REQUEST_EXTENTS = 3,      // a tensor, and "size" or "stride": the address of its words
  TW_REQUEST_KEY_BITS = 4,     // names of dispatch keys, with spaces between: their set's bits
  TW_REQUEST_FALLTHROUGH = 5,  // a namespace, an operator's name or none, and a key
  TW_REQUEST_FUNCTION = 6,     // a class's mangled name: a handle to an autograd function
  // A function, two callbacks and the input tensors: the outputs. Each callback first takes a
  // handle to the context. The forward one gives the lists of tensors that are outputs, saved,
  // dirty and not differentiable, and whether to materialise gradients. The backward one takes the
  // outputs' gradients, and gives the inputs'.
  TW_REQUEST_APPLY = 7,
  TW_REQUEST_SAVED = 8,      // a context: its saved tensors
  TW_REQUEST_NEEDS_GRAD = 9  // a context and an input's position: a bool
};

// Those that change something take `argument`.
enum tw_autocast_action {
  TW_AUTOCAST_ENABLED = 0,
  TW_AUTOCAST_SET_ENABLED = 1,
  TW_AUTOCAST_DTYPE = 2,
  TW_AUTOCAST_SET_DTYPE = 3,
  TW_AUTOCAST_CACHES = 4,  // this and the rest ignore the device
  TW_AUTOCAST_SET_CACHES = 5,
  TW_AUTOCAST_CLEAR = 6,
  TW_AUTOCAST_NEST = 7,
  TW_AUTOCAST_UNNEST = 8
};

// An operator, with the types that it is called with. It lasts as long as the process.
typedef const struct tw_typed_operator_object* tw_typed_operator;

typedef struct tw_operators_table {
  tw_error (*request)(int32_t request, const tw_exchange* exchange);
  void (*handle_retain)(const void* handle);
  void (*handle_release)(const void* handle);

  // What `library_register` was given.
  const tw_library_definition* (*library_block)(tw_library library);

  // A name is "namespace::name.overload". Only the signature's types are used.
  tw_error (*has_operator)(const char* name, int32_t* out);
  tw_error (*find_operator)(const char* name, const tw_function* signature, tw_typed_operator* out);
  // The arguments may end with one more, a TW_CALLBACK. Even if the operator fails, that is then
  // given what each list or dictionary that it may have changed holds now, and none for the others.
  tw_error (*call_typed)(tw_typed_operator op, const tw_exchange* exchange);

  // These give TW_INT or TW_INTS for plain numbers, and otherwise TW_NONE: a request then has the
  // answer. The first is for TW_NUMEL, TW_SIZE, TW_STRIDE and TW_STORAGE_OFFSET, and the second for
  // all of TW_SIZE or TW_STRIDE.
  tw_error (*plain_extent)(tw_tensor tensor, int32_t property, int64_t dimension, tw_value* out);
  tw_error (*plain_extents)(tw_tensor tensor, int32_t property, tw_value* out);

  // It lasts until `guard_leave`.
  tw_error (*exclude_keys)(uint64_t bits, tw_guard* guard);
  tw_error (*autocast)(int32_t action, int32_t device_type, int64_t argument, int64_t* out);
  tw_error (*cached_cast)(int32_t dtype, tw_tensor tensor, int32_t device_type, tw_tensor* out);

  const struct tw_boxed_table* boxed;  // see abi_boxed.h
} tw_operators_table;

#ifdef __cplusplus
}
#endif

#endif
