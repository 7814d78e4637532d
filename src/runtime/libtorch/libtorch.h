// What the runtime knows of the torch in this process, which it reaches without torch's headers.
//
// Metadata comes from torch's stable C shim; see shim.h. The shim loses exceptions and cannot pass
// scalars, so the rest goes to the exported C++ functions that a full build calls. Those are
// private to torch, so each has a second route for a torch that lacks it; see exports.h.
#pragma once

#include <torchwick/abi.h>

#include <cstdint>
#include <string>

#include "runtime/cpython/api.h"
#include "runtime/libtorch/layouts.h"
#include "runtime/loader/loader.h"
#include "runtime/torch_abi/torch_abi.h"

namespace torchwick::runtime {

// See embedded/torch_facts.py.
struct Libtorch {
  RawTensor raw(tw_tensor tensor) const { return {tensor != nullptr ? tensor : undefined}; }
  tw_tensor handle(void* impl) const {
    return impl != undefined ? static_cast<tw_tensor>(impl) : nullptr;
  }

  void* undefined = nullptr;
  int32_t undefined_dtype = 0;
  std::string version;
  bool has_gpu_support = false;
  // Zero if this torch does not tell.
  uint64_t autograd_keys = 0;
  uint64_t view_key = 0;
  uint64_t mode_keys = 0;
  std::string int_annotation;
  bool has_pybind_3_1 = false;

  PyObject* tensor_class = nullptr;
  PyObject* tensor_base_class = nullptr;
  PyObject* default_generator = nullptr;
  // torch.float64, torch.sparse_csr, torch.channels_last_3d and torch.device("meta", 3).
  PyObject* a_dtype = nullptr;
  PyObject* a_layout = nullptr;
  PyObject* a_memory_format = nullptr;
  PyObject* a_device = nullptr;
};

// Filled in once, before any binary is given the table.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): without that much memory nothing loads
inline Libtorch* const libtorch = new Libtorch;

}  // namespace torchwick::runtime
