// Assembly for functions that only pass a call on, through a slot that is filled at load.
#pragma once

// A jump keeps every argument in place, whatever the function's signature.
#if defined(__x86_64__)
#define TORCHWICK_COUNT_1 "incq torchwick_gpu_calls(%rip)\n"
#define TORCHWICK_JUMP(slot) "jmp *" slot "(%rip)\n"
#elif defined(__aarch64__)
#define TORCHWICK_COUNT_1                                                      \
  "adrp x16, torchwick_gpu_calls\nldr x17, [x16, :lo12:torchwick_gpu_calls]\n" \
  "add x17, x17, 1\nstr x17, [x16, :lo12:torchwick_gpu_calls]\n"
#define TORCHWICK_JUMP(slot) "adrp x16, " slot "\nldr x16, [x16, :lo12:" slot "]\nbr x16\n"
#else
#error "these binaries need x86-64 or aarch64"
#endif
#define TORCHWICK_COUNT_0 ""
