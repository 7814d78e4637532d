// The machine, the environment and libraries, on Windows.
#include "support/environment.h"
#include "support/error.h"
#include "support/machine.h"
#include "support/paths.h"
#include "support/shared_library.h"
#include "support/windows.h"

namespace torchwick {
namespace {

std::string file_of(HMODULE module) {
  std::wstring path(1 << 15, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), at_most_a_dword(path.size())));
  return with_slashes(narrow(path));
}

}  // namespace

Resources available_resources(const std::string& /*root*/) {
  Resources resources;
  resources.cores = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  MEMORYSTATUSEX memory = {};
  memory.dwLength = sizeof(memory);
  if (GlobalMemoryStatusEx(&memory) != 0) {
    resources.memory = static_cast<int64_t>(memory.ullAvailPhys);
  }
  return resources;
}

std::string this_platform() {
#if defined(__aarch64__) || defined(_M_ARM64)
  return "win_arm64";
#else
  return "win_amd64";
#endif
}

std::string this_program() { return file_of(nullptr); }

Version glibc_version() { return {}; }

std::string processor_identity() { return Environment::current().get("PROCESSOR_IDENTIFIER"); }

// Names have any case on Windows, and here they are capitals, as in Python.
Environment Environment::current() {
  Environment copy;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
  for (wchar_t* next = block.get(); *next != L'\0'; next += std::wstring_view(next).size() + 1) {
    const std::wstring_view entry = next;
    // The name of a drive's current folder starts with the sign.
    if (const size_t equals = entry.find(L'=', 1); equals != std::wstring_view::npos) {
      std::string name = narrow(entry.substr(0, equals));
      for (char& c : name) {
        c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
      }
      copy.variables.emplace(name, narrow(entry.substr(equals + 1)));
    }
  }
  return copy;
}

std::string SharedLibrary::path_if_loaded(const std::string& soname) {
  HMODULE module = GetModuleHandleW(widen(soname).c_str());
  return module != nullptr ? file_of(module) : "";
}

// Its own libraries are looked for beside it, and never in the current folder.
SharedLibrary::SharedLibrary(std::string path)
    : path_(std::move(path)),
      handle_(LoadLibraryExW(widen(replace_all(path_, "/", "\\")).c_str(), nullptr,
                             LOAD_LIBRARY_SEARCH_DEFAULT_DIRS |
                                 (is_absolute(path_) ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0))) {
  if (handle_ == nullptr) {
    const DWORD code = GetLastError();
    throw Error("cannot load " + path_ + ": Windows gives the error " + std::to_string(code));
  }
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
  if (address == nullptr) {
    throw Error(path_ + " has no function " + name + "; it may be too old");
  }
  return address;
}

}  // namespace torchwick
