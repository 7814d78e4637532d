// torch's Python objects: tensors, dtypes, devices and the like. All of this needs the GIL.
#pragma once

#include <torchwick/abi.h>

#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// That a torch.Tensor keeps its at::Tensor just after its header. This one needs the GIL.
extern const LayoutCheck tensor_object_layout;

inline bool is_tensor(PyObject* object) {
  return type_of(object) == libtorch->tensor_class ||
         PyType_IsSubtype(type_of(object), libtorch->tensor_base_class) != 0;
}

tw_tensor tensor_through_shim(PyObject* tensor);

// Borrowed from the object.
inline tw_tensor tensor_in(PyObject* tensor) {
  return tensor_object_layout.holds() ? libtorch->handle(body_of<void*>(tensor))
                                      : tensor_through_shim(tensor);
}

Reference tensor_object(tw_tensor tensor);

// For a dtype, layout, memory format or device, by the tag that `out` has. False if the object is
// of another type.
bool read_torch_value(PyObject* object, tw_value& out);

// For None, a number, a tensor, a generator, or one of those four.
Reference value_object(const tw_value& value);

}  // namespace torchwick::runtime
