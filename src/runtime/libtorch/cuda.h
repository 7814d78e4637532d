// torch's CUDA functions. A torch for ROCm counts, and its functions are found by their CUDA names.
// Beside a CPU-only torch a binary with GPU code still loads, and calling one of these throws.
#pragma once

#include <torchwick/abi.h>

#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {

namespace cuda {

// Where a release added a last parameter, the older function ignores the extra argument.
inline Routed<int8_t()> current_device{"_ZN3c104cuda14current_deviceEv", "cuda.current_device",
                                       Expected::kWithGpu};
inline Routed<void(int8_t, bool)> set_device{"_ZN3c104cuda10set_deviceEab", "cuda.set_device",
                                             Expected::kWithGpu};
inline Routed<int8_t(int8_t)> exchange_device{"_ZN3c104cuda14ExchangeDeviceEa",
                                              "cuda.exchange_device", Expected::kWithGpu};
inline Routed<int(int8_t)> restore_device{"_ZN3c104cuda14MaybeSetDeviceEa", "cuda.exchange_device",
                                          Expected::kWithGpu};

inline Routed<void*(bool)> blas_handle{"_ZN2at4cuda24getCurrentCUDABlasHandleEb",
                                       "cuda.blas_handle", Expected::kWithGpu,
                                       "_ZN2at4cuda24getCurrentCUDABlasHandleEv"};
inline Routed<void*()> blas_lt_handle{"_ZN2at4cuda26getCurrentCUDABlasLtHandleEv",
                                      "cuda.blas_lt_handle", Expected::kWithGpu};
// Python has no way to these, and a torch for ROCm has others.
inline Export<void*()> sparse_handle{"_ZN2at4cuda26getCurrentCUDASparseHandleEv",
                                     Expected::kSometimesWithGpu};
inline Export<void*()> dnn_handle{"_ZN2at6native14getCudnnHandleEv", Expected::kSometimesWithGpu};

}  // namespace cuda

// Null if this torch has it under neither its CUDA name nor its ROCm one.
void* find_cuda_export(const char* name);

// Throws unless this torch exports the functions that streams and guards need.
void check_gpu_functions();

// `kind` is a tw_stream_kind. An external stream has the handle of `given`.
tw_stream get_stream(int32_t kind, int8_t device, const tw_stream& given);
void set_stream(const tw_stream& stream);
void synchronize(const tw_stream& stream);

const char* blas_status_name(int32_t status);

// Throws what torch does for a CUDA status other than success.
[[noreturn]] void throw_cuda_error(int32_t status, const char* description,
                                   const tw_location& where);

}  // namespace torchwick::runtime
