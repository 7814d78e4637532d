// What the runtime takes from libtorch by name, and what it assumes of libtorch's layouts.
//
// A later torch may have neither. So every private export is optional, every layout is checked
// before its first use, and a feature that loses one takes a slower route: the stable shim, or
// torch's Python API. TORCHWICK_WITHOUT takes away exports and layouts that this torch does have.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/libtorch/libtorch.h"

namespace torchwick::runtime {

// Throws the error for a feature that no route serves. It names both versions and the cure.
[[noreturn]] void throw_no_route(const std::string& feature);

// Throws unless this torch was built for CUDA or ROCm.
void require_gpu_support();

// What call_torch takes, or null if this torch lacks it. For a name that is put together at run
// time.
void* find_export(const char* name);

enum class Expected {
  kAlways,
  kWithGpu,    // in a torch for CUDA or ROCm
  kSometimes,  // only some releases have it, and lacking it costs nothing
  kSometimesWithGpu,
};

class AnyExport {
 public:
  // Prefers the older name, if there is one and torch has it.
  explicit AnyExport(const char* name, Expected expected = Expected::kAlways,
                     const char* older_name = nullptr) noexcept;
  AnyExport(const AnyExport&) = delete;
  AnyExport& operator=(const AnyExport&) = delete;

  // Finds every export. `find_for_gpu` is for those of kWithGpu.
  static void find_all(void* (*find_for_gpu)(const char*));
  // Those that this torch was expected to have.
  static std::vector<std::string> missing();

  const char* name() const { return name_; }
  explicit operator bool() const { return address_ != nullptr; }
  void* address() const { return address_of(address_); }

 protected:
  void* required() const { return address_ != nullptr ? address_ : refuse(); }

  // Throws if it is for a GPU, and this torch has no support for one.
  void check_gpu_support() const;

 private:
  [[noreturn]] void* refuse() const;
  bool is_for_gpu() const {
    return expected_ == Expected::kWithGpu || expected_ == Expected::kSometimesWithGpu;
  }

  void* address_ = nullptr;
  const char* name_;
  const char* older_name_;
  Expected expected_;
  AnyExport* next_;
};

template <class Function>
class Export;

// Calling one that is missing throws.
template <class Result, class... Parameters>
class Export<Result(Parameters...)> : public AnyExport {
 public:
  using AnyExport::AnyExport;
  Result operator()(Parameters... arguments) const {
    return call_torch<Result, Parameters...>(required(), std::forward<Parameters>(arguments)...);
  }
};

// As a result, an object that must be made in the very memory where it stays.
struct InPlace;

template <class... Parameters>
class Export<InPlace(Parameters...)> : public AnyExport {
 public:
  using AnyExport::AnyExport;
  void make_in(void* memory, Parameters... arguments) const {
    call_torch_into<Parameters...>(memory, required(), std::forward<Parameters>(arguments)...);
  }
};

template <class T>
class Variable : public AnyExport {
 public:
  using AnyExport::AnyExport;
  T& operator*() const { return *static_cast<T*>(address_of(required())); }
};

// An assumption about how torch's types lie in memory.
class LayoutCheck {
 public:
  // `check` may throw, which counts as false. It must not need Python, start a thread or wait for
  // one: a binary's static constructors get here with the dynamic loader's lock held.
  LayoutCheck(const char* name, bool (*check)(), bool needs_gpu = false) noexcept;
  LayoutCheck(const LayoutCheck&) = delete;
  LayoutCheck& operator=(const LayoutCheck&) = delete;

  bool holds() const {
    const State state = state_.load(std::memory_order_acquire);
    return state == State::kHolds || (state == State::kUnchecked && run_check());
  }
  // For a layout that only its real use can show to be wrong.
  void fail() const;

  static std::vector<std::string> names();
  // Checks all that need no GPU, and gives those that do not hold.
  static std::vector<std::string> failing();

 private:
  enum class State : uint8_t { kUnchecked, kHolds, kFails };
  bool run_check() const;

  mutable std::atomic<State> state_ = State::kUnchecked;
  const char* name_;
  bool (*check_)();
  bool needs_gpu_;
  LayoutCheck* next_;
};

// Memory for an object that torch constructs, which tells afterwards how much of it was written.
struct alignas(16) MarkedMemory {
  static constexpr uint8_t kMark = 0xA5;

  MarkedMemory() {
    bytes.fill(kMark);
    asm volatile("" : : "r"(bytes.data()) : "memory");  // or the compiler may drop the marks
  }
  bool is_untouched_from(size_t size) const {
    return std::all_of(bytes.begin() + size, bytes.end(), [](uint8_t b) { return b == kMark; });
  }
  template <class T>
  T* as() {
    return reinterpret_cast<T*>(bytes.data());
  }

  std::array<uint8_t, 1024> bytes;
};

// Whether TORCHWICK_WITHOUT takes anything away. Throws if it has an unknown name.
bool is_anything_hidden();

}  // namespace torchwick::runtime
