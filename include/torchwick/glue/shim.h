// Lets source written for torch::stable call torch's C shim without importing its symbols, so that
// the binary can be opened before torch is, and be refused by name where torch is too old.
//
// The generated glue file defines TORCHWICK_SHIM_FUNCTIONS(X), which calls X(name) for each.
#pragma once

#include <dlfcn.h>
#include <torchwick/glue/jump.h>

// The shim's status for a failure.
static int missing_function() { return 1; }

#define TORCHWICK_SHIM_FORWARD(name)                                                     \
  void* torchwick_slot_##name = reinterpret_cast<void*>(missing_function);               \
  asm(".pushsection .text\n.p2align 2\n.weak " #name "\n.hidden " #name "\n.type " #name \
      ", %function\n" #name ":\n" TORCHWICK_JUMP("torchwick_slot_" #name) ".popsection\n");
#define TORCHWICK_SHIM_SLOT(name) {#name, &torchwick_slot_##name},

#pragma GCC visibility push(hidden)
extern "C" {
TORCHWICK_SHIM_FUNCTIONS(TORCHWICK_SHIM_FORWARD)
}
#pragma GCC visibility pop

// Runs before the constructors that register operators.
__attribute__((constructor(102))) static void find_shim() {
  static const struct {
    const char* name;
    void** target;
  } slots[] = {TORCHWICK_SHIM_FUNCTIONS(TORCHWICK_SHIM_SLOT)};
  void* library = torchwick_connect(0) != nullptr
                      ? dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD)
                      : nullptr;
  for (const auto& slot : slots) {
    if (void* function = library != nullptr ? dlsym(library, slot.name) : nullptr) {
      *slot.target = function;
    }
  }
}
