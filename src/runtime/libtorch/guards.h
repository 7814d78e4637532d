// torch's guards, which change this thread's state for as long as they live.
#pragma once

#include <torchwick/abi.h>

#include <cstdint>

#include "runtime/cpython/api.h"

namespace torchwick::runtime {

// A context manager of torch's Python API, which stands in for a guard.
class PythonGuard {
 public:
  PythonGuard() = default;
  PythonGuard(const PythonGuard&) = delete;
  PythonGuard& operator=(const PythonGuard&) = delete;
  ~PythonGuard() {
    if (manager_ != nullptr) {
      leave();
    }
  }

  // `function` gives the manager, already entered.
  void enter(const char* function, const tw_value& argument);
  explicit operator bool() const { return manager_ != nullptr; }

 private:
  void leave() noexcept;
  PyObject* manager_ = nullptr;
};

// c10::impl::ExcludeDispatchKeyGuard
class WithoutKeys {
 public:
  enum Keys : uint8_t {
    kAutograd,
    kAutogradAndViews,
    kForFactories,  // the same, where it is enough that no gradient is recorded
    kModes          // through which dispatch modes, tracers and transforms see an operator
  };

  explicit WithoutKeys(Keys keys);
  // The bits of a c10::DispatchKeySet.
  explicit WithoutKeys(uint64_t bits);
  WithoutKeys(const WithoutKeys&) = delete;
  WithoutKeys& operator=(const WithoutKeys&) = delete;
  ~WithoutKeys();

  using Memory = uint64_t[6];

 private:
  Memory guard_;
  PythonGuard in_python_;
};

// c10::InferenceMode is all inline, so its work on two thread-local objects is done here.
class InferenceGuard {
 public:
  explicit InferenceGuard(bool on);
  InferenceGuard(const InferenceGuard&) = delete;
  InferenceGuard& operator=(const InferenceGuard&) = delete;
  ~InferenceGuard();

  // Each is stored as its difference from the default, in which views are tracked.
  struct Keys {
    uint64_t included;
    uint64_t excluded;
  };

 private:
  uint8_t* flags_ = nullptr;
  Keys* keys_ = nullptr;
  uint8_t previous_flags_ = 0;
  Keys previous_keys_ = {};
  PythonGuard in_python_;
};

// c10::ParallelGuard, with the number that thread_number() then gives.
class ParallelGuard {
 public:
  explicit ParallelGuard(int number);
  ParallelGuard(const ParallelGuard&) = delete;
  ParallelGuard& operator=(const ParallelGuard&) = delete;
  ~ParallelGuard();

 private:
  int previous_;
  uint64_t guard_ = 0;
};

int thread_number();
bool in_parallel_region();

}  // namespace torchwick::runtime
