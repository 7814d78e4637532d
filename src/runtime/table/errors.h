// Errors as they travel through a lean binary, and the guard at each entry of the C table.
#pragma once

#include <torchwick/abi.h>

#include <atomic>
#include <exception>
#include <string>
#include <typeinfo>

struct tw_error_object {
  ~tw_error_object() { delete without_backtrace.load(); }

  std::atomic<int> references{1};
  int32_t kind = TW_FOREIGN_ERROR;
  // torch's own exception, when there is one. It gives what(), with torch's backtrace.
  std::exception_ptr exception;
  // Set when `exception` is absent or is a c10::Error standing in for a subclass.
  bool has_message = false;
  std::string message;
  std::atomic<std::string*> without_backtrace = nullptr;  // made when first asked for
  // The thrown type, or null if that was not a std::exception.
  const std::type_info* type = nullptr;
  // What a std::nested_exception held. This owns it.
  tw_error cause = nullptr;
};

namespace torchwick::runtime {

// For use in a catch block.
tw_error capture_exception() noexcept;

template <class Action>
tw_error guarded(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return capture_exception();
  }
}

// Throws what the source would have thrown in a full build. Releases the error.
[[noreturn]] void throw_error(tw_error error);

inline void throw_if(tw_error error) {
  if (error != nullptr) {
    throw_error(error);
  }
}

// It takes over the cause, which may be null.
void set_cause(tw_error error, tw_error cause);

const char* error_what(tw_error error);
void release_error(tw_error error);

}  // namespace torchwick::runtime
