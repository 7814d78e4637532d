// torch's cuSPARSE handle, which is set to its current stream. cuda.h includes this.
#pragma once

#include <cusparse.h>
#include <torchwick_lean/aten_table.h>

#define TORCH_CUDASPARSE_CHECK(expression)                                \
  do {                                                                    \
    const cusparseStatus_t torchwick_status = expression;                 \
    TORCH_CHECK(torchwick_status == CUSPARSE_STATUS_SUCCESS,              \
                "CUDA error: ", cusparseGetErrorString(torchwick_status), \
                " when calling `" #expression "`");                       \
  } while (0)

namespace at::cuda {
inline namespace torchwick_v1 {
inline cusparseHandle_t getCurrentCUDASparseHandle() {
  return reinterpret_cast<cusparseHandle_t>(torchwick::lean::act(TW_CUSPARSE_HANDLE));
}
}  // namespace torchwick_v1
}  // namespace at::cuda
