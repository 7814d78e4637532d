// What torchwick writes into each binary that it builds. Its text is that of support/fields.h.
#pragma once

#include "support/version.h"

namespace torchwick {

// The newest format that this torchwick understands. A new key does not need a new format.
constexpr int kRecordFormat = 1;
// In `runtime`, for a binary that has the runtime's bytes within it.
constexpr const char* kEmbeddedRuntime = "embedded";

// What is empty or zero does not apply, and is left out of the text.
struct BuildRecord {
  // Unknown keys are skipped. Empty text gives a record whose format is zero.
  static BuildRecord parse(std::string_view text);
  std::string text() const;

  // False for a binary that another tool built.
  explicit operator bool() const { return format != 0; }
  bool operator==(const BuildRecord&) const = default;

  int format = 0;
  bool is_lean = false;
  std::string name;
  Strings gpu_targets;   // such as sm_90 and compute_90, or gfx90a
  std::string platform;  // such as win_amd64, if it was built for another one
  int table = 0;         // the version of the C table that a lean binary asks the runtime for
  // A lean binary's own copy of the runtime: its path from the binary's folder, or
  // kEmbeddedRuntime.
  std::string runtime;
  // The ATen operators that a lean binary calls, such as add.Tensor, sorted. The glue is compiled
  // before they are known, so they are not in its note: the readers gather them from the calls.
  Strings calls;

  std::string torch;  // the whole version, if it is tied to that release
  Version oldest_torch;
  Version newest_torch;   // the last series that has all that it calls
  std::string python;     // such as cpython-314t, if it is tied to that one
  Version oldest_python;  // whose limited API it keeps to
  std::string reason;     // why it is not lean

  Version toolkit;     // the CUDA that compiled it
  int cuda_major = 0;  // set if it shares CUDA's libraries with torch
  Version rocm;
  std::string sycl;     // the compiler's version
  Strings dll_folders;  // Windows has no run path
  bool registers_operators = false;
  // It holds its kernels' source, and needs torchwick and the toolkit's nvcc when it runs.
  bool compiles_on_demand = false;
};

}  // namespace torchwick
