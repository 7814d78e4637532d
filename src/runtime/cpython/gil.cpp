#include "runtime/cpython/gil.h"

#include <chrono>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "runtime/loader/loader.h"

namespace torchwick::runtime {
namespace {

// How many times this thread has taken the lock that stands for the GIL.
thread_local int call_lock_depth = 0;

// Nobody waits for it while holding the GIL.
std::mutex& call_lock() {
  static std::mutex* lock = [] {
    // The thread that holds it may not exist in a child.
    after_fork_in_child([] {
      new (&call_lock()) std::mutex;
      if (call_lock_depth > 0) {
        call_lock().lock();
      }
    });
    return new std::mutex;
  }();
  return *lock;
}

void take_call_lock() {
  if (call_lock_depth++ == 0) {
    call_lock().lock();
  }
}

void give_up_call_lock() {
  if (--call_lock_depth == 0) {
    call_lock().unlock();
  }
}

}  // namespace

bool AttachedMidCall::wait_until_safe() {
  calls_leave_gil = true;
  for (int waited = 0; calls_with_gil > 0 && PyGILState_Check() == 0; ++waited) {
    if (waited == 5000) {
      throw std::runtime_error(
          "with this torch, a worker thread of this extension needs Python, and its caller holds "
          "the GIL. Later calls release it, so call again, or install a newer torchwick");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

void InPlaceOfGil::begin() {
  static PyObject* const shared_object = PyList_New(0);
  PyCriticalSection_Begin(static_cast<void*>(section_), shared_object);
}

void InBinary::leave(bool is_thread_safe) {
  thread_ = PyEval_SaveThread();
  is_locked_ = !is_thread_safe || !is_free_threaded();
  if (is_locked_) {
    take_call_lock();
  }
}

void InBinary::come_back() {
  if (is_locked_) {
    give_up_call_lock();
  }
  PyEval_RestoreThread(thread_);
}

bool has_gil_or_its_lock() { return call_lock_depth > 0 || PyGILState_Check() != 0; }

GilReleased::GilReleased() : lock_depth_(std::exchange(call_lock_depth, 0)) {
  if (lock_depth_ > 0) {
    call_lock().unlock();
  }
  if (PyGILState_Check() != 0) {
    count_calls_with_gil(-1);
    thread_ = PyEval_SaveThread();
  }
}

GilReleased::~GilReleased() {
  if (lock_depth_ > 0) {
    call_lock().lock();
    call_lock_depth = lock_depth_;
  }
  if (thread_ != nullptr) {
    PyEval_RestoreThread(thread_);
    count_calls_with_gil(1);
  }
}

GilAcquired::GilAcquired() {
  if (calls_leave_gil && PyGILState_Check() == 0) {
    state_ = PyGILState_Ensure();
    thread_ = PyEval_SaveThread();
    take_call_lock();
  } else {
    gil_.emplace();
  }
}

GilAcquired::~GilAcquired() {
  if (!gil_) {
    give_up_call_lock();
    PyEval_RestoreThread(thread_);
    PyGILState_Release(state_);
  }
}

}  // namespace torchwick::runtime
