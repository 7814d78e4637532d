// The part of the contract in abi.h that serves Python's own objects, under the same rules.
//
// An `object` here is a PyObject*. Unless an entry says otherwise, its caller holds the GIL or is
// running where `must_attach` applies.
#ifndef TORCHWICK_ABI_PYTHON_H
#define TORCHWICK_ABI_PYTHON_H

#include <torchwick/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

// More tags.
enum {
  // As a type, its one item is the start of a tw_converter. As an argument, p is the tw_holder that
  // the converter made. As a result, p is a borrowed object, or null if converting has failed.
  TW_PYTHON = 64,
  TW_REFERRED = 65  // a result: p points at a tw_referred, and `bound` is its declared type
};

// Keeps something alive. `shared` is null, or points at a std::shared_ptr<void> that does so.
typedef struct tw_holder {
  void (*release)(struct tw_holder* holder);
  const void* shared;
} tw_holder;

// For `bytes` in a type whose tag is TW_PYTHON: the parameter takes the arguments that are left.
enum { TW_REST_POSITIONAL = 1, TW_REST_KEYWORDS = 2 };

// A type that the binary converts itself. `load` leaves `out` null if the object does not fit.
typedef struct tw_converter {
  tw_type type;
  tw_error (*load)(void* object, int32_t convert, tw_holder** out);
  tw_error (*annotate)(int32_t is_result, tw_text_sink sink, void* context);
} tw_converter;

// pybind11's return_value_policy.
enum tw_policy {
  TW_POLICY_AUTOMATIC = 0,
  TW_POLICY_AUTOMATIC_REFERENCE = 1,
  TW_POLICY_TAKE_OWNERSHIP = 2,
  TW_POLICY_COPY = 3,
  TW_POLICY_MOVE = 4,
  TW_POLICY_REFERENCE = 5,
  TW_POLICY_REFERENCE_INTERNAL = 6
};

// How a function gave an object of a bound class. The policy applies to the first two.
enum { TW_BY_REFERENCE = 0, TW_BY_POINTER = 1, TW_BY_OWNER = 2 };

typedef struct tw_referred {
  int32_t how;
  void* object;              // may be null
  const char* dynamic_name;  // the mangled name of its most derived type, if it has virtual methods
  void* whole;               // the object as that type
  tw_holder* holder;         // may be null; the runtime takes it over
  // As its declared type. Each may be null.
  tw_error (*copy)(const void* object, void** out);
  tw_error (*move)(void* object, void** out);
} tw_referred;

typedef struct tw_call_rules {
  int32_t policy;
  int32_t is_operator;      // arguments that do not fit give NotImplemented
  int32_t positional_only;  // how many parameters, with a method's object
  int32_t kept_count;
  const int32_t* kept;               // pairs: what keeps, and what it keeps alive; 0 is the result
  const char* const* default_texts;  // null, or for each parameter null or what its signature shows
  void (*release)(void* closure);    // run when a function that has no scope is dropped
} tw_call_rules;

typedef struct tw_base {
  const tw_class* bound;
  void* (*from_derived)(void* object);
} tw_base;

typedef struct tw_class_rules {
  const tw_base* bases;
  int32_t base_count;
  int32_t is_shared;  // its holder is a std::shared_ptr
  int32_t is_final;
  int32_t is_polymorphic;
  // Null if an object that Python owns is simply destroyed. It may leave `out` null.
  tw_error (*hold)(void* object, int32_t is_owned, tw_holder** out);
} tw_class_rules;

typedef struct tw_python_table {
  // While this is not zero, a binary's code runs without the GIL even where its source has it. Each
  // use of CPython must then come between `attach` and `guard_leave`. With `runs_code`, other
  // threads may enter binaries meanwhile.
  const volatile uint8_t* must_attach;
  void (*attach)(int32_t runs_code, tw_guard* guard);
  int32_t (*has_gil)(void);  // as the source sees it; this and the next need no GIL
  tw_error (*symbol)(const char* name, void** out);
  int32_t (*has_pybind_3_1)(void);  // whether torch's own is that release or a later one
  const size_t* header_size;        // of an object; it ends with the type

  // Takes the exception that is set. `is_thrown` says that the source threw it as a C++ class.
  tw_error (*error_take)(int32_t is_thrown);
  void* (*error_object)(tw_error error);  // borrowed; null if it is not Python's

  // `kept` stays null if the object does not fit. The value is good until that is released.
  tw_error (*read)(const tw_type* type, void* object, int32_t convert, tw_holder** kept,
                   tw_value* out);
  // Gives a new reference, or null if converting has failed, perhaps with an exception set.
  tw_error (*make)(const tw_deferred* value, int32_t policy, void* parent, void** out);
  int32_t (*result_policy)(tw_result result, void** parent);
  tw_error (*annotate)(const tw_type* type, int32_t is_result, tw_text_sink sink, void* context);
  // The place, within a torch.Tensor, that holds its tensor.
  tw_error (*tensor_place)(void* object, const tw_tensor** out);

  // `object` is a module, a bound class, or null for functions that have no scope.
  tw_error (*scope_of)(void* object, const tw_binary* binary, tw_scope* out);
  void* (*scope_object)(tw_scope scope);  // borrowed
  // A parameter's name may be null. Only for a function that has no scope, `out` is a new
  // reference.
  tw_error (*define)(tw_scope scope, const tw_function* function, const tw_call_rules* rules,
                     void** out);
  tw_error (*class_new)(tw_scope parent, const tw_scope_definition* definition,
                        const tw_class_rules* rules, tw_scope* out);
  void* (*class_type)(const tw_class* bound);  // borrowed; null while it is not bound
  // Of an instance that `read` has taken as that class: the std::shared_ptr<void> that holds its
  // object, or null. Fails unless that is the class's holder.
  tw_error (*shared_owner)(const tw_class* bound, void* object, const void** out);
  // PyModule_Create. `methods` are CPython's, and live as long as the binary.
  void* (*module_create)(const char* name, const char* doc, ptrdiff_t state_size, void* methods);
} tw_python_table;

#ifdef __cplusplus
}
#endif

#endif
