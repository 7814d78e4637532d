// See torch_abi.h. torch has the runtime's own ABI and C++ library.
#pragma once

#include <array>
#include <bit>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <sstream>
#include <typeinfo>
#include <vector>

#include "runtime/torch_abi/itanium_call_frame.h"

// Assembly for a function that passes its three arguments on, and a number as the fourth.
#define TORCHWICK_BEGIN_CODE(name) \
  ".pushsection .text\n.p2align 4\n.hidden " name "\n.globl " name "\n" name ":\n"
#define TORCHWICK_END_CODE ".popsection\n"
#ifdef __x86_64__
#define TORCHWICK_NUMBERED_JUMP(number, target) "endbr64\nmovl $" number ", %ecx\njmp " target "\n"
#define TORCHWICK_NUMBERED_JUMP_SIZE 14
#else
#define TORCHWICK_NUMBERED_JUMP(number, target) "hint 34\nmov w3, " number "\nb " target "\n"
#define TORCHWICK_NUMBERED_JUMP_SIZE 12
#endif

namespace torchwick::runtime {

// Whether a binary's std::mutex is torch's, and its thread-local variables have symbols.
constexpr bool kIsTorchsOwnAbi = true;
// How far into a virtual table its symbol's address is from its first function, in pointers.
constexpr size_t kFirstVirtualFunction = 2;
// What the empty bases of torch's hash tables take, in words.
constexpr size_t kEmptyBaseWords = 0;

using TorchString = std::string;
using TorchStringView = std::string_view;
template <class T>
using TorchVector = std::vector<T>;
template <class T>
using TorchShared = std::shared_ptr<T>;
template <class Argument>
using TorchCallback = std::function<void(Argument&)>;
using TorchMutex = std::mutex;
using TorchStream = std::ostream;
using TorchStringStream = std::ostringstream;
using TorchExceptionPointer = std::exception_ptr;

// The start of a c10::intrusive_ptr_target, which torch destroys.
struct TorchCounted {
  TorchCounted() = default;
  TorchCounted(const TorchCounted&) = delete;
  TorchCounted& operator=(const TorchCounted&) = delete;
  virtual ~TorchCounted() = default;
  virtual void release_resources() {}
};

// torch's operator new and operator delete.
inline void* torch_allocate(size_t size) { return ::operator new(size); }
inline void torch_free(void* memory) { ::operator delete(memory); }

// Takes the three words of a vector that torch made, and gives its items for ::operator delete.
inline void* adopt_items(const uint64_t* vector) { return std::bit_cast<void*>(vector[0]); }

template <class T>
std::array<uintptr_t, 2> torch_initializer_list(const T* items, size_t count) {
  return {reinterpret_cast<uintptr_t>(items), count};
}

// A type_info that torch can compare, for a binary's.
inline const void* torch_type_info(const void* type) { return type; }

// Whether an object that torch made is of the class with this Itanium name.
inline bool has_exact_class(const void* object, std::string_view name) {
  return (*static_cast<const std::type_info* const* const*>(object))[-1]->name() == name;
}

inline void write_to_stringstream(void* stream, std::string_view text) {
  *static_cast<std::stringstream*>(stream) << text;
}

// Has `print` write to what it takes for `out`.
template <class Print>
void print_through_torch(std::ostream& out, const Print& print) {
  print(out);
}

// Of what find_in_torch gave.
inline void* address_of(void* found) { return found; }

// A method takes its object first. What it throws arrives as a class of the same name.
template <class Result, class... Parameters>
Result call_torch(void* function, std::type_identity_t<Parameters>... arguments) {
  return reinterpret_cast<Result (*)(Parameters...)>(function)(
      std::forward<Parameters>(arguments)...);
}

// For a result of a class that is returned in memory, and may point into itself.
template <class... Parameters>
void call_torch_into(void* memory, void* function, std::type_identity_t<Parameters>... arguments) {
  // Having a destructor, it is made in the very memory that the caller gives.
  struct InPlace {
    ~InPlace() {}  // NOLINT(performance-trivially-destructible)
  };
  new (memory)
      InPlace(call_torch<InPlace, Parameters...>(function, std::forward<Parameters>(arguments)...));
}

// For a virtual function that takes nothing and gives a class.
template <class Result>
Result call_virtual(const void* object, size_t place) {
  return call_torch<Result, const void*>((*static_cast<void* const* const*>(object))[place],
                                         object);
}

// Runs what torch has called, so that torch can catch what it throws.
template <class Action>
void called_by_torch(const Action& action) {
  action();
}

}  // namespace torchwick::runtime
