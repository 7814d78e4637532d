#include "runtime/libtorch/cuda.h"

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/operator_calls.h"
#include "runtime/libtorch/rocm_names.h"

namespace torchwick::runtime {
namespace {

Export<RawStream(int8_t)> current_stream{"_ZN3c104cuda20getCurrentCUDAStreamEa",
                                         Expected::kWithGpu};
Export<RawStream(int8_t)> default_stream{"_ZN3c104cuda20getDefaultCUDAStreamEa",
                                         Expected::kWithGpu};
Export<RawStream(bool, int8_t)> pooled_stream{"_ZN3c104cuda17getStreamFromPoolEba",
                                              Expected::kWithGpu};
Export<RawStream(void*, int8_t)> external_stream{
    "_ZN3c104cuda21getStreamFromExternalEP11CUstream_sta", Expected::kWithGpu};
Export<void*(const RawStream&)> stream_handle{"_ZNK3c104cuda10CUDAStream6streamEv",
                                              Expected::kWithGpu};
Export<void(RawStream)> set_current_stream{"_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE",
                                           Expected::kWithGpu};
// The second serves a torch that does not export the first.
Export<void(const RawStream&)> synchronize_stream{"_ZNK3c104cuda10CUDAStream11synchronizeEv",
                                                  Expected::kSometimesWithGpu};
Export<int32_t(void*, int32_t)> synchronize_handle{"torch_cuda_stream_synchronize",
                                                   Expected::kWithGpu};

Export<void(int32_t, const char*, const char*, uint32_t, bool, void*)> check_status{
    "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jbPNS0_19CUDAErrorLogCaptureE",
    Expected::kWithGpu, "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jb"};
Export<int32_t(int32_t, const char*, const char*, uint32_t, bool, char**)> status_message{
    "torch_c10_cuda_check_msg", Expected::kWithGpu};
Export<void(char*)> free_status_message{"torch_c10_cuda_free_error_msg", Expected::kWithGpu};

Export<const char*(int32_t)> name_blas_status{
    "_ZN2at4cuda4blas19_cublasGetErrorEnumE14cublasStatus_t", Expected::kWithGpu};

// A ROCm torch with names of its own also gives its streams a device type of their own.
bool has_hip_names() {
  static const bool found =
      find_export(rocm_symbol(cuda::current_device.name(), true).c_str()) != nullptr &&
      find_export(cuda::current_device.name()) == nullptr;
  return found;
}

RawStream raw_stream(const tw_stream& stream) {
  constexpr int8_t kHip = 6;
  return {{has_hip_names() ? kHip : kCuda, static_cast<int8_t>(stream.device)}, stream.id};
}

bool has_stream_functions() {
  return current_stream && default_stream && pooled_stream && external_stream && stream_handle &&
         set_current_stream;
}

bool streams_are_direct() {
  require_gpu_support();
  return has_stream_functions() && stream_layout.holds();
}

}  // namespace

void* find_cuda_export(const char* name) {
  void* found = find_export(name);
  return found != nullptr || name[0] != '_'
             ? found
             : find_export(rocm_symbol(name, has_hip_names()).c_str());
}

void check_gpu_functions() {
  if (!cuda::current_device || !cuda::exchange_device || !cuda::restore_device ||
      !has_stream_functions()) {
    throw std::runtime_error(
        "this torch does not export its functions for GPU devices and streams");
  }
}

tw_stream get_stream(int32_t kind, int8_t device, const tw_stream& given) {
  if (streams_are_direct()) {
    const RawStream stream = kind == TW_STREAM_CURRENT   ? current_stream(device)
                             : kind == TW_STREAM_DEFAULT ? default_stream(device)
                             : kind == TW_STREAM_EXTERNAL
                                 ? external_stream(given.handle, device)
                                 : pooled_stream(kind == TW_STREAM_POOL_HIGH_PRIORITY, device);
    if (stream.device.type == raw_stream({}).device.type &&
        (device == -1 || stream.device.index == device)) {
      return {stream.id, stream_handle(stream), stream.device.index};
    }
    stream_layout.fail();
  }
  const PythonCall call(
      "cuda.stream",
      {routed(kind), routed(device),
       span_value(TW_POINTER, kind == TW_STREAM_EXTERNAL ? given.handle : nullptr, 0)});
  return {integer_of(call.item(0)), reinterpret_cast<void*>(integer_of(call.item(1))),
          static_cast<int32_t>(integer_of(call.item(2)))};
}

void set_stream(const tw_stream& stream) {
  if (streams_are_direct()) {
    return set_current_stream(raw_stream(stream));
  }
  const PythonCall call("cuda.set_stream", {routed(stream.id), routed(stream.device)});
}

void synchronize(const tw_stream& stream) {
  if (synchronize_stream && streams_are_direct()) {
    synchronize_stream(raw_stream(stream));
  } else if (synchronize_handle(stream.handle, stream.device) != 0) {
    throw_shim_error("CUDA error while waiting for a stream");
  }
}

const char* blas_status_name(int32_t status) {
  static constexpr std::pair<int32_t, const char*> kNames[] = {
      {0, "CUBLAS_STATUS_SUCCESS"},           {1, "CUBLAS_STATUS_NOT_INITIALIZED"},
      {3, "CUBLAS_STATUS_ALLOC_FAILED"},      {7, "CUBLAS_STATUS_INVALID_VALUE"},
      {8, "CUBLAS_STATUS_ARCH_MISMATCH"},     {11, "CUBLAS_STATUS_MAPPING_ERROR"},
      {13, "CUBLAS_STATUS_EXECUTION_FAILED"}, {14, "CUBLAS_STATUS_INTERNAL_ERROR"},
      {15, "CUBLAS_STATUS_NOT_SUPPORTED"}};
  if (name_blas_status) {
    return name_blas_status(status);
  }
  const auto* found = std::ranges::find(kNames, status, &std::pair<int32_t, const char*>::first);
  return found != std::end(kNames) ? found->second : "<unknown>";
}

void throw_cuda_error(int32_t status, const char* description, const tw_location& where) {
  if (check_status) {
    check_status(status, where.file, where.function, where.line, true, nullptr);
  }
  char* text = nullptr;
  if (status_message &&
      status_message(status, where.file, where.function, where.line, true, &text) == 0 &&
      text != nullptr) {
    const std::string message = text;
    free_status_message(text);
    throw_python_error("AcceleratorError", message);
  }
  throw_torch_error(std::string("CUDA error: ") + description);
}

}  // namespace torchwick::runtime
