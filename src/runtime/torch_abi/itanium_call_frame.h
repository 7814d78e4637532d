// Calls a C++ function whose signature is known only at run time.
//
// In the x86-64 System V and AArch64 conventions, arguments fill the integer and floating-point
// registers independently and then spill to the stack in order. So one function type, with every
// register and a run of stack words as parameters, can stand for any operator's. The frame's job is
// to put each argument where the real signature would have.
//
// libffi does this for more platforms, but it works out each argument's place again at every call.
// With libffi 3.4 on x86-64, a call like add's takes 690 instructions and one like empty's 2,400,
// against about 60 here. A whole call from Python with three tensors takes 2,000. No manylinux
// level allows libffi either, so each wheel would have to carry it. It knows only C's types, so the
// rules for C++'s in operator_arguments.h would remain.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace torchwick::runtime {

class CallFrame {
#if defined(__x86_64__)
  static constexpr bool kArm = false;
#elif defined(__aarch64__)
  static constexpr bool kArm = true;
#else
#error "the runtime knows only the x86-64 and AArch64 calling conventions"
#endif
  static constexpr size_t kIntegerRegisters = kArm ? 8 : 6;
  static constexpr size_t kFloatRegisters = 8;
  static constexpr size_t kStackWords = 32;

 public:
  static constexpr bool kCalleeDestroysArguments = false;

  // On x86-64 the address of a result in memory takes the first integer register.
  explicit CallFrame(bool result_in_memory)
      : registers_(kIntegerRegisters - (result_in_memory && !kArm ? 1 : 0)) {}

  void add_word(uint64_t word) {
    if (used_ < registers_) {
      words_[used_++] = word;
    } else {
      spill(word);
    }
  }
  void add_pointer(const void* pointer) { add_word(reinterpret_cast<uintptr_t>(pointer)); }

  void add_double(double number) {
    if (used_floats_ < kFloatRegisters) {
      floats_[used_floats_++] = number;
    } else {
      spill(to_words(number)[0]);
    }
  }

  // A trivially copyable object without floating-point members. It must outlive the call.
  template <class T>
  void add_object(const T& object) {
    const auto words = to_words(object);
    if (words.size() > 2 && kArm) {
      add_pointer(&object);
    } else if (words.size() <= 2 && used_ + words.size() <= registers_) {
      for (const uint64_t word : words) {
        add_word(word);
      }
    } else {
      for (const uint64_t word : words) {
        spill(word);
      }
      used_ = kArm ? registers_ : used_;
    }
  }

  // A std::array of them, with one in each byte.
  void add_bools(uint64_t bits, size_t /*count*/) { add_word(bits); }

  // std::optional<double>, whose two halves x86-64 puts in different kinds of register.
  void add_optional_double(double number, bool present) {
    const std::array<uint64_t, 2> halves = {to_words(number)[0], present ? 1U : 0U};
    if (kArm) {
      add_object(halves);
    } else if (used_ < registers_ && used_floats_ < kFloatRegisters) {
      add_double(number);
      add_word(halves[1]);
    } else {
      spill(halves[0]);
      spill(halves[1]);
    }
  }

  // `Result` is returned in memory if it is larger than two words.
  template <class Result>
  Result call(void* function) const {
    constexpr size_t kRegisters = kIntegerRegisters - (sizeof(Result) > 16 && !kArm ? 1 : 0);
    return call<Result>(function, std::make_index_sequence<kRegisters + kStackWords>(),
                        std::make_index_sequence<kFloatRegisters>());
  }

 private:
  template <class T>
  static std::array<uint64_t, (sizeof(T) + 7) / 8> to_words(const T& object) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::array<uint64_t, (sizeof(T) + 7) / 8> words{};
    std::memcpy(words.data(), &object, sizeof(T));
    return words;
  }

  void spill(uint64_t word) {
    if (spilled_ == kStackWords) {
      throw std::length_error("an operator has more arguments than torchwick can pass");
    }
    words_[registers_ + spilled_++] = word;
  }

  template <class T, size_t>
  using Each = T;

  template <class Result, size_t... Words, size_t... Floats>
  Result call(void* function, std::index_sequence<Words...> /*words*/,
              std::index_sequence<Floats...> /*floats*/) const {
    using Function = Result(Each<uint64_t, Words>..., Each<double, Floats>...);
    return reinterpret_cast<Function*>(function)(words_[Words]..., floats_[Floats]...);
  }

  size_t registers_;
  size_t used_ = 0;
  size_t used_floats_ = 0;
  size_t spilled_ = 0;
  std::array<uint64_t, kIntegerRegisters + kStackWords> words_{};
  std::array<double, kFloatRegisters> floats_{};
};

}  // namespace torchwick::runtime
