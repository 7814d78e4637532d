// Holding the GIL, and what takes its place.
//
// A binary's code normally runs with the GIL, as in a full build. That fails once a feature goes
// through torch's Python API: the call would let other Python threads into the binary half-way, and
// a worker thread that needs Python would wait for ever for a caller that waits for it. From then
// on, calls leave the GIL and take a lock of the runtime's, which keeps them apart as the GIL did.
#pragma once

#include <atomic>
#include <optional>

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

inline std::atomic<bool> calls_leave_gil = false;

// Attaches this thread to Python, whether or not it was.
class Attached {
 public:
  Attached() = default;
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() { PyGILState_Release(state_); }

 private:
  int state_ = PyGILState_Ensure();
};

// For the runtime's use of Python in the middle of a binary's code. Throws where waiting for the
// GIL might never end, which only a call that began before `calls_leave_gil` can cause.
// A feature that needs Python with every torch passes kAsUsual. Then only a thread that Python has
// never seen can be a worker of such a call, and other calls keep the GIL.
enum class Need : uint8_t { kInPlaceOfExport, kAsUsual };
using enum Need;

class AttachedMidCall {
 public:
  explicit AttachedMidCall(Need need = kInPlaceOfExport)
      : is_safe_((need == kAsUsual && PyGILState_GetThisThreadState() != nullptr) ||
                 wait_until_safe()) {}
  AttachedMidCall(const AttachedMidCall&) = delete;
  AttachedMidCall& operator=(const AttachedMidCall&) = delete;
  ~AttachedMidCall() {
    if (pending_) {
      set_exception(std::move(pending_));
    }
  }

 private:
  static bool wait_until_safe();
  bool is_safe_;
  Attached attached_;
  // torch's python_error leaves its exception set while the stack unwinds.
  Reference pending_ = PyErr_Occurred() != nullptr ? take_exception() : Reference();
};

// What the GIL would have given code that has not said it is thread-safe, in a Python without one:
// it runs one thread at a time, and gives way wherever it would have released the GIL.
class InPlaceOfGil {
 public:
  explicit InPlaceOfGil(bool needed) : needed_(needed && is_free_threaded()) {
    if (needed_) {
      begin();
    }
  }
  InPlaceOfGil(const InPlaceOfGil&) = delete;
  InPlaceOfGil& operator=(const InPlaceOfGil&) = delete;
  ~InPlaceOfGil() {
    if (needed_) {
      PyCriticalSection_End(static_cast<void*>(section_));
    }
  }

 private:
  void begin();
  bool needed_;
  void* section_[2];
};

// The calls that are running a binary's code with the GIL. Only its holder changes this.
inline std::atomic<int> calls_with_gil = 0;

inline void count_calls_with_gil(int change) {
  if (!is_free_threaded()) {
    calls_with_gil.store(calls_with_gil.load(std::memory_order_relaxed) + change,
                         std::memory_order_relaxed);
  }
}

// Lives while a bound function's own code runs. It starts and ends attached.
class InBinary {
 public:
  explicit InBinary(bool is_thread_safe) {
    calls_leave_gil.load(std::memory_order_relaxed) ? leave(is_thread_safe)
                                                    : count_calls_with_gil(1);
  }
  InBinary(const InBinary&) = delete;
  InBinary& operator=(const InBinary&) = delete;
  ~InBinary() { thread_ != nullptr ? come_back() : count_calls_with_gil(-1); }

 private:
  void leave(bool is_thread_safe);
  void come_back();

  PyThreadState* thread_ = nullptr;
  bool is_locked_ = false;
};

// PyGILState_Check, as a binary's source expects it to answer.
bool has_gil_or_its_lock();

// py::gil_scoped_release
class GilReleased {
 public:
  GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;
  ~GilReleased();

 private:
  int lock_depth_;
  PyThreadState* thread_ = nullptr;
};

// py::gil_scoped_acquire
class GilAcquired {
 public:
  GilAcquired();
  GilAcquired(const GilAcquired&) = delete;
  GilAcquired& operator=(const GilAcquired&) = delete;
  ~GilAcquired();

 private:
  struct WithGil {
    WithGil() : alone(true) {}  // clang would not yet see a member's initialiser
    Attached attached;
    InPlaceOfGil alone;
  };
  std::optional<WithGil> gil_;
  // Without the GIL, this keeps the thread's state in Python, and so an exception that is set.
  PyThreadState* thread_ = nullptr;
  int state_ = 0;
};

}  // namespace torchwick::runtime
