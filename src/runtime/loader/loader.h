// The runtime's only calls to the operating system and its dynamic loader.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace torchwick::runtime {

extern const char* const kModuleEnding;

// A library that is already in the process. Look-ups include the libraries that it needs.
class LoadedLibrary {
 public:
  explicit LoadedLibrary(const char* soname);

  // Null if there is no such symbol.
  void* find(const char* symbol) const;
  // Visits the library's own exports. The names stay valid for the life of the process.
  void for_each_export(std::string_view prefix,
                       const std::function<void(const char*)>& visit) const;

 private:
  std::vector<void*> handles_;  // its own first
};

// Null unless the program, or a library that it has loaded for all to see, has the symbol.
void* find_in_process(const char* symbol);

// Loads a library for good, and gives one of its symbols. Null if either fails.
void* find_in_file(const char* path, const char* symbol);

void after_fork_in_child(void (*action)());

// Empty if it is not set.
std::string environment_value(const char* name);

std::string demangle(const char* symbol);

}  // namespace torchwick::runtime
