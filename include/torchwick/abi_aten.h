// The part of the C table that serves ATen's and c10's helpers. abi.h's rules hold here too.
#ifndef TORCHWICK_ABI_ATEN_H
#define TORCHWICK_ABI_ATEN_H

#include "abi.h"

#ifdef __cplusplus
extern "C" {
#endif

// Whoever holds a tensor's memory. `release` is called once, from any thread.
typedef struct tw_owner {
  void (*release)(struct tw_owner* self);
} tw_owner;

// What `act` does. Each is followed by the argument that it takes, and by its result.
enum tw_aten_action {
  TW_LOG_LEVEL = 0,                // none; the address of an int, the least severity that is shown
  TW_LOG_API_USAGE = 1,            // a string
  TW_ALERT_NOT_DETERMINISTIC = 2,  // a string
  TW_CUDNN_ENABLED = 3,            // none; a bool
  TW_BUMP_VERSION = 4,             // a tensor
  TW_SET_DATA = 5,                 // two tensors
  TW_STORAGE_IDENTITY = 6,         // a tensor; zero if it has none, and the same for its aliases
  TW_STORAGE_BYTES = 7,            // a tensor that has a storage; its size
  TW_CUDA_MAYBE_SET_DEVICE = 8,    // an index; a CUDA status
  TW_CUDA_ALLOCATE = 9,            // a size; an address, for use on the current stream
  TW_CUDA_FREE = 10,               // such an address, as an integer
  TW_CUDA_EMPTY_CACHE = 11,
  TW_CUSPARSE_HANDLE = 12,  // none; an address
  TW_CUDNN_HANDLE = 13,     // likewise
  TW_SET_CAUSE = 14         // as pointers, an error from error_from_exception and one for it to own
};

typedef struct tw_aten_table {
  tw_error (*act)(int32_t action, const tw_value* arguments, int64_t* out);
  // Severities are glog's. A fatal message aborts the process if `aborts`, and is otherwise the
  // error's text.
  tw_error (*log)(int32_t severity, int32_t aborts, const tw_location* where, const tw_value* text);
  // `arguments` are the sizes, the strides or TW_NONE, the dtype, the device, the storage offset
  // and the memory's device or TW_NONE. Sets `*owner` to null once torch has taken it over.
  tw_error (*from_blob)(void* data, const tw_value* arguments, tw_owner** owner, tw_tensor* out);
  // As call_operator, where no dispatch mode, tracer or transform sees it.
  tw_error (*call_unseen)(tw_operator* op, const tw_value* arguments, size_t count,
                          tw_value* results);
  // Whether the exception has the class with this Itanium ABI name, or derives from it.
  int32_t (*error_has_class)(tw_error error, const char* mangled_name);
  const char* (*error_without_backtrace)(tw_error error);
} tw_aten_table;

#ifdef __cplusplus
}
#endif

#endif
