#include "runtime/loader/loader.h"
#include "support/windows.h"

// It needs windows.h first.
#include <dbghelp.h>

#include <mutex>
#include <stdexcept>
#include <vector>

namespace torchwick::runtime {
namespace {

template <class T>
const T* at(HMODULE module, DWORD address) {
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(module) + address);
}

// Null if the library has no such table.
template <class T>
const T* table_of(HMODULE module, int kind) {
  const auto* headers = at<IMAGE_NT_HEADERS>(module, at<IMAGE_DOS_HEADER>(module, 0)->e_lfanew);
  const DWORD address = headers->OptionalHeader.DataDirectory[kind].VirtualAddress;
  return address != 0 ? at<T>(module, address) : nullptr;
}

}  // namespace

LoadedLibrary::LoadedLibrary(const char* soname) : handle_(GetModuleHandleA(soname)) {
  if (handle_ == nullptr) {
    throw std::runtime_error(std::string("importing torch did not load ") + soname);
  }
}

// Windows looks in one library alone, so those that it imports are searched here, nearest first.
void* LoadedLibrary::find(const char* symbol) const {
  std::vector<HMODULE> modules = {static_cast<HMODULE>(handle_)};
  for (size_t next = 0; next < modules.size(); ++next) {
    HMODULE module = modules[next];
    if (const FARPROC address = GetProcAddress(module, symbol)) {
      return reinterpret_cast<void*>(address);
    }
    for (const auto* entry =
             table_of<IMAGE_IMPORT_DESCRIPTOR>(module, IMAGE_DIRECTORY_ENTRY_IMPORT);
         entry != nullptr && entry->Name != 0; ++entry) {
      if (HMODULE needed = GetModuleHandleA(at<char>(module, entry->Name));
          needed != nullptr && std::ranges::find(modules, needed) == modules.end()) {
        modules.push_back(needed);
      }
    }
  }
  return nullptr;
}

void LoadedLibrary::for_each_export(std::string_view prefix,
                                    const std::function<void(const char*)>& visit) const {
  auto* module = static_cast<HMODULE>(handle_);
  const auto* exports = table_of<IMAGE_EXPORT_DIRECTORY>(module, IMAGE_DIRECTORY_ENTRY_EXPORT);
  for (DWORD i = 0; exports != nullptr && i < exports->NumberOfNames; ++i) {
    if (const char* name = at<char>(module, at<DWORD>(module, exports->AddressOfNames)[i]);
        std::string_view(name).starts_with(prefix)) {
      visit(name);
    }
  }
}

std::string demangle(const char* symbol) {
  static std::mutex one_at_a_time;  // as dbghelp asks
  const std::scoped_lock lock(one_at_a_time);
  std::string text(1 << 14, '\0');
  text.resize(UnDecorateSymbolName(symbol, text.data(), at_most_a_dword(text.size()), 0));
  return text.empty() ? symbol : text;
}

}  // namespace torchwick::runtime
