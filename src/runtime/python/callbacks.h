// A binary's functions that torch calls through Python: autograd's, and some kernels.
#pragma once

#include <torchwick/abi_operators.h>

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

enum class CallbackUse : uint8_t {
  kKernel,
  kWithGil,  // where a full build would still hold the GIL
  kWithoutGil
};

Reference python_callback(const tw_callback& callback, CallbackUse use);

}  // namespace torchwick::runtime
