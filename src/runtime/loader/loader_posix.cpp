#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "runtime/loader/loader.h"

namespace torchwick::runtime {
namespace {

// The dynamic section does not state the symbol count. The GNU hash table implies it: the last
// chain ends at the last symbol.
size_t count_symbols(const uint32_t* table) {
  const uint32_t bucket_count = table[0];
  const uint32_t first_hashed = table[1];
  const uint32_t* buckets = table + 4 + (table[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t)));
  const uint32_t* chains = buckets + bucket_count;
  uint32_t last = *std::max_element(buckets, chains);
  if (last < first_hashed) {
    return first_hashed;
  }
  while ((chains[last - first_hashed] & 1U) == 0) {
    ++last;
  }
  return size_t{last} + 1;
}

}  // namespace

const char* const kModuleEnding = ".so";

LoadedLibrary::LoadedLibrary(const char* soname)
    : handles_{dlopen(soname, RTLD_LAZY | RTLD_NOLOAD)} {
  if (handles_[0] == nullptr) {
    throw std::runtime_error(std::string("importing torch did not load ") + soname);
  }
}

void* LoadedLibrary::find(const char* symbol) const { return dlsym(handles_[0], symbol); }

void LoadedLibrary::for_each_export(std::string_view prefix,
                                    const std::function<void(const char*)>& visit) const {
  link_map* map = nullptr;
  if (dlinfo(handles_[0], RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    throw std::runtime_error(dlerror());
  }
  const auto address_of = [map](ElfW(Sxword) tag) -> const void* {
    for (const ElfW(Dyn)* entry = map->l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) {
        // Some loaders relocate these entries and some do not.
        const ElfW(Addr) address = entry->d_un.d_ptr;
        return reinterpret_cast<const void*>(address < map->l_addr ? address + map->l_addr
                                                                   : address);
      }
    }
    return nullptr;
  };
  const auto* symbols = static_cast<const ElfW(Sym)*>(address_of(DT_SYMTAB));
  const auto* names = static_cast<const char*>(address_of(DT_STRTAB));
  const auto* gnu_hash = static_cast<const uint32_t*>(address_of(DT_GNU_HASH));
  const auto* hash = static_cast<const uint32_t*>(address_of(DT_HASH));
  if (symbols == nullptr || names == nullptr || (gnu_hash == nullptr && hash == nullptr)) {
    throw std::runtime_error(std::string(map->l_name) + " has no symbol table");
  }
  const size_t count = hash != nullptr ? hash[1] : count_symbols(gnu_hash);
  for (size_t i = 0; i < count; ++i) {
    const char* name = names + symbols[i].st_name;
    if (symbols[i].st_shndx != SHN_UNDEF && std::strncmp(name, prefix.data(), prefix.size()) == 0) {
      visit(name);
    }
  }
}

void* find_in_process(const char* symbol) { return dlsym(RTLD_DEFAULT, symbol); }

void* find_in_file(const char* path, const char* symbol) {
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

void after_fork_in_child(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

}  // namespace torchwick::runtime
