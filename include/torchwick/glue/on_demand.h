// Has each kernel compiled and registered when CUDA's runtime is first asked about it.
//
// The source names a kernel or a variable by an address on the host. Each function that takes such
// an address has a hook in its slot (see slots.h). If the code cannot be had, the hook throws: the
// source might ignore a status, and go on without the kernel's results.
//
// The generated file defines TORCHWICK_NAME, and TORCHWICK_HOOKS(X), which calls X(function,
// position, form) for each. It also defines TORCHWICK_OWN_SLOTS if cudart.h is not in the binary.
#pragma once

#include <stdint.h>
#include <torchwick/abi_kernels.h>
#include <torchwick/glue/python.h>
#include <torchwick/glue/slots.h>

#include <mutex>
#include <stdexcept>
#include <unordered_map>

extern "C" {
void** __cudaRegisterFatBinary(const void* wrapper);
void __cudaRegisterFatBinaryEnd(void** handle);
void __cudaRegisterFunction(void** handle, const void* host, const char* device, const char* name,
                            int limit, void*, void*, void*, void*, void*);
}

#ifdef TORCHWICK_OWN_SLOTS
// torch's runtime may be older than the toolkit, and lack some that the source does not call.
#define TORCHWICK_DECLARE_SLOT(name, position, form)                    \
  __attribute__((weak, visibility("default"))) void __real_##name();    \
  void* torchwick_slot_##name = reinterpret_cast<void*>(__real_##name); \
  TORCHWICK_JUMP_THROUGH_SLOT(name)
#else
#define TORCHWICK_DECLARE_SLOT(name, position, form) extern void* torchwick_slot_##name;
#endif

#pragma GCC visibility push(hidden)
extern "C" {
TORCHWICK_HOOKS(TORCHWICK_DECLARE_SLOT)
extern const char __start_torchwick_kernels[] __attribute__((weak));
extern const char __stop_torchwick_kernels[] __attribute__((weak));
}
#pragma GCC visibility pop

namespace {

struct HeldFile {
  const char* record;
  void (*list)(void**);
  void** whole = nullptr;  // its handle, once it is registered
};

struct HeldSymbol {
  HeldFile* file;
  const char* kernel;  // null for a variable
  bool is_ready = false;
};

// Constructors fill it, and after them it is only read. It outlasts the destructors.
std::unordered_map<const void*, HeldSymbol>& held_symbols() {
  static auto& symbols = *new std::unordered_map<const void*, HeldSymbol>();
  return symbols;
}

tw_kernel_compiler kernel_compiler = nullptr;
std::mutex registering;

void** start_module(const void* fatbin) {
  struct Wrapper {
    int magic, version;
    const void* fatbin;
    void* unused;
  };
  return __cudaRegisterFatBinary(new Wrapper{0x466243b1, 1, fatbin, nullptr});
}

void register_kernel(void** handle, const void* host, const char* name) {
  __cudaRegisterFunction(handle, host, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
}

void register_whole(HeldFile& file, const void* fatbin) {
  file.whole = start_module(fatbin);
  const auto is_waiting = [&](const HeldSymbol& each) {
    return each.file == &file && !each.is_ready;
  };
  for (const auto& [host, symbol] : held_symbols()) {
    if (is_waiting(symbol) && symbol.kernel != nullptr) {
      register_kernel(file.whole, host, symbol.kernel);
    }
  }
  file.list(file.whole);
  __cudaRegisterFatBinaryEnd(file.whole);
  for (auto& [host, symbol] : held_symbols()) {
    if (is_waiting(symbol)) {
      __atomic_store_n(&symbol.is_ready, true, __ATOMIC_RELEASE);
    }
  }
}

void make_ready(const void* host) {
  const auto found = held_symbols().find(host);
  if (found == held_symbols().end() || __atomic_load_n(&found->second.is_ready, __ATOMIC_ACQUIRE)) {
    return;
  }
  if (kernel_compiler == nullptr) {
    throw std::runtime_error(
        TORCHWICK_NAME
        " compiles its kernels when they are first used, for which it needs torchwick 0.2 or later "
        "in the Python that loads it; install that, or build it again with device_code=\"ahead\"");
  }
  HeldSymbol& symbol = found->second;
  const tw_kernel_request request = {
      __start_torchwick_kernels,
      static_cast<size_t>(__stop_torchwick_kernels - __start_torchwick_kernels),
      symbol.file->record, symbol.kernel};
  const tw_kernel_code code = kernel_compiler(&request);
  if (code.error != nullptr) {
    throw std::runtime_error(code.error);
  }
  const std::lock_guard<std::mutex> lock(registering);
  if (code.fatbin == nullptr || symbol.is_ready) {
    return;
  }
  if (code.is_whole_file != 0) {
    register_whole(*symbol.file, code.fatbin);
    return;
  }
  void** handle = start_module(code.fatbin);
  register_kernel(handle, host, symbol.kernel);
  __cudaRegisterFatBinaryEnd(handle);
  __atomic_store_n(&symbol.is_ready, true, __ATOMIC_RELEASE);
}

// How an argument names a kernel or a variable.
enum class Form { kAddress, kKernelNode, kAnyNode, kModule };

// None of these functions takes a floating-point number, or more than ten words.
using Word = void*;
using CudaFunction = int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

template <void** Slot>
CudaFunction* hooked = nullptr;

template <void** Slot, int Position, Form kForm>
int hook(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j) {
  Word words[] = {a, b, c, d, e, f};
  Word& word = words[Position];
  if (kForm == Form::kAddress || kForm == Form::kModule) {
    make_ready(word);
  } else if (word != nullptr && kForm == Form::kKernelNode) {
    make_ready(static_cast<Word*>(word)[0]);
  } else if (word != nullptr && *static_cast<int*>(word) == 0) {  // cudaGraphNodeTypeKernel
    make_ready(static_cast<Word*>(word)[2]);
  }
  // The host's first use of a managed variable names its file.
  if (kForm == Form::kModule && held_symbols().count(word) != 0) {
    if ((a = static_cast<HeldFile*>(word)->whole) == nullptr) {
      throw std::runtime_error(TORCHWICK_NAME " uses a managed variable, and no GPU is visible");
    }
  }
  return hooked<Slot>(a, b, c, d, e, f, g, h, i, j);
}

// A first use may come on a thread that must not wait for the GIL, so this cannot be left till
// then.
void find_kernel_compiler() {
  import_quietly(TORCHWICK_KERNELS_MODULE);
  if (python_is_running()) {
    const int state = python_function<int()>("PyGILState_Ensure")();
    kernel_compiler = reinterpret_cast<tw_kernel_compiler>(
        python_function<void*(const char*, int)>("PyCapsule_Import")(TORCHWICK_KERNELS_CAPSULE, 0));
    python_function<void()>("PyErr_Clear")();
    python_function<void(int)>("PyGILState_Release")(state);
  }
}

#define TORCHWICK_HOOK(name, position, form)                                               \
  hooked<&torchwick_slot_##name> = reinterpret_cast<CudaFunction*>(torchwick_slot_##name); \
  torchwick_slot_##name =                                                                  \
      reinterpret_cast<void*>(hook<&torchwick_slot_##name, position, Form::form>);

// Runs after launches.h has filled the slots, and before the source's own constructors.
__attribute__((constructor(102))) void set_hooks() {
  find_kernel_compiler();
  TORCHWICK_HOOKS(TORCHWICK_HOOK)
}

}  // namespace

#pragma GCC visibility push(hidden)
extern "C" {

void torchwick_add_held_symbol(void** file, const void* host, const char* kernel) {
  held_symbols().insert({host, {reinterpret_cast<HeldFile*>(file), kernel}});
}

void** torchwick_add_held_file(const char* record, void (*list)(void**)) {
  auto** file = reinterpret_cast<void**>(new HeldFile{record, list});
  torchwick_add_held_symbol(file, file, nullptr);
  return file;
}
}
#pragma GCC visibility pop
