// MinGW's frames neither catch MSVC's exceptions nor clean up for them. So each call into torch is
// made from a frame of this file's, whose handler does what `__try` and `__except` would.
#include "runtime/loader/loader.h"
#include "runtime/torch_abi/torch_abi.h"
#include "support/windows.h"

// It copies the words to its stack, with the first four in both kinds of register too, and keeps
// the call's address above them for the handler.
asm(R"(
.text
.globl torchwick_call, torchwick_call_ends
.seh_proc torchwick_call
torchwick_call:
  push %rbx
  .seh_pushreg %rbx
  sub $304, %rsp
  .seh_stackalloc 304
  .seh_handler torchwick_handle, @except, @unwind
  .seh_endprologue
  mov %rcx, %rbx
  mov %rcx, 288(%rsp)
  mov 8(%rbx), %rcx
  jmp 2f
1:
  mov 24(%rbx,%rcx,8), %rax
  mov %rax, -8(%rsp,%rcx,8)
  dec %rcx
2:
  cmp $4, %rcx
  ja 1b
  mov 32(%rbx), %rcx
  mov 40(%rbx), %rdx
  mov 48(%rbx), %r8
  mov 56(%rbx), %r9
  movq %rcx, %xmm0
  movq %rdx, %xmm1
  movq %r8, %xmm2
  movq %r9, %xmm3
  call *(%rbx)
  mov %rax, 16(%rbx)
  movq %xmm0, 24(%rbx)
torchwick_call_ends:
  nop
  add $304, %rsp
  pop %rbx
  ret
.seh_endproc
)");
extern "C" void torchwick_call(torchwick::runtime::MsvcCall* call);
extern "C" char torchwick_call_ends[];

namespace torchwick::runtime {

static_assert(offsetof(MsvcCall, words) == 32 && sizeof(MsvcCall::words) == 288);

extern "C" [[gnu::used]] EXCEPTION_DISPOSITION torchwick_handle(EXCEPTION_RECORD* record,
                                                                void* frame, CONTEXT* context,
                                                                DISPATCHER_CONTEXT* dispatcher) {
  constexpr DWORD kCppException = 0xE06D7363;
  MsvcCall& call = *static_cast<MsvcCall**>(frame)[MsvcCall::kMostWords];
  if ((record->ExceptionFlags & EXCEPTION_UNWIND) != 0) {
    if (std::exchange(call.lets_through, false)) {
      std::bit_cast<TorchExceptionPointer*>(call.words[0])->~TorchExceptionPointer();
    }
  } else if (record->ExceptionCode == kCppException && !call.lets_through) {
    // The object is on the stack that is about to be unwound.
    call.caught = take_thrown_object(record);
    RtlUnwindEx(frame, torchwick_call_ends, record, nullptr, context, dispatcher->HistoryTable);
  }
  return ExceptionContinueSearch;
}

void MsvcCall::run() {
  torchwick_call(this);
  if (caught != nullptr) {
    throw_caught(std::exchange(caught, nullptr));
  }
}

void MsvcCall::run_to_throw() {
  lets_through = true;
  torchwick_call(this);
  std::abort();
}

void* find_in_msvc(const char* symbol) {
  static const LoadedLibrary libraries[] = {LoadedLibrary("ucrtbase.dll"),
                                            LoadedLibrary("msvcp140.dll")};
  for (const LoadedLibrary& library : libraries) {
    if (void* address = library.find(symbol)) {
      return address;
    }
  }
  throw std::runtime_error(std::string("Microsoft's C++ library has no ") + symbol);
}

}  // namespace torchwick::runtime
