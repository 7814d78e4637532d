#include <dlfcn.h>
#include <link.h>

#include "support/error.h"
#include "support/shared_library.h"

namespace torchwick {

std::string SharedLibrary::path_if_loaded(const std::string& soname) {
  void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* map = nullptr;
  return handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0
             ? map->l_name
             : "";
}

SharedLibrary::SharedLibrary(std::string path)
    : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) {
    throw Error("cannot load " + path_ + ": " + dlerror());
  }
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) {
    throw Error(path_ + " has no function " + name + "; it may be too old");
  }
  return address;
}

}  // namespace torchwick
