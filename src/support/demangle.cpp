#include "support/demangle.h"

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include <memory>

namespace torchwick {

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) {
    return symbol;  // "f" would be read as the type float
  }
#if __has_include(<cxxabi.h>)
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
#else
  return symbol;
#endif
}

}  // namespace torchwick
