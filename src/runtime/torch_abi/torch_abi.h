// The C++ ABI that torch was compiled with: its symbols, its calls, its standard library and its
// exceptions.
//
// On Linux that is the runtime's own, and itanium.h is little more than aliases. On Windows it is
// MSVC's, and the runtime is compiled with MinGW, so msvc.h does by hand what a compiler would.
// Both declare the same names, which itanium.h explains. Elsewhere in the runtime, a function of
// torch's is named by its Itanium symbol, and a parameter that it takes by value and that has a
// destructor is written T&&.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

// pybind11's class of this name, which has never changed. torch's bindings let it through, and have
// it raise itself. So a kernel's exception reaches Python as it is, even through the dispatcher.
namespace pybind11 {
class builtin_exception : public std::runtime_error {  // NOLINT(readability-identifier-naming)
 public:
  using std::runtime_error::runtime_error;
  virtual void set_error() const = 0;
};
}  // namespace pybind11

#ifdef _WIN32
#include "runtime/torch_abi/msvc.h"
#else
#include "runtime/torch_abi/itanium.h"
#endif

namespace torchwick::runtime {

// What call_torch takes, for an Itanium symbol, a C name, or a symbol that for_each_operator gave.
// Null if torch does not export it.
void* find_in_torch(const char* symbol);

// Visits the symbol of each at::_ops::NAME::call. Both texts last as long as the process.
void for_each_operator(const std::function<void(std::string_view name, const char* symbol)>& visit);
// That function's parameters, with a comma after each, as gcc spells them but without spaces.
std::string parameters_of(const char* symbol);

}  // namespace torchwick::runtime
