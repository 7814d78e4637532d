// The whole contract between a lean binary and torchwick's runtime.
//
// A lean binary imports nothing from libtorch or CPython. It receives one `tw_table` and does
// everything through it. Released binaries rely on every number and layout below, so this file only
// grows: append table entries and enumerators, and raise TORCHWICK_TABLE_VERSION when you do.
//
// No exception crosses this boundary. A function that can fail returns a `tw_error`, which is null
// on success and otherwise owned by the caller.
#ifndef TORCHWICK_ABI_H
#define TORCHWICK_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TORCHWICK_TABLE_VERSION 1

// A reference to a tensor. Null is the undefined tensor; equal handles are the same tensor.
typedef struct tw_tensor_object* tw_tensor;
typedef struct tw_error_object* tw_error;
// A module that is being filled, and the place where a bound function puts its result.
typedef struct tw_scope_object* tw_scope;
typedef struct tw_result_object* tw_result;

// Dtypes, device types, layouts and memory formats have the numbers that torch serialises. The
// exception is the undefined dtype, whose number in torch moves whenever a dtype is added.
enum { TW_DTYPE_UNDEFINED = 127, TW_DTYPE_ANY = -1 };

enum tw_tag {
  TW_NONE = 0,
  TW_BOOL = 1,         // i
  TW_INT = 2,          // i
  TW_UINT = 3,         // i, read as unsigned
  TW_DOUBLE = 4,       // d
  TW_COMPLEX = 5,      // d, imaginary
  TW_STRING = 6,       // p, size; a size of -1 means terminated by a zero
  TW_TENSOR = 7,       // tensor; borrowed as an argument, owned as an operator's result
  TW_TENSOR_SLOT = 8,  // p points at a tw_tensor, which the operator may replace
  TW_INTS = 9,         // p points at `size` int64_t
  TW_DOUBLES = 10,     // p points at `size` doubles
  TW_TENSORS = 11,     // p points at `size` tw_tensor
  TW_LIST = 12,        // p points at `size` tw_value; in a result, they follow one by one instead
  TW_TUPLE = 13,       // as TW_LIST
  TW_DTYPE = 14,       // i
  TW_DEVICE = 15,      // i is the type, size the index
  TW_LAYOUT = 16,      // i
  TW_MEMORY_FORMAT = 17,  // i
  TW_TYPE_META = 18,      // i is a dtype, printed as its C++ type
  TW_CHAR = 19,           // i
  TW_POINTER = 20         // p
};

typedef struct tw_value {
  int64_t tag;
  union {
    int64_t i;
    double d;
    tw_tensor tensor;
    const void* p;
  };
  union {
    int64_t size;
    double imaginary;
  };
} tw_value;

enum tw_error_kind {
  TW_ERROR = 0,  // c10::Error, or a subclass of it that is not listed here
  TW_INDEX_ERROR = 1,
  TW_VALUE_ERROR = 2,
  TW_TYPE_ERROR = 3,
  TW_NOT_IMPLEMENTED_ERROR = 4,
  TW_FOREIGN_ERROR = 5  // anything that is not a c10::Error
};

typedef struct tw_location {
  const char* function;
  const char* file;
  uint32_t line;
} tw_location;

enum tw_property {
  TW_DIM = 0,
  TW_NUMEL = 1,
  TW_SIZE = 2,    // of the dimension in `argument`
  TW_STRIDE = 3,  // likewise
  TW_STORAGE_OFFSET = 4,
  TW_SCALAR_TYPE = 5,
  TW_ELEMENT_SIZE = 6,
  TW_DEVICE_TYPE = 7,   // -1 for the undefined tensor
  TW_DEVICE_INDEX = 8,  // fails for the undefined tensor
  TW_TENSOR_LAYOUT = 9,
  TW_IS_CONTIGUOUS = 10,  // in the memory format in `argument`
  TW_REQUIRES_GRAD = 11
};

// One place that calls an ATen operator. `name` is "name.overload" as in the schema. `returns` has
// a letter a result: T tensor, R one of the arguments, L list of tensors, S scalar, b bool, i int,
// d double, y dtype. `resolved` starts null and belongs to the runtime.
typedef struct tw_operator {
  const char* name;
  const char* returns;
  void* resolved;
} tw_operator;

// Skip autograd and version counting, as the factory functions in namespace `torch` do.
enum { TW_CALL_BELOW_AUTOGRAD = 1 };

enum tw_stream_kind {
  TW_STREAM_CURRENT = 0,
  TW_STREAM_DEFAULT = 1,
  TW_STREAM_POOL = 2,
  TW_STREAM_POOL_HIGH_PRIORITY = 3
};

typedef struct tw_stream {
  int64_t id;
  void* handle;
  int32_t device;
} tw_stream;

// The C++ type of a bound function's parameter or result. `tag` is the tag of its values, `bytes`
// the width of an integer, and `items` the element type of a list or the members of a tuple.
typedef struct tw_type {
  int32_t tag;
  int32_t optional;
  int32_t bytes;
  int32_t item_count;
  const struct tw_type* const* items;
} tw_type;

typedef struct tw_parameter {
  const char* name;
  int32_t has_default;
  tw_value default_value;
} tw_parameter;

// Treat errors and warnings as torch::wrap_pybind_function does.
enum { TW_FUNCTION_TORCH_ERRORS = 1 };

// The runtime copies this and its parameters. Types and `closure` must live as long as the binary.
typedef struct tw_function {
  const char* name;
  const char* doc;  // may be null
  uint32_t flags;
  const tw_type* arguments;  // a tuple
  const tw_type* result;
  const tw_parameter* parameters;  // null, or one for each argument
  tw_error (*invoke)(void* closure, const tw_value* arguments, tw_result result);
  void* closure;
} tw_function;

// What a binary says about itself. There is one in each.
typedef struct tw_binary {
  uint32_t table_version;  // the oldest table that serves it
  const char* record;      // the text of its `.note.torchwick` section
  // Null without GPU code. The counter moves with each call into the GPU runtime. After a bound
  // function has moved it, `gpu_failure` describes a failure that nobody else would report, or
  // returns null.
  const volatile uint64_t* gpu_calls;
  const char* (*gpu_failure)(void);
} tw_binary;

enum { TW_MODULE_GIL_NOT_USED = 1 };

typedef struct tw_module {
  const char* name;
  uint32_t flags;
  const tw_binary* binary;
  tw_error (*fill)(tw_scope scope);
} tw_module;

typedef void (*tw_text_sink)(void* context, const char* text, size_t size);

typedef struct tw_table {
  uint32_t version;

  // A message is its parts, each printed as torch's operator<< prints it.
  tw_error (*format)(const tw_value* parts, size_t count, tw_text_sink sink, void* context);
  tw_error (*warn)(const tw_location* where, const tw_value* parts, size_t count);
  tw_error (*error_new)(int32_t kind, const tw_location* where, const tw_value* parts,
                        size_t count);
  // `type` is an Itanium ABI std::type_info. Both are null for what is not a std::exception.
  tw_error (*error_from_exception)(const char* what, const void* type);
  void (*error_retain)(tw_error error);
  void (*error_release)(tw_error error);
  int32_t (*error_kind)(tw_error error);
  const char* (*error_what)(tw_error error);

  void (*tensor_retain)(tw_tensor tensor);
  void (*tensor_release)(tw_tensor tensor);
  tw_error (*tensor_property)(tw_tensor tensor, int32_t property, int64_t argument, int64_t* out);
  // Both give TW_INTS that point into the tensor.
  tw_error (*tensor_sizes)(tw_tensor tensor, tw_value* out);
  tw_error (*tensor_strides)(tw_tensor tensor, tw_value* out);
  // Fails unless the tensor has `dtype`, which may be TW_DTYPE_ANY.
  tw_error (*tensor_data)(tw_tensor tensor, int32_t dtype, int32_t writable, void** out);
  tw_error (*tensor_set_requires_grad)(tw_tensor tensor, int32_t requires_grad);
  // Both store one element of `dtype` at `out`, and fail if the value does not fit.
  tw_error (*tensor_item)(tw_tensor tensor, int32_t dtype, void* out);
  tw_error (*scalar_cast)(const tw_value* scalar, int32_t dtype, void* out);

  int32_t (*default_dtype)(void);
  tw_error (*dtype_size)(int32_t dtype, int64_t* out);
  tw_error (*parse_device)(const tw_value* text, tw_value* out);

  // Arguments are in schema order, with none left out. A result L is TW_TENSORS: the caller owns
  // the tensors and gives the array to `free_list`.
  tw_error (*call_operator)(tw_operator* op, uint32_t flags, const tw_value* arguments,
                            size_t count, tw_value* results);
  void (*free_list)(const void* list);

  // A device of -1 is the current one.
  tw_error (*cuda_exchange_device)(int32_t device, int32_t* previous);
  void (*cuda_restore_device)(int32_t device);
  tw_error (*cuda_stream)(int32_t kind, int32_t device, tw_stream* out);
  tw_error (*cuda_set_stream)(const tw_stream* stream);
  tw_error (*cuda_synchronize_stream)(const tw_stream* stream);
  tw_error (*cuda_blas_handle)(void** out);
  // The error that torch raises for a CUDA status other than success.
  tw_error (*cuda_error)(int32_t status, const char* description, const tw_location* where);

  // These need an attached Python thread. `python_module` gives what PyInit_NAME returns.
  void* (*python_module)(const tw_module* module);
  tw_error (*module_define)(tw_scope scope, const tw_function* function);
  tw_error (*module_set)(tw_scope scope, const char* name, const tw_value* value);
  // Adds a value to a result, depth first. Tensors are borrowed.
  tw_error (*result_add)(tw_result result, const tw_value* value);
} tw_table;

// A binary finds this function in the named capsule, after importing the module. It gives null,
// with a Python exception set, if this runtime or this torch cannot serve the binary.
typedef const tw_table* (*tw_connect)(const tw_binary* binary);
#define TORCHWICK_RUNTIME_MODULE "torchwick._runtime"
#define TORCHWICK_CONNECT_CAPSULE "torchwick._runtime.connect"

#ifdef __cplusplus
}
#endif

#endif
