// What newer compilers take from newer C and C++ libraries, in terms of what manylinux_2_28 has.
//
// The generated glue file defines TORCHWICK_WANTS_symbol for each import that is too new, and
// TORCHWICK_OLD_MATH(X), which calls X(name, version) for functions that are linked with --wrap.
// This is compiled as C++17, in which the standard headers lead to the older symbols.
#pragma once

#define TORCHWICK_DEFINES(symbol) asm(#symbol) __attribute__((visibility("hidden")))

#ifdef TORCHWICK_OLD_MATH
#ifdef __x86_64__
#define TORCHWICK_TAIL_CALL(name) "jmp " name "@PLT\n"
#else
#define TORCHWICK_TAIL_CALL(name) "b " name "\n"
#endif
#define TORCHWICK_OLD_VERSION(name, version)                                             \
  asm(".symver torchwick_old_" #name ", " #name "@" version                              \
      "\n.pushsection .text\n.p2align 2\n.globl __wrap_" #name "\n.hidden __wrap_" #name \
      "\n.type __wrap_" #name ", %function\n__wrap_" #name                               \
      ":\n" TORCHWICK_TAIL_CALL("torchwick_old_" #name) ".popsection\n");
TORCHWICK_OLD_MATH(TORCHWICK_OLD_VERSION)
#endif

#ifdef TORCHWICK_WANTS___libc_single_threaded
// False is always a safe answer.
extern char is_single_threaded TORCHWICK_DEFINES(__libc_single_threaded);
char is_single_threaded = 0;
#endif

#ifdef TORCHWICK_WANTS__ZSt28__throw_bad_array_new_lengthv
#include <new>
void throw_bad_length() TORCHWICK_DEFINES(_ZSt28__throw_bad_array_new_lengthv);
void throw_bad_length() { throw std::bad_array_new_length(); }
#endif

#ifdef TORCHWICK_WANTS___cxa_call_terminate
#include <cxxabi.h>

#include <exception>
void terminate_for(void* exception) TORCHWICK_DEFINES(__cxa_call_terminate);
void terminate_for(void* exception) {
  if (exception != nullptr) {
    abi::__cxa_begin_catch(exception);
  }
  std::terminate();
}
#endif

#if defined(TORCHWICK_WANTS__ZNSt15__exception_ptr13exception_ptr9_M_addrefEv) || \
    defined(TORCHWICK_WANTS__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv)
// Every release has std::exception_ptr's copy constructor and destructor. They are looked up, since
// this binary may hold inline ones of the same names that lead back here.
#include <dlfcn.h>
void hold(void* pointer) TORCHWICK_DEFINES(_ZNSt15__exception_ptr13exception_ptr9_M_addrefEv);
void drop(void* pointer) TORCHWICK_DEFINES(_ZNSt15__exception_ptr13exception_ptr10_M_releaseEv);
void hold(void* pointer) {
  static void* const copy = dlsym(RTLD_NEXT, "_ZNSt15__exception_ptr13exception_ptrC1ERKS0_");
  void* never_destroyed = nullptr;
  reinterpret_cast<void (*)(void*, void*)>(copy)(&never_destroyed, pointer);
}
void drop(void* pointer) {
  static void* const destroy = dlsym(RTLD_NEXT, "_ZNSt15__exception_ptr13exception_ptrD1Ev");
  reinterpret_cast<void (*)(void*)>(destroy)(pointer);
}
#endif

#ifdef TORCHWICK_WANTS__ZSt21ios_base_library_initv
// A newer library starts std::cout itself. An older one waits for this object.
#include <ios>
static const std::ios_base::Init streams __attribute__((init_priority(101)));
void streams_are_started() TORCHWICK_DEFINES(_ZSt21ios_base_library_initv);
void streams_are_started() {}
#endif

#ifdef TORCHWICK_WANTS__ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm
// Within one string, puts `size` characters from `text` in place of `old_size` at `place`.
#include <string>
void replace_within(void*, char* place, size_t old_size, const char* text, size_t size, size_t rest)
    TORCHWICK_DEFINES(
        _ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm);
void replace_within(void*, char* place, size_t old_size, const char* text, size_t size,
                    size_t rest) {
  const std::string copy(text, size);
  __builtin_memmove(place + size, place + old_size, rest);
  copy.copy(place, size);
}
#endif

// clang-format off
#if defined(TORCHWICK_WANTS__ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev) ||   \
    defined(TORCHWICK_WANTS__ZNSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEEC1Ev) ||    \
    defined(TORCHWICK_WANTS__ZNKRSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strEv) || \
    defined(TORCHWICK_WANTS__ZNKRSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strEv) || \
    defined(TORCHWICK_WANTS__ZNKRSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE3strEv) ||   \
    defined(TORCHWICK_WANTS__ZNOSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strEv) || \
    defined(TORCHWICK_WANTS__ZNOSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strEv)
// clang-format on
#include <sstream>
#include <utility>

// The default constructor, `str() const&` and `str() &&`. They are weak, since a user's
// object may have its own copies.
#define TORCHWICK_STRING_STREAM(Stream, mangled, mode)                               \
  __attribute__((weak)) void make(Stream* place)                                     \
      TORCHWICK_DEFINES(_ZNSt7__cxx11##mangled##IcSt11char_traitsIcESaIcEEC1Ev);     \
  __attribute__((weak)) std::string text_of(const Stream* stream)                    \
      TORCHWICK_DEFINES(_ZNKRSt7__cxx11##mangled##IcSt11char_traitsIcESaIcEE3strEv); \
  __attribute__((weak)) std::string take_text(Stream* stream)                        \
      TORCHWICK_DEFINES(_ZNOSt7__cxx11##mangled##IcSt11char_traitsIcESaIcEE3strEv);  \
  void make(Stream* place) { new (place) Stream(mode); }                             \
  std::string text_of(const Stream* stream) { return stream->str(); }                \
  std::string take_text(Stream* stream) {                                            \
    std::string text = stream->str();                                                \
    stream->str({});                                                                 \
    return text;                                                                     \
  }
TORCHWICK_STRING_STREAM(std::ostringstream, 19basic_ostringstream, std::ios::out)
TORCHWICK_STRING_STREAM(std::stringstream, 18basic_stringstream, std::ios::in | std::ios::out)
TORCHWICK_STRING_STREAM(std::stringbuf, 15basic_stringbuf, std::ios::in | std::ios::out)
#endif
