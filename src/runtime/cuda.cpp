#include "runtime/cuda.h"

#include "runtime/errors.h"
#include "runtime/libtorch.h"
#include "runtime/rocm_names.h"

namespace torchwick::runtime {
namespace {

constexpr const char* kCurrentDevice = "_ZN3c104cuda14current_deviceEv";
constexpr const char* kExchangeDevice = "_ZN3c104cuda14ExchangeDeviceEa";
constexpr const char* kMaybeSetDevice = "_ZN3c104cuda14MaybeSetDeviceEa";
constexpr const char* kCurrentStream = "_ZN3c104cuda20getCurrentCUDAStreamEa";
constexpr const char* kDefaultStream = "_ZN3c104cuda20getDefaultCUDAStreamEa";
constexpr const char* kPooledStream = "_ZN3c104cuda17getStreamFromPoolEba";
constexpr const char* kStreamHandle = "_ZNK3c104cuda10CUDAStream6streamEv";
constexpr const char* kSetStream = "_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE";

// A ROCm torch with names of its own also gives its streams a device type of their own.
bool has_hip_names() {
  static const bool found =
      libtorch->library.find(rocm_symbol(kCurrentDevice, true).c_str()) != nullptr &&
      libtorch->library.find(kCurrentDevice) == nullptr;
  return found;
}

int8_t stream_device_type() {
  constexpr int8_t kHip = 6;
  return has_hip_names() ? kHip : kCuda;
}

int32_t exchange_device(int32_t device) {
  static auto* const current = cuda_function<int8_t()>(kCurrentDevice);
  static auto* const exchange = cuda_function<int8_t(int8_t)>(kExchangeDevice);
  return device == -1 ? current() : exchange(static_cast<int8_t>(device));
}

// Runs in destructors, so like torch's guard it reports nothing.
void restore_device(int32_t device) {
  tw_error error = guarded([&] {
    static auto* const restore = cuda_function<int(int8_t)>(kMaybeSetDevice);
    restore(static_cast<int8_t>(device));
  });
  if (error != nullptr) {
    release_error(error);
  }
}

tw_stream get_stream(int32_t kind, int8_t device, const tw_stream& given) {
  static auto* const current = cuda_function<RawStream(int8_t)>(kCurrentStream);
  static auto* const standard = cuda_function<RawStream(int8_t)>(kDefaultStream);
  static auto* const pooled = cuda_function<RawStream(bool, int8_t)>(kPooledStream);
  static auto* const handle = cuda_function<void*(const RawStream*)>(kStreamHandle);
  RawStream stream{};
  if (kind == TW_STREAM_CURRENT) {
    stream = current(device);
  } else if (kind == TW_STREAM_DEFAULT) {
    stream = standard(device);
  } else if (kind == TW_STREAM_EXTERNAL) {
    stream = cuda_function<RawStream(void*, int8_t)>(
        "_ZN3c104cuda21getStreamFromExternalEP11CUstream_sta")(given.handle, device);
  } else {
    stream = pooled(kind == TW_STREAM_POOL_HIGH_PRIORITY, device);
  }
  if (stream.device.type != stream_device_type() ||
      (device != -1 && stream.device.index != device)) {
    throw_torch_error("torch " + libtorch->version +
                      " has streams that this torchwick does not know");
  }
  return {stream.id, handle(&stream), stream.device.index};
}

RawStream raw_stream(const tw_stream& stream) {
  return {{stream_device_type(), static_cast<int8_t>(stream.device)}, stream.id};
}

void synchronize(const tw_stream& stream) {
  const RawStream raw = raw_stream(stream);
  if (void* method = find_cuda_symbol("_ZNK3c104cuda10CUDAStream11synchronizeEv")) {
    reinterpret_cast<void (*)(const RawStream*)>(method)(&raw);
  } else if (cuda_function<int32_t(void*, int32_t)>("torch_cuda_stream_synchronize")(
                 stream.handle, stream.device) != 0) {
    throw_torch_error("CUDA error while waiting for a stream");
  }
}

void throw_cuda_error(int32_t status, const char* description, const tw_location& where) {
  if (torch_has_cuda()) {
    cuda_function<void(int32_t, const char*, const char*, uint32_t, bool, void*)>(
        "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jbPNS0_19CUDAErrorLogCaptureE",
        "_ZN3c104cuda29c10_cuda_check_implementationEiPKcS2_jb")(status, where.file, where.function,
                                                                 where.line, true, nullptr);
  }
  throw_torch_error(std::string("CUDA error: ") + description);
}

}  // namespace

void* find_cuda_symbol(const char* symbol) {
  void* found = libtorch->library.find(symbol);
  return found != nullptr || symbol[0] != '_'
             ? found
             : libtorch->library.find(rocm_symbol(symbol, has_hip_names()).c_str());
}

bool torch_has_cuda() {
  static const bool found = find_cuda_symbol(kCurrentDevice) != nullptr;
  return found;
}

void check_gpu_functions() {
  for (const char* symbol : {kCurrentDevice, kExchangeDevice, kMaybeSetDevice, kCurrentStream,
                             kDefaultStream, kPooledStream, kStreamHandle, kSetStream}) {
    if (find_cuda_symbol(symbol) == nullptr) {
      throw std::runtime_error("this torch does not export " + demangle(symbol));
    }
  }
}

void add_cuda_entries(tw_table& table) {
  table.cuda_exchange_device = [](int32_t device, int32_t* previous) {
    return guarded([&] { *previous = exchange_device(device); });
  };
  table.cuda_restore_device = restore_device;
  table.cuda_stream = [](int32_t kind, int32_t device, tw_stream* out) {
    return guarded([&] { *out = get_stream(kind, static_cast<int8_t>(device), *out); });
  };
  table.cuda_set_stream = [](const tw_stream* stream) {
    return guarded([&] {
      static auto* const set = cuda_function<void(RawStream)>(kSetStream);
      set(raw_stream(*stream));
    });
  };
  table.cuda_synchronize_stream = [](const tw_stream* stream) {
    return guarded([&] { synchronize(*stream); });
  };
  table.cuda_blas_handle = [](void** out) {
    return guarded([&] {
      static auto* const get = cuda_function<void*(bool)>(
          "_ZN2at4cuda24getCurrentCUDABlasHandleEb", "_ZN2at4cuda24getCurrentCUDABlasHandleEv");
      *out = get(true);
    });
  };
  table.cuda_blas_lt_handle = [](void** out) {
    return guarded([&] {
      static auto* const get = cuda_function<void*()>("_ZN2at4cuda26getCurrentCUDABlasLtHandleEv");
      *out = get();
    });
  };
  table.cuda_blas_status_name = [](int32_t status, const char** out) {
    return guarded([&] {
      *out = cuda_function<const char*(int32_t)>(
          "_ZN2at4cuda4blas19_cublasGetErrorEnumE14cublasStatus_t")(status);
    });
  };
  table.cuda_error = [](int32_t status, const char* description, const tw_location* where) {
    return guarded([&] { throw_cuda_error(status, description, *where); });
  };
}

}  // namespace torchwick::runtime
