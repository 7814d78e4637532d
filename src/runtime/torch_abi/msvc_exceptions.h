// Exceptions on their way between MSVC's frames and MinGW's.
//
// One of torch's is kept in one of MSVC's exception_ptrs, and thrown on as a MinGW class with the
// name of its nearest known base, such as c10::IndexError or std::out_of_range. One of the
// runtime's goes to torch inside an object of the nearest standard class. Either is unwrapped if it
// comes back.
#pragma once

#include <exception>
#include <new>

#include "runtime/torch_abi/msvc_calls.h"
#include "runtime/torch_abi/msvc_classes.h"

namespace torchwick::runtime {

// MSVC's std::exception_ptr.
class TorchExceptionPointer {
 public:
  TorchExceptionPointer(const std::exception_ptr& exception);
  // It holds a copy.
  TorchExceptionPointer(const void* object, const void* throw_info);
  TorchExceptionPointer(const TorchExceptionPointer& other);
  TorchExceptionPointer& operator=(const TorchExceptionPointer&) = delete;
  ~TorchExceptionPointer();

  const void* object() const;

 private:
  void* record_ = nullptr;
  void* counts_ = nullptr;
};

// Takes an EXCEPTION_RECORD, and destroys the object that it points at.
MsvcCaught* take_thrown_object(void* record) noexcept;
// It takes that over.
[[noreturn]] void throw_caught(MsvcCaught* caught);
// Throws a copy of one of MSVC's objects, whose class describe_class has described.
[[noreturn]] void throw_copy(const void* object, const MsvcClass& described);

// It takes over the pointer. No frame between here and torch's may have anything to destroy.
[[noreturn]] void throw_to_torch(TorchExceptionPointer* exception);

template <class Action>
void called_by_torch(const Action& action) {
  alignas(TorchExceptionPointer) std::byte room[sizeof(TorchExceptionPointer)];
  TorchExceptionPointer* failure = nullptr;
  try {
    return action();
  } catch (...) {
    failure = new (room) TorchExceptionPointer(std::current_exception());
  }
  throw_to_torch(failure);
}

}  // namespace torchwick::runtime
