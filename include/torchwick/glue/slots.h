// The linker sends each call of a function of CUDA's runtime through a slot (--wrap), so that the
// binary can choose at load what it leads to.
#pragma once

#include <torchwick/glue/jump.h>

// After `void* torchwick_slot_NAME` is defined.
#define TORCHWICK_JUMP_THROUGH_SLOT(name)                                              \
  asm(".pushsection .text\n.p2align 2\n.globl __wrap_" #name "\n.hidden __wrap_" #name \
      "\n.type __wrap_" #name ", %function\n__wrap_" #name                             \
      ":\n" TORCHWICK_JUMP("torchwick_slot_" #name) ".popsection\n");
