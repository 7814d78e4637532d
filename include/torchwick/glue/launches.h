// Reports a launch with <<<>>> that failed, where nobody else would or where the fix is known.
//
// Every other call gives the source its status, so what to do about it is the source's business.
// So is a launch, once the source has asked for the last error, or if it could do that later.
//
// The generated glue file defines TORCHWICK_GPU_TARGETS, and TORCHWICK_READS_LAST_ERROR as 0 or 1.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <torchwick/abi.h>
#include <torchwick/glue/cudart.h>

extern "C" __attribute__((visibility("hidden"))) const tw_table* torchwick_table;

namespace {

volatile uint64_t failed_launches = 0;
__thread bool is_in_chevrons = false;
__thread bool has_unseen_failure = false;

struct Extent {
  unsigned x, y, z;
};

int noted(int status) {
  if (status != 0) {
    has_unseen_failure = true;
    __atomic_fetch_add(&failed_launches, 1, __ATOMIC_RELAXED);
  }
  return status;
}

// Each of these stands in a slot, and calls what was there.
template <int Which>
void* watched = nullptr;

template <int Which>
int configure(Extent grid, Extent block, size_t memory, void* stream) {
  const int status =
      reinterpret_cast<decltype(&configure<0>)>(watched<Which>)(grid, block, memory, stream);
  is_in_chevrons = status == 0;
  return noted(status);
}

template <int Which>
int launch(void* kernel, Extent grid, Extent block, void** arguments, size_t memory, void* stream) {
  const bool drops_status = is_in_chevrons;
  is_in_chevrons = false;
  const int status = reinterpret_cast<decltype(&launch<1>)>(watched<Which>)(
      kernel, grid, block, arguments, memory, stream);
  return drops_status ? noted(status) : status;
}

template <int Which>
int read_last_error() {
  has_unseen_failure = false;
  return reinterpret_cast<int (*)()>(watched<Which>)();
}

#ifdef TORCHWICK_CUDART_PATH
__thread bool called_missing_function = false;

const char* missing_text() {
  return "this extension was built to stay in torchwick's cache, and has no CUDA runtime of its "
         "own. torch has no " TORCHWICK_CUDART_SONAME " that serves it, and " TORCHWICK_CUDART_PATH
         " cannot be opened. Build it again, with output= if it is to be moved";
}

// The source may ignore the status, so the call into it fails too.
int missing_cuda_function() {
  constexpr int kInitializationError = 3;
  called_missing_function = true;
  return noted(kInitializationError);
}

void fill_empty_slots() {
  void* library = nullptr;
  for (const auto& slot : cudart_slots) {
    if (*slot.target == nullptr) {
      library = library != nullptr ? library : dlopen(TORCHWICK_CUDART_PATH, RTLD_LAZY);
      *slot.target = library != nullptr ? dlsym(library, slot.name) : nullptr;
    }
    if (*slot.target == nullptr) {
      *slot.target = __builtin_strncmp(slot.name, "cudaGetError", 12) == 0
                         ? reinterpret_cast<void*>(missing_text)
                         : reinterpret_cast<void*>(missing_cuda_function);
    }
  }
}
#endif

// Which of these a toolkit has depends on its release.
template <class Function>
void watch(const char* name, Function* watcher, void*& previous) {
  for (const auto& slot : cudart_slots) {
    if (__builtin_strcmp(slot.name, name) == 0) {
      previous = *slot.target;
      *slot.target = reinterpret_cast<void*>(watcher);
    }
  }
}

// Runs before the constructors with which nvcc registers kernels.
__attribute__((constructor(101))) void prepare_cudart() {
  choose_cudart();
#ifdef TORCHWICK_CUDART_PATH
  fill_empty_slots();
#endif
  watch("__cudaPushCallConfiguration", configure<0>, watched<0>);
  watch("cudaLaunchKernel", launch<1>, watched<1>);
  watch("cudaLaunchKernel_ptsz", launch<2>, watched<2>);
  watch("__cudaLaunchKernel", launch<3>, watched<3>);
  watch("__cudaLaunchKernel_ptsz", launch<4>, watched<4>);
  watch("cudaGetLastError", read_last_error<5>, watched<5>);
  watch("cudaPeekAtLastError", read_last_error<6>, watched<6>);
}

const char* advice_for(int status) {
  enum {
    kStubLibrary = 34,
    kInsufficientDriver = 35,
    kNoDevice = 100,
    kNoKernelImage = 209,
    kUnsupportedPtx = 222
  };
  if (status == kStubLibrary || status == kInsufficientDriver || status == kNoDevice) {
    return ". This extension needs an NVIDIA GPU and a driver for " TORCHWICK_CUDART_SONAME;
  }
  if (status == kNoKernelImage || status == kUnsupportedPtx) {
    return ". This extension was built for " TORCHWICK_GPU_TARGETS
           "; rebuild it with this GPU in TORCH_CUDA_ARCH_LIST";
  }
  return "";
}

const char* gpu_failure() {
#ifdef TORCHWICK_CUDART_PATH
  if (called_missing_function) {
    called_missing_function = false;
    return missing_text();
  }
#endif
  const int status =
      has_unseen_failure ? reinterpret_cast<int (*)()>(torchwick_slot_cudaPeekAtLastError)() : 0;
  const char* advice = advice_for(status);
  if (status == 0 || (shares_cudart && (TORCHWICK_READS_LAST_ERROR || *advice == '\0'))) {
    return nullptr;
  }
  static __thread char message[512];
  snprintf(message, sizeof(message), "CUDA error: %s%s",
           reinterpret_cast<const char* (*)(int)>(torchwick_slot_cudaGetErrorString)(status),
           advice);
  if (!TORCHWICK_READS_LAST_ERROR) {
    reinterpret_cast<int (*)()>(torchwick_slot_cudaGetLastError)();
    return message;
  }
  // The error stays for the source to find. torch cannot, so a warning says that it is there.
  const tw_location where = {"a kernel launch", "torchwick", 0};
  tw_value text = {TW_STRING, {0}, {-1}};
  text.p = message;
  if (tw_error error = torchwick_table->warn(&where, &text, 1)) {
    torchwick_table->error_release(error);
  }
  return nullptr;
}

}  // namespace
