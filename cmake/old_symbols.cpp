// What the runtime would take from newer libraries than manylinux_2_28 has, with any compiler.

// NOLINTBEGIN(bugprone-reserved-identifier): each name ends in a symbol's
#define TORCHWICK_WANTS___libc_single_threaded
#define TORCHWICK_WANTS___cxa_call_terminate
#define TORCHWICK_WANTS__ZSt28__throw_bad_array_new_lengthv
#define TORCHWICK_WANTS__ZSt21ios_base_library_initv
#define TORCHWICK_WANTS__ZNSt15__exception_ptr13exception_ptr9_M_addrefEv
#define TORCHWICK_WANTS__ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm
#define TORCHWICK_WANTS__ZNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEC1Ev
// NOLINTEND(bugprone-reserved-identifier)
#include <torchwick/glue/old_systems.h>

// From glibc 2.38 these names lead to versions that also read "0b", which the runtime never needs.
#define TORCHWICK_OLD_READER(Number, name)                                                      \
  Number old_##name(const char* text, char** end, int base) asm(#name);                         \
  Number new_##name(const char* text, char** end, int base) TORCHWICK_DEFINES(__isoc23_##name); \
  Number new_##name(const char* text, char** end, int base) { return old_##name(text, end, base); }
TORCHWICK_OLD_READER(long, strtol)
TORCHWICK_OLD_READER(long long, strtoll)
TORCHWICK_OLD_READER(unsigned long, strtoul)
TORCHWICK_OLD_READER(unsigned long long, strtoull)
