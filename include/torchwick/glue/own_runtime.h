// Opens a lean binary's own copy of the runtime. The generated glue file defines one of these:
//   TORCHWICK_RUNTIME_PATH   where its wheel has it, from the binary's folder; any "../" come first
//   TORCHWICK_RUNTIME_BYTES  the runtime's file, as a string literal
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct TorchwickProblem {
  char text[PATH_MAX + 256];
};

static void* open_runtime_at(const char* path, TorchwickProblem& problem) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr && problem.text[0] == '\0') {
    snprintf(problem.text, sizeof(problem.text), "%s", dlerror());
  }
  return library;
}

#ifdef TORCHWICK_RUNTIME_PATH
static char own_file[PATH_MAX];

// The loader has the path as it was given, and the process may change its folder before the first
// call.
__attribute__((constructor(101))) static void find_own_file() {
  Dl_info info = {};
  if (own_file[0] != '\0' || dladdr(own_file, &info) == 0) {
    return;
  }
  if (info.dli_fname[0] != '/' && getcwd(own_file, sizeof(own_file) - 1) != nullptr) {
    strcat(own_file, "/");
  }
  strncat(own_file, info.dli_fname, sizeof(own_file) - strlen(own_file) - 1);
}

// Each "../" takes a folder off the path's text. The system would follow a link first.
static void* open_runtime_from(const char* file, TorchwickProblem& problem) {
  const char* rest = "../" TORCHWICK_RUNTIME_PATH;
  size_t size = strlen(file);
  while (strncmp(rest, "../", 3) == 0) {
    const size_t end = size;
    const auto* slash = static_cast<const char*>(memrchr(file, '/', size));
    size = slash != nullptr ? slash - file : 0;
    const bool is_no_step = end - size == 1 || (end - size == 2 && file[end - 1] == '.');
    rest += is_no_step && size > 0 ? 0 : 3;
  }
  char path[PATH_MAX + sizeof(TORCHWICK_RUNTIME_PATH) + 1];
  snprintf(path, sizeof(path), "%.*s/%s", static_cast<int>(size), file, rest);
  return open_runtime_at(path, problem);
}

// Installers link whole packages into place, and people link single files.
static void* open_own_runtime(TorchwickProblem& problem) {
  find_own_file();
  void* library = open_runtime_from(own_file, problem);
  char real[PATH_MAX];
  return library == nullptr && realpath(own_file, real) != nullptr
             ? open_runtime_from(real, problem)
             : library;
}
#else
#include <sys/syscall.h>

static void* open_own_runtime(TorchwickProblem& problem) {
  static const char bytes[] = TORCHWICK_RUNTIME_BYTES;
  const unsigned close_on_exec = 1;
  // glibc has a function for this only from 2.27.
  const int file = static_cast<int>(syscall(SYS_memfd_create, "torchwick_runtime", close_on_exec));
  size_t left = sizeof(bytes) - 1;
  while (file >= 0 && left > 0) {
    const ssize_t count = write(file, bytes + sizeof(bytes) - 1 - left, left);
    if (count < 0 && errno != EINTR) {
      break;
    }
    left -= count > 0 ? count : 0;
  }
  if (left > 0) {
    snprintf(problem.text, sizeof(problem.text), "a file in memory: %s", strerror(errno));
  }
  char path[40];
  snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
  void* library = left == 0 ? open_runtime_at(path, problem) : nullptr;
  // The loader knows a library by its path, so that number must not be given to another file.
  if (library == nullptr && file >= 0) {
    close(file);
  }
  return library;
}
#endif

// Null, with the problem described, if there is none.
static tw_connect connect_of_own_runtime(TorchwickProblem& problem) {
  static void* opened = nullptr;
  void* library = __atomic_load_n(&opened, __ATOMIC_ACQUIRE);
  library = library != nullptr ? library : open_own_runtime(problem);
  if (library == nullptr) {
    return nullptr;
  }
  __atomic_store_n(&opened, library, __ATOMIC_RELEASE);
  void* connect = dlsym(library, TORCHWICK_CONNECT_SYMBOL);
  if (connect == nullptr) {
    snprintf(problem.text, sizeof(problem.text), "%s", dlerror());
  }
  return reinterpret_cast<tw_connect>(connect);
}
