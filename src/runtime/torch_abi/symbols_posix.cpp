#include <cstdlib>

#include "runtime/loader/loader.h"
#include "runtime/torch_abi/torch_abi.h"

namespace torchwick::runtime {

void* find_in_torch(const char* symbol) {
  static const LoadedLibrary library("libtorch_python.so");
  return library.find(symbol);
}

void for_each_operator(const std::function<void(std::string_view, const char*)>& visit) {
  constexpr std::string_view kPrefix = "_ZN2at4_ops";
  LoadedLibrary("libtorch_cpu.so").for_each_export(kPrefix, [&](const char* symbol) {
    char* name = nullptr;
    const size_t length = std::strtoul(symbol + kPrefix.size(), &name, 10);
    const std::string_view rest = name;
    if (length < rest.size() && rest.substr(length).starts_with("4callE")) {
      visit(rest.substr(0, length), symbol);
    }
  });
}

std::string parameters_of(const char* symbol) {
  std::string text = demangle(symbol);
  text.erase(0, text.find('(') + 1);
  std::erase(text, ' ');
  text.back() = ',';
  return text == "," ? "" : text;
}

}  // namespace torchwick::runtime
