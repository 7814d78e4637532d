// Opens the copy of the runtime in a lean DLL's wheel. The generated glue file defines
// TORCHWICK_RUNTIME_PATH, which leads there from the DLL's folder.
#pragma once

#include <stdio.h>
#include <string.h>
#include <torchwick/glue/find_symbol.h>

extern "C" {
extern char __ImageBase;
__declspec(dllimport) unsigned long GetModuleFileNameW(void* module, wchar_t* path,
                                                       unsigned long size);
__declspec(dllimport) void* LoadLibraryExW(const wchar_t* path, void* file, unsigned long flags);
__declspec(dllimport) unsigned long GetLastError();
}

struct TorchwickProblem {
  char text[sizeof(TORCHWICK_RUNTIME_PATH) + 64];
};

// A path that starts with \\?\ may be long, and must have no "..".
static void* open_own_runtime() {
  constexpr unsigned long kLongestPath = 32767;
  static wchar_t path[kLongestPath + sizeof(TORCHWICK_RUNTIME_PATH) + 4];
  size_t size = GetModuleFileNameW(&__ImageBase, path + 4, kLongestPath) + 4;
  const wchar_t* rest = L"../" TORCHWICK_RUNTIME_PATH;
  for (; wcsncmp(rest, L"../", 3) == 0; rest += 3) {
    while (size > 4 && path[--size] != L'\\') {
    }
  }
  for (path[size++] = L'\\'; *rest != L'\0'; ++rest) {
    path[size++] = *rest == L'/' ? L'\\' : *rest;
  }
  path[size] = L'\0';
  memcpy(path, L"\\\\?\\", 4 * sizeof(wchar_t));
  constexpr unsigned long kSearchDefaultFolders = 0x1000;
  return LoadLibraryExW(path[5] == L':' ? path : path + 4, nullptr, kSearchDefaultFolders);
}

// Null, with the problem described, if there is none.
static tw_connect connect_of_own_runtime(TorchwickProblem& problem) {
  static void* const library = open_own_runtime();
  void* connect = library != nullptr ? GetProcAddress(library, TORCHWICK_CONNECT_SYMBOL) : nullptr;
  if (connect == nullptr) {
    snprintf(problem.text, sizeof(problem.text), "%s: Windows error %lu", TORCHWICK_RUNTIME_PATH,
             GetLastError());
  }
  return reinterpret_cast<tw_connect>(connect);
}
