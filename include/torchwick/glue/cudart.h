// Gives a lean binary a CUDA runtime wherever it is loaded.
//
// A full build shares torch's libcudart, and with it the "last error" through which torch reports
// a failed launch. A lean binary must behave the same, yet also load beside a torch that has
// another CUDA major or none. So it carries the static runtime, and the linker sends every call
// through a slot (--wrap). At load the slots move to torch's library if that is the same major.
// Otherwise they stay, and failures that torch can no longer see are reported by gpu_failure().
//
// The generated glue file defines TORCHWICK_CUDART_SONAME, TORCHWICK_GPU_TARGETS and
// TORCHWICK_CUDART_FUNCTIONS(X), which calls X(name, counted) for each function of the runtime.
#pragma once

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <torchwick/glue/jump.h>

#define TORCHWICK_FORWARD(name, counted)                                               \
  void __real_##name();                                                                \
  void* torchwick_slot_##name = reinterpret_cast<void*>(__real_##name);                \
  asm(".pushsection .text\n.p2align 2\n.globl __wrap_" #name "\n.hidden __wrap_" #name \
      "\n.type __wrap_" #name ", %function\n__wrap_" #name                             \
      ":\n" TORCHWICK_COUNT_##counted TORCHWICK_JUMP("torchwick_slot_" #name) ".popsection\n");
#define TORCHWICK_SLOT(name, counted) {#name, &torchwick_slot_##name},

#pragma GCC visibility push(hidden)
extern "C" {
volatile uint64_t torchwick_gpu_calls = 0;
TORCHWICK_CUDART_FUNCTIONS(TORCHWICK_FORWARD)
}
#pragma GCC visibility pop

static const struct {
  const char* name;
  void** target;
} cudart_slots[] = {TORCHWICK_CUDART_FUNCTIONS(TORCHWICK_SLOT)};

static bool shares_cudart = false;

// Runs before the constructors with which nvcc registers kernels.
__attribute__((constructor(101))) static void share_cudart() {
  void* library = dlopen(TORCHWICK_CUDART_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) {
    return;
  }
  // Kernels are registered and launched through the __cuda functions, which must all be one
  // runtime's. An older library may lack some.
  for (const auto& slot : cudart_slots) {
    const bool generated_code_calls_it =
        slot.name[0] == '_' && __builtin_strcmp(slot.name, "__cudaGetProcAddress") != 0;
    if (generated_code_calls_it && dlsym(library, slot.name) == nullptr) {
      return;
    }
  }
  for (const auto& slot : cudart_slots) {
    if (void* shared = dlsym(library, slot.name)) {
      *slot.target = shared;
    }
  }
  shares_cudart = true;
}

static const char* gpu_failure() {
  enum {
    kStubLibrary = 34,
    kInsufficientDriver = 35,
    kNoDevice = 100,
    kNoKernelImage = 209,
    kUnsupportedPtx = 222
  };
  const int status = reinterpret_cast<int (*)()>(torchwick_slot_cudaPeekAtLastError)();
  const bool no_gpu =
      status == kStubLibrary || status == kInsufficientDriver || status == kNoDevice;
  const bool wrong_gpu = status == kNoKernelImage || status == kUnsupportedPtx;
  if (status == 0 || (shares_cudart && !no_gpu && !wrong_gpu)) {
    return nullptr;
  }
  reinterpret_cast<int (*)()>(torchwick_slot_cudaGetLastError)();
  const char* advice = "";
  if (no_gpu) {
    advice = ". This extension needs an NVIDIA GPU and a driver for " TORCHWICK_CUDART_SONAME;
  } else if (wrong_gpu) {
    advice = ". This extension was built for " TORCHWICK_GPU_TARGETS
             "; rebuild it with this GPU in TORCH_CUDA_ARCH_LIST";
  }
  static __thread char message[512];
  snprintf(message, sizeof(message), "CUDA error: %s%s",
           reinterpret_cast<const char* (*)(int)>(torchwick_slot_cudaGetErrorString)(status),
           advice);
  return message;
}
