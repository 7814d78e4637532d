// Running one of a binary's functions, whether for Python or for torch's dispatcher.
#pragma once

#include <torchwick/abi_operators.h>

#include "runtime/libtorch/exceptions.h"
#include "runtime/table/errors.h"

// Takes a result's values, depth first.
struct tw_result_object {
  virtual void add(const tw_value& value) = 0;
  // See abi_boxed.h. Only a boxed call shares its lists with its caller.
  virtual void change_argument(const tw_value* /*argument*/, const tw_exchange& /*contents*/) {}

 protected:
  ~tw_result_object() = default;
};

namespace torchwick::runtime {

// The error includes a launch that failed where torch cannot see it.
inline tw_error run_function(const tw_binary& binary, const tw_function& function,
                             const tw_value* arguments, tw_result result) {
  const uint64_t gpu_calls = binary.gpu_calls != nullptr ? *binary.gpu_calls : 0;
  tw_error error = function.invoke(function.closure, arguments, result);
  if (error == nullptr && binary.gpu_calls != nullptr && *binary.gpu_calls != gpu_calls) {
    if (const char* failure = binary.gpu_failure()) {
      error = guarded([&] { throw_torch_error(failure); });
    }
  }
  return error;
}

}  // namespace torchwick::runtime
