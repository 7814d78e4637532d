// The names that CUDA's libraries have for dtypes.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#error "library types for ROCm need torch's own headers"
#endif

#include <cuda.h>
#include <library_types.h>
#include <torchwick_lean/aten.h>

namespace at::cuda {
inline namespace torchwick_v1 {

inline cudaDataType ScalarTypeToCudaDataType(const ScalarType& type) {
  constexpr std::pair<ScalarType, cudaDataType> kTypes[] = {{kFloat, CUDA_R_32F},
                                                            {kHalf, CUDA_R_16F},
                                                            {kBFloat16, CUDA_R_16BF},
                                                            {kDouble, CUDA_R_64F},
                                                            {kFloat8_e4m3fn, CUDA_R_8F_E4M3},
                                                            {kFloat8_e5m2, CUDA_R_8F_E5M2},
#if CUDA_VERSION >= 12080
                                                            {kFloat4_e2m1fn_x2, CUDA_R_4F_E2M1},
#endif
                                                            {kByte, CUDA_R_8U},
                                                            {kChar, CUDA_R_8I},
                                                            {kShort, CUDA_R_16I},
                                                            {kInt, CUDA_R_32I},
                                                            {kLong, CUDA_R_64I},
                                                            {kComplexHalf, CUDA_C_16F},
                                                            {kComplexFloat, CUDA_C_32F},
                                                            {kComplexDouble, CUDA_C_64F}};
  for (const auto& [ours, theirs] : kTypes) {
    if (ours == type) {
      return theirs;
    }
  }
  TORCH_INTERNAL_ASSERT(false, "Cannot convert ScalarType ", type, " to cudaDataType.")
  return {};
}

template <class T>
cudaDataType getCudaDataType() {
  return ScalarTypeToCudaDataType(ScalarType{CppTypeToScalarType<T>::value});
}

}  // namespace torchwick_v1
}  // namespace at::cuda
