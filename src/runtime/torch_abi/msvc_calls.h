// Calls in Microsoft's convention for x86-64.
//
// Each argument is one word: itself if it has 1, 2, 4 or 8 bytes, and otherwise the address of a
// copy. MinGW agrees on that, and differs in three things. A method's object comes before the
// address for its result. A class is returned in memory however small it is. And the function that
// is called destroys its arguments.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <stdexcept>
#include <type_traits>

namespace torchwick::runtime {

struct MsvcFunction {
  void* address = nullptr;
  bool is_method = false;
  bool returns_class = false;
};

// calls_windows.cpp has assembly that knows this layout.
struct MsvcCall {
  static constexpr size_t kMostWords = 36;

  // Throws the runtime's form of what the function throws; see msvc_exceptions.h.
  void run();
  // Lets what it throws go on to torch's frames, and meanwhile destroys the exception_ptr that is
  // its first argument.
  [[noreturn]] void run_to_throw();

  void* address;
  uint64_t count = 0;
  uint64_t integer = 0;
  double floating = 0;
  uint64_t words[kMostWords];
  bool lets_through = false;
  struct MsvcCaught* caught = nullptr;
};

// One of the functions of Microsoft's C and C++ libraries, which torch has loaded.
void* find_in_msvc(const char* symbol);

inline void* address_of(void* found) {
  return found != nullptr ? static_cast<MsvcFunction*>(found)->address : nullptr;
}

template <class T>
constexpr bool kFitsRegister = sizeof(T) <= 8 && std::has_single_bit(sizeof(T));

// `argument` is the function's own copy.
template <class Parameter, class T>
uint64_t word_for(T& argument) {
  if constexpr (std::is_reference_v<Parameter> || !kFitsRegister<T>) {
    return reinterpret_cast<uintptr_t>(&argument);
  } else {
    static_assert(std::is_trivially_copyable_v<T>);
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const void*>(&argument), sizeof(T));
    return word;
  }
}

template <class Parameter, class T>
void forget_if_destroyed(T& argument) {
  if constexpr (std::is_rvalue_reference_v<Parameter>) {
    new (static_cast<void*>(&argument)) T();
  }
}

template <class... Parameters>
MsvcCall call_msvc(const MsvcFunction& function, void* result,
                   std::remove_reference_t<Parameters>&... arguments) {
  MsvcCall call;
  call.address = function.address;
  // The result's address comes first, or after a method's object.
  const auto add = [&](uint64_t word) {
    call.words[call.count++] = word;
    if (call.count == 1 && function.returns_class && function.is_method) {
      call.words[call.count++] = reinterpret_cast<uintptr_t>(result);
    }
  };
  if (function.returns_class && !function.is_method) {
    add(reinterpret_cast<uintptr_t>(result));
  }
  (add(word_for<Parameters>(arguments)), ...);
  try {
    call.run();
  } catch (...) {
    (forget_if_destroyed<Parameters>(arguments), ...);
    throw;
  }
  (forget_if_destroyed<Parameters>(arguments), ...);
  return call;
}

template <class Result, class... Parameters>
Result call_torch(void* function, std::type_identity_t<Parameters>... arguments) {
  const auto& found = *static_cast<const MsvcFunction*>(function);
  using Held = std::conditional_t<std::is_void_v<Result>, int, Result>;
  alignas(16) std::array<std::byte, std::max<size_t>(sizeof(Held), 16)> memory = {};
  const MsvcCall call = call_msvc<Parameters...>(found, memory.data(), arguments...);
  if constexpr (!std::is_void_v<Result>) {
    if (!found.returns_class) {
      std::memcpy(memory.data(),
                  std::is_floating_point_v<Result> ? static_cast<const void*>(&call.floating)
                                                   : &call.integer,
                  8);
    }
    // None of Microsoft's classes points into itself.
    Result result = {};
    std::memcpy(static_cast<void*>(&result), memory.data(), sizeof(result));
    return result;
  }
}

template <class... Parameters>
void call_torch_into(void* memory, void* function, std::type_identity_t<Parameters>... arguments) {
  call_msvc<Parameters...>(*static_cast<const MsvcFunction*>(function), memory, arguments...);
}

template <class Result>
Result call_virtual(const void* object, size_t place) {
  MsvcFunction function = {(*static_cast<void* const* const*>(object))[place], true, true};
  return call_torch<Result, const void*>(&function, object);
}

// Calls an operator, whose signature is known only at run time.
class CallFrame {
 public:
  static constexpr bool kCalleeDestroysArguments = true;

  explicit CallFrame(bool result_in_memory) { call_.count = result_in_memory ? 1 : 0; }
  CallFrame(const CallFrame&) = delete;
  CallFrame& operator=(const CallFrame&) = delete;

  void add_word(uint64_t word) {
    if (call_.count == MsvcCall::kMostWords) {
      throw std::length_error("an operator has more arguments than torchwick can pass");
    }
    call_.words[call_.count++] = word;
  }
  void add_pointer(const void* pointer) { add_word(reinterpret_cast<uintptr_t>(pointer)); }
  void add_double(double number) { add_word(std::bit_cast<uint64_t>(number)); }

  template <class T>
  void add_object(const T& object) {
    static_assert(sizeof(T) <= sizeof(Copy));
    add_bytes(&object, sizeof(T));
  }
  void add_bools(uint64_t bits, size_t count) { add_bytes(&bits, count); }
  void add_optional_double(double number, bool present) {
    add_object(std::array<uint64_t, 2>{std::bit_cast<uint64_t>(number), present ? 1U : 0U});
  }

  template <class Result>
  Result call(void* function) {
    Result result = {};
    if constexpr (sizeof(Result) > 16) {
      call_.words[0] = reinterpret_cast<uintptr_t>(&result);
    }
    call_.address = address_of(function);
    call_.run();
    if constexpr (std::is_floating_point_v<Result>) {
      result = call_.floating;
    } else if constexpr (std::is_integral_v<Result>) {
      result = call_.integer;
    }
    return result;
  }

 private:
  struct alignas(16) Copy {
    std::byte bytes[32];
  };

  void add_bytes(const void* bytes, size_t size) {
    add_word(0);
    const size_t place = call_.count - 1;
    if (size <= 8 && std::has_single_bit(size)) {
      std::memcpy(&call_.words[place], bytes, size);
    } else {
      call_.words[place] = reinterpret_cast<uintptr_t>(std::memcpy(&copies_[place], bytes, size));
    }
  }

  MsvcCall call_;
  Copy copies_[MsvcCall::kMostWords];
};

}  // namespace torchwick::runtime
