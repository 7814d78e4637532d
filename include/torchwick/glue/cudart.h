// Gives a lean binary a CUDA runtime wherever it is loaded.
//
// A full build shares torch's libcudart, and with it the "last error" through which torch reports
// a failed launch. A lean binary must behave the same, yet also load beside a torch that has
// another CUDA major or none. So the linker sends every call through a slot (--wrap). At load the
// slots move to torch's library if that is the same major, and to whatever the dynamic loader would
// have put before it, such as a hook in LD_PRELOAD.
//
// The other slots lead to the binary's own runtime. That is the static one, unless the binary is to
// stay in the cache. Then it is the toolkit's shared library, which is opened only if it is needed.
//
// The generated glue file defines TORCHWICK_CUDART_SONAME, TORCHWICK_CUDART_FUNCTIONS(X), which
// calls X(name) for each slot, and TORCHWICK_CUDART_PATH if there is no static runtime.
#pragma once

#include <dlfcn.h>
#include <torchwick/glue/python.h>
#include <torchwick/glue/slots.h>

#ifdef TORCHWICK_CUDART_PATH
#define TORCHWICK_DEFINE_SLOT(name) void* torchwick_slot_##name = nullptr;
#else
#define TORCHWICK_DEFINE_SLOT(name) \
  void __real_##name();             \
  void* torchwick_slot_##name = reinterpret_cast<void*>(__real_##name);
#endif
#define TORCHWICK_FORWARD(name) TORCHWICK_DEFINE_SLOT(name) TORCHWICK_JUMP_THROUGH_SLOT(name)
#define TORCHWICK_SLOT(name) {#name, &torchwick_slot_##name},

#pragma GCC visibility push(hidden)
extern "C" {
TORCHWICK_CUDART_FUNCTIONS(TORCHWICK_FORWARD)
}
#pragma GCC visibility pop

static const struct {
  const char* name;
  void** target;
} cudart_slots[] = {TORCHWICK_CUDART_FUNCTIONS(TORCHWICK_SLOT)};

static bool shares_cudart = false;

// Null unless torch has this major version, with all that the binary needs of it.
static void* torchs_cudart() {
  void* torch = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  if (torch == nullptr) {
    import_quietly("torch");
    torch = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
  }
  // Something other than torch may have opened a library of this name.
  void* library = dlopen(TORCHWICK_CUDART_SONAME, RTLD_LAZY | RTLD_NOLOAD);
  if (torch == nullptr || library == nullptr ||
      dlsym(torch, "cudaGetLastError") != dlsym(library, "cudaGetLastError")) {
    return nullptr;
  }
  // Kernels are registered and launched through the __cuda functions, which must all be one
  // runtime's. An older library may lack some.
  for (const auto& slot : cudart_slots) {
    const bool generated_code_calls_it =
        slot.name[0] == '_' && __builtin_strcmp(slot.name, "__cudaGetProcAddress") != 0;
    if (generated_code_calls_it && dlsym(library, slot.name) == nullptr) {
      return nullptr;
    }
  }
  return library;
}

// The loader would pass over another CUDA runtime, whose symbols have another version. dlsym does
// not, and dlvsym passes over hooks too.
static bool is_hook(void* function) {
  Dl_info found = {};
  if (function == nullptr || dladdr(function, &found) == 0) {
    return false;
  }
  const char* slash = __builtin_strrchr(found.dli_fname, '/');
  const char* file = slash != nullptr ? slash + 1 : found.dli_fname;
  return __builtin_strncmp(file, "libcudart", 9) != 0 || (file[9] != '.' && file[9] != '-');
}

static void choose_cudart() {
  void* library = torchs_cudart();
  shares_cudart = library != nullptr;
  for (const auto& slot : cudart_slots) {
    void* shared = shares_cudart ? dlsym(library, slot.name) : nullptr;
    void* first = dlsym(RTLD_DEFAULT, slot.name);
    if (void* chosen = first != shared && is_hook(first) ? first : shared) {
      *slot.target = chosen;
    }
  }
}
