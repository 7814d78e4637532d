// The table's entries for CUDA devices, streams and errors, and the way to torch's CUDA functions.
#pragma once

#include "runtime/errors.h"
#include "runtime/libtorch.h"

namespace torchwick::runtime {

// A torch for ROCm counts, and its functions are found by their CUDA names.
bool torch_has_cuda();
void* find_cuda_symbol(const char* symbol);

// Throws unless this torch has the functions that streams, guards and checks need.
void check_gpu_functions();

// Looked up at first use, so that a binary with GPU code still loads beside a CPU-only torch. Where
// a release added a last parameter, the older function ignores the extra argument.
template <class Function>
Function* cuda_function(const char* symbol, const char* older_symbol = nullptr) {
  if (!torch_has_cuda()) {
    throw_torch_error("this extension needs a GPU here, but torch " + libtorch->version +
                      " was built without CUDA; install a CUDA build of torch");
  }
  void* found = older_symbol != nullptr ? find_cuda_symbol(older_symbol) : nullptr;
  found = found != nullptr ? found : find_cuda_symbol(symbol);
  return found != nullptr ? reinterpret_cast<Function*>(found)
                          : libtorch->require<Function>(symbol);
}

void add_cuda_entries(tw_table& table);

}  // namespace torchwick::runtime
