// A shared library that is opened at run time, and stays open until the process ends.
#pragma once

#include <string>

namespace torchwick {

class SharedLibrary {
 public:
  // The path of a library that this process has already loaded; nothing if it has not.
  static std::string path_if_loaded(const std::string& soname);

  // Both throw an Error that names the cause.
  explicit SharedLibrary(std::string path);
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace torchwick
