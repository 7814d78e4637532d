// torch's cuDNN handle, which is set to its current stream.
#pragma once

#include <torchwick_lean/aten_table.h>

#define AT_CUDNN_CHECK(expression, ...)                                                  \
  do {                                                                                   \
    const cudnnStatus_t torchwick_status = expression;                                   \
    TORCH_CHECK(torchwick_status == CUDNN_STATUS_SUCCESS,                                \
                "cuDNN error: ", cudnnGetErrorString(torchwick_status),                  \
                torchwick_status == CUDNN_STATUS_NOT_SUPPORTED                           \
                    ? ". This error may appear if you passed in a non-contiguous input." \
                    : "",                                                                \
                ##__VA_ARGS__);                                                          \
  } while (0)

// As cudnn.h declares it. That comes with ATen/cudnn/Handle.h.
struct cudnnContext;

namespace at::native {
inline namespace torchwick_v1 {
inline cudnnContext* getCudnnHandle() {
  return reinterpret_cast<cudnnContext*>(torchwick::lean::act(TW_CUDNN_HANDLE));
}
}  // namespace torchwick_v1
}  // namespace at::native
