// torch's cuBLAS handles, which are set to its current stream. cuda.h includes this.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#error "BLAS handles for ROCm need torch's own headers"
#endif

#include <cublas_v2.h>
#ifdef TORCHWICK_USES_CUBLAS_LT
#include <cublasLt.h>
#endif
#include <torchwick_lean/error.h>

namespace torchwick::lean {

inline const char* blas_status_name(cublasStatus_t status) {
  const char* name = nullptr;
  check(runtime()->cuda_blas_status_name(status, &name));
  return name;
}

}  // namespace torchwick::lean

#define TORCH_CUDABLAS_CHECK(expression)                                               \
  do {                                                                                 \
    const cublasStatus_t torchwick_status = expression;                                \
    TORCH_CHECK(torchwick_status == CUBLAS_STATUS_SUCCESS,                             \
                "CUDA error: ", ::torchwick::lean::blas_status_name(torchwick_status), \
                " when calling `" #expression "`");                                    \
  } while (0)

namespace at::cuda {
inline namespace torchwick_v1 {

inline cublasHandle_t getCurrentCUDABlasHandle() {
  void* handle = nullptr;
  torchwick::lean::check(torchwick::lean::runtime()->cuda_blas_handle(&handle));
  return static_cast<cublasHandle_t>(handle);
}

#ifdef TORCHWICK_USES_CUBLAS_LT
inline cublasLtHandle_t getCurrentCUDABlasLtHandle() {
  void* handle = nullptr;
  torchwick::lean::check(torchwick::lean::runtime()->cuda_blas_lt_handle(&handle));
  return static_cast<cublasLtHandle_t>(handle);
}
#endif

}  // namespace torchwick_v1
}  // namespace at::cuda
