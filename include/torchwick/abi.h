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

#define TORCHWICK_TABLE_VERSION 3

// A reference to a tensor. Null is the undefined tensor; equal handles are the same tensor.
typedef struct tw_tensor_object* tw_tensor;
typedef struct tw_error_object* tw_error;
// A reference to a random number generator, which may be null.
typedef struct tw_generator_object* tw_generator;
// What one TORCH_LIBRARY block registers.
typedef struct tw_library_object* tw_library;
// A module or a class that is being filled, and the place where a bound function puts its result.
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
  TW_POINTER = 20,        // p
  // From version 2.
  TW_SCALAR = 21,     // as a type, any kind of number; to print, p points at one
  TW_GENERATOR = 22,  // p is a borrowed tw_generator
  TW_STREAM = 23,     // i is the id; size is the device's type times 256, plus its index as a byte
  TW_BOOLS = 24,      // i holds up to eight, one in each byte
  TW_ELLIPSIS = 25,
  TW_SLICE = 26,       // p points at a start, a stop and a step, as int64_t
  TW_DICT = 27,        // as TW_LIST, with `size` pairs of a key and a value
  TW_ENUM = 28,        // i; in a result, `bound` is its type
  TW_OBJECT = 29,      // p is a borrowed C++ object; in a result, `bound` is its type
  TW_NEW_OBJECT = 30,  // as TW_OBJECT, for a result that the runtime takes over
  TW_DEFERRED = 31,    // p points at a tw_deferred
  TW_OPTIONS =
      32  // p points at a dtype, layout, device, pinning, format and requires_grad, to print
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
    const struct tw_class* bound;
  };
} tw_value;

// A default argument or an attribute of any type that could be a function's result.
typedef struct tw_deferred {
  const void* object;
  tw_error (*add)(const void* object, tw_result result);
} tw_deferred;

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
  TW_REQUIRES_GRAD = 11,
  // From version 2.
  TW_IS_CONJ = 12,
  TW_IS_NEG = 13,
  TW_IS_INFERENCE = 14,
  TW_IS_LEAF = 15,
  TW_IS_VIEW = 16,
  TW_RETAINS_GRAD = 17,
  TW_VERSION = 18,
  TW_IS_DENSE = 19,      // non-overlapping and dense
  TW_STRIDES_LIKE = 20,  // the memory format that the strides resemble
  TW_FITS_32_BITS = 21   // with offsets below `argument`
};

enum tw_tensor_action {
  TW_GRAD = 0,  // these four give a tensor, which the caller owns
  TW_DATA = 1,
  TW_VARIABLE_DATA = 2,
  TW_TENSOR_DATA = 3,
  TW_REQUIRE_GRAD = 4,  // to `argument`
  TW_RETAIN_GRAD = 5,
  TW_WAIT_FOR_COLLECTIVES = 6  // from version 3; it gives a tensor too
};

// The layout of at::TensorArg, but for the tensor.
typedef struct tw_tensor_argument {
  tw_tensor tensor;
  const char* name;
  int32_t position;
} tw_tensor_argument;

// What `torch_state` reads or changes. Those that change something take `argument`.
enum tw_state {
  TW_TORCH_MINOR = 0,  // of a release 2.x
  TW_GRAD_ENABLED = 1,
  TW_SET_GRAD_ENABLED = 2,
  TW_INFERENCE_ENABLED = 3,
  TW_THREAD_COUNT = 4,
  TW_SET_THREAD_COUNT = 5,
  TW_INITIALISE_THREADS = 6,
  TW_THREAD_NUMBER = 7,
  TW_IN_PARALLEL_REGION = 8,
  TW_DETERMINISTIC = 9,
  TW_DETERMINISTIC_WARN_ONLY = 10,
  TW_CUBLAS_TF32 = 11,
  TW_CUDA_DEVICE_COUNT = 12,
  TW_CUDA_SYNCHRONIZE = 13,
  TW_CUDA_SEED = 14,
  TW_CUDA_SEED_ALL = 15,
  TW_CUDA_SET_DEVICE = 16,
  TW_WARNS_ALWAYS = 17,
  TW_PROMOTED_DTYPE = 18  // of the two in the argument's low bytes
};

// A change to this thread's state that lasts from `guard_enter` to `guard_leave`.
enum tw_guard_kind {
  TW_GUARD_INFERENCE = 0,  // on or off, by `argument`
  TW_GUARD_BELOW_AUTOGRAD = 1,
  TW_GUARD_BELOW_VIEWS = 2,
  TW_GUARD_PARALLEL = 3,  // as the thread with the number in `argument`
  TW_GUARD_RELEASE_GIL = 4,
  TW_GUARD_ACQUIRE_GIL = 5
};

// Its fields belong to the runtime.
typedef struct tw_guard {
  void (*leave)(void* saved);
  uint64_t saved[7];
} tw_guard;

// A result is in `i` unless it is said to be elsewhere.
enum tw_generator_action {
  TW_GENERATOR_DEFAULT = 0,  // these two ignore the generator, and give one that the caller owns:
  TW_GENERATOR_NEW = 1,      // for the CPU if `argument` is below -1, else for that CUDA device
  TW_GENERATOR_DEVICE = 2,   // a TW_DEVICE
  TW_GENERATOR_MUTEX = 3,    // p is a std::mutex
  TW_GENERATOR_SEED = 4,
  TW_GENERATOR_SET_SEED = 5,
  TW_GENERATOR_OFFSET = 6,
  TW_GENERATOR_SET_OFFSET = 7,
  TW_GENERATOR_RANDOM = 8,
  TW_GENERATOR_RANDOM64 = 9,
  TW_GENERATOR_PHILOX_INPUTS = 10,  // the seed in i and the offset in size
  TW_GENERATOR_PHILOX_STATE = 11,   // likewise; then in a second value, the offset within a graph
                                    // in i and whether it is captured in size
  TW_GENERATOR_GET_STATE = 12,      // a tensor, which the caller owns
  TW_GENERATOR_SET_STATE = 13,      // `argument` is a tw_tensor
  TW_GENERATOR_CLONE = 14           // p, which the caller owns
};

// One place that calls an ATen operator. `name` is "name.overload" as in the schema. `returns` has
// a letter a result: T tensor, R one of the arguments, L list of tensors, S scalar, b bool, i int,
// d double, y dtype; several results are all R, or any of T, L, i and d. `resolved` starts null and
// belongs to the runtime.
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
  TW_STREAM_POOL_HIGH_PRIORITY = 3,
  TW_STREAM_EXTERNAL = 4  // from version 2: for the `handle` that is already in the result
};

typedef struct tw_stream {
  int64_t id;
  void* handle;
  int32_t device;
} tw_stream;

// The C++ type of a bound function's parameter or result. `tag` is the tag of its values, `bytes`
// the width of an integer or one more than a list's fixed length, and `items` the element type of
// a list, the key and value of a dictionary, the members of a tuple, or the start of a tw_class.
enum { TW_OPTIONAL = 1, TW_NULLABLE = 2 };  // both take None; a signature shows only the first

typedef struct tw_type {
  int32_t tag;
  int32_t optional;
  int32_t bytes;
  int32_t item_count;
  const struct tw_type* const* items;
} tw_type;

// A class or an enumeration of the source's own. `slot` starts null and belongs to the runtime.
// From version 3, `type.bytes` is an enumeration's width or a hash of a class's layout, and
// `type.optional` is TW_BORROWED if the binary leaves it to another to bind the type.
enum { TW_BORROWED = 4 };

typedef struct tw_class {
  tw_type type;
  void** slot;
  const char* (*mangled_name)(void);
} tw_class;

enum tw_scope_kind { TW_SCOPE_MODULE = 0, TW_SCOPE_CLASS = 1, TW_SCOPE_ENUM = 2 };
enum {
  TW_ENUM_ARITHMETIC = 1,
  TW_ENUM_CONVERTIBLE = 2,
  // From version 3.
  TW_ENUM_UNSIGNED = 4,
  TW_BOUND_SHARED = 8,  // other extensions may take its objects
  TW_BOUND_LOCAL = 16,  // py::module_local
  TW_BOUND_PLAIN = 32   // it has the same layout in a build with torch's headers
};

typedef struct tw_scope_definition {
  int32_t kind;
  uint32_t flags;
  const char* name;
  const char* doc;  // may be null
  const tw_class* bound;
  void (*destroy)(void* object);
  tw_error (*copy)(const void* object, void** out);  // null if the class cannot be copied
} tw_scope_definition;

enum {
  TW_PARAMETER_DEFAULT = 1,
  TW_PARAMETER_EXACT = 2,
  TW_PARAMETER_KEYWORD_ONLY = 4,
  TW_PARAMETER_NOT_NONE = 8
};

typedef struct tw_parameter {
  const char* name;
  int32_t flags;
  tw_value default_value;
} tw_parameter;

enum {
  // Treat errors and warnings as torch::wrap_pybind_function does.
  TW_FUNCTION_TORCH_ERRORS = 1,
  // From version 2, in a class. All but a static function and a constructor take the object first,
  // and a constructor gives it as its result. A property's getter comes before its setter.
  TW_FUNCTION_STATIC = 2,
  TW_FUNCTION_CONSTRUCTOR = 4,
  TW_FUNCTION_GETTER = 8,
  TW_FUNCTION_SETTER = 16
};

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
  // Null without GPU code. The counter moves with each call into the GPU runtime that may need a
  // report. After a bound function has moved it, `gpu_failure` describes a failure that nobody else
  // would report, or returns null.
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

typedef struct tw_library_definition {
  const char* kind;  // DEF, FRAGMENT or IMPL
  const char* name;
  const char* dispatch_key;  // empty for none
  tw_location where;
  const tw_binary* binary;
  tw_error (*fill)(tw_library library);
} tw_library_definition;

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

  // Version 2.

  const char* (*dtype_name)(int32_t dtype);
  tw_error (*torch_state)(int32_t state, int64_t argument, int64_t* out);
  tw_error (*guard_enter)(int32_t kind, int64_t argument, tw_guard* guard);
  void (*guard_leave)(tw_guard* guard);

  tw_error (*tensor_action)(tw_tensor tensor, int32_t action, int64_t argument, tw_tensor* out);
  // `arguments` are the sizes, the strides or TW_NONE, the dtype and the device.
  tw_error (*tensor_from_blob)(void* data, const tw_value* arguments, tw_tensor* out);
  // Gives x[indices], or with a `value` that is a tensor or a number, assigns to it.
  tw_error (*tensor_index)(tw_tensor tensor, const tw_value* indices, size_t count,
                           const tw_value* value, tw_tensor* out);
  // Runs at::checkAll<what>, such as SameGPU.
  tw_error (*check_tensors)(const char* what, const char* caller, const tw_tensor_argument* tensors,
                            size_t count);

  void (*generator_retain)(tw_generator generator);
  void (*generator_release)(tw_generator generator);
  tw_error (*generator_action)(tw_generator generator, int32_t action, int64_t argument,
                               tw_value* out);

  tw_error (*cuda_blas_lt_handle)(void** out);
  tw_error (*cuda_blas_status_name)(int32_t status, const char** out);

  // These need an attached Python thread. A null `name` exports the members added so far.
  tw_error (*scope_new)(tw_scope parent, const tw_scope_definition* definition, tw_scope* out);
  tw_error (*enum_add)(tw_scope scope, const char* name, int64_t value, const char* doc);

  // Runs from a static constructor, so a failure is kept for whoever is loading the binary.
  void (*library_register)(const tw_library_definition* definition);
  // Given a bare name, the schema comes from `kernel`, which is otherwise null or checked against
  // it. `tags` are names with spaces between; `python_module`, which has the fake kernel, may be
  // null. From version 3, a name in capitals is the kind of alias analysis.
  tw_error (*library_define)(tw_library library, const char* name_or_schema, const char* tags,
                             const char* python_module, const tw_function* kernel);
  // Only the kernel's types, `invoke` and `closure` are used. `dispatch_key` may be empty.
  tw_error (*library_implement)(tw_library library, const char* name, const char* dispatch_key,
                                const tw_function* kernel);

  // Version 3. Each of these has a header of its own.

  const struct tw_python_table* python;
  const struct tw_aten_table* aten;
  const struct tw_operators_table* operators;
} tw_table;

// A binary finds this function in the named capsule, after importing the module. It gives null,
// with a Python exception set, if this runtime or this torch cannot serve the binary.
typedef const tw_table* (*tw_connect)(const tw_binary* binary);
#define TORCHWICK_RUNTIME_MODULE "torchwick._runtime"
#define TORCHWICK_CONNECT_CAPSULE "torchwick._runtime.connect"
// A binary that carries a runtime opens that file instead, and calls this export with the GIL. It
// passes the binary on to a newer runtime if there is one.
#define TORCHWICK_CONNECT_SYMBOL "torchwick_runtime_connect"

// What one runtime knows of another. Each exports its own under this name.
typedef struct tw_runtime {
  uint32_t release[3];
  uint32_t table_version;
  tw_connect serve;
} tw_runtime;
#define TORCHWICK_RUNTIME_SYMBOL "torchwick_runtime"

#ifdef __cplusplus
}
#endif

#endif
