// Looks a function up by its name in everything that the process has loaded.
#pragma once

#ifdef _WIN32
// windows.h would take longer to read than the rest of a small build.
extern "C" {
__declspec(dllimport) void* GetCurrentProcess();
__declspec(dllimport) void* GetProcAddress(void* module, const char* name);
__declspec(dllimport) int K32EnumProcessModules(void* process, void** modules, unsigned long size,
                                                unsigned long* needed);
}

// Python's DLL has its release in its name, and is among the first to be loaded.
static void* find_symbol(const char* name) {
  void* modules[256] = {};
  unsigned long needed = 0;
  K32EnumProcessModules(GetCurrentProcess(), modules, sizeof(modules), &needed);
  for (void* module : modules) {
    if (void* address = module != nullptr ? GetProcAddress(module, name) : nullptr) {
      return address;
    }
  }
  return nullptr;
}
#else
#include <dlfcn.h>

static void* find_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }
#endif
