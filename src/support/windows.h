// Windows's own header, and the conversions that go with it. Only files for Windows include this.
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <string>
#include <string_view>

namespace torchwick {

// Empty if the text is not valid in that code page, and `flags` ask for a check.
inline std::wstring widen(std::string_view text, UINT code_page = CP_UTF8, DWORD flags = 0) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(
      size == 0 ? 0 : MultiByteToWideChar(code_page, flags, text.data(), size, wide.data(), size));
  return wide;
}

inline std::string narrow(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  const int size = static_cast<int>(wide.size());
  text.resize(size == 0 ? 0
                        : WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), 3 * size,
                                              nullptr, nullptr));
  return text;
}

inline DWORD at_most_a_dword(size_t count) {
  return static_cast<DWORD>(std::min<size_t>(count, 1 << 30));
}

// Null for either of the values that stand for no handle.
inline std::shared_ptr<void> owned(HANDLE handle) {
  return handle == nullptr || handle == INVALID_HANDLE_VALUE
             ? nullptr
             : std::shared_ptr<void>(handle, CloseHandle);
}

// The errno that is nearest to the last error.
inline int last_errno() {
  switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_NAME:
    case ERROR_DIRECTORY:
      return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_PRIVILEGE_NOT_HELD:
      return EACCES;
    case ERROR_ALREADY_EXISTS:
    case ERROR_FILE_EXISTS:
      return EEXIST;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT:
      return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
      return ENAMETOOLONG;
    case ERROR_BAD_EXE_FORMAT:
      return ENOEXEC;
    default:
      return EIO;
  }
}

}  // namespace torchwick
