// The engine's failures. Each message says what went wrong and what to do about it.
#pragma once

#include <stdexcept>

namespace torchwick {

// The work could not be done.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The request itself is wrong: a bad argument, variable or input file.
struct UsageError : Error {
  using Error::Error;
};

// What is wrong with some bytes, as the rest of a sentence that starts with their name.
struct BadContent : UsageError {
  using UsageError::UsageError;
};

// The caller's time for the work ran out.
struct TimedOut : Error {
  using Error::Error;
};

// A file could not be read or written.
struct FileError : Error {
  FileError(const std::string& message, int code) : Error(message), code(code) {}
  int code;  // errno
};

}  // namespace torchwick
