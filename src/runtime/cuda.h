// The table's entries for CUDA devices, streams and errors, and the way to torch's CUDA functions.
#pragma once

#include "runtime/errors.h"
#include "runtime/libtorch.h"

namespace torchwick::runtime {

inline bool torch_has_cuda() {
  static const bool found = libtorch->library.find("_ZN3c104cuda14current_deviceEv") != nullptr;
  return found;
}

// Looked up at first use, so that a binary with GPU code still loads beside a CPU-only torch. Where
// a release added a last parameter, the older function ignores the extra argument.
template <class Function>
Function* cuda_function(const char* symbol, const char* older_symbol = nullptr) {
  if (!torch_has_cuda()) {
    throw_torch_error("this extension needs a GPU here, but torch " + libtorch->version +
                      " was built without CUDA; install a CUDA build of torch");
  }
  void* older = older_symbol != nullptr ? libtorch->library.find(older_symbol) : nullptr;
  return older != nullptr ? reinterpret_cast<Function*>(older)
                          : libtorch->require<Function>(symbol);
}

void add_cuda_entries(tw_table& table);

}  // namespace torchwick::runtime
