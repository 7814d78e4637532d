// See torch_abi.h. torch has MSVC's ABI for x86-64, and the runtime has MinGW's.
#pragma once

#include "runtime/torch_abi/msvc_calls.h"
#include "runtime/torch_abi/msvc_exceptions.h"
#include "runtime/torch_abi/msvc_library.h"

#define TORCHWICK_BEGIN_CODE(name) ".text\n.p2align 4\n.globl " name "\n" name ":\n"
#define TORCHWICK_END_CODE ""
#define TORCHWICK_NUMBERED_JUMP(number, target) "movl $" number ", %r9d\njmp " target "\n"
#define TORCHWICK_NUMBERED_JUMP_SIZE 11

namespace torchwick::runtime {

constexpr bool kIsTorchsOwnAbi = false;
constexpr size_t kFirstVirtualFunction = 0;
constexpr size_t kEmptyBaseWords = 1;

}  // namespace torchwick::runtime
