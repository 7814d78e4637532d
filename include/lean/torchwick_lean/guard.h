// A change to the thread's state in torch or Python, for as long as the object lives.
#pragma once

#include <torchwick_lean/error.h>

namespace torchwick::lean {

class Guard {
 public:
  explicit Guard(tw_guard_kind kind, int64_t argument = 0) {
    check(runtime()->guard_enter(kind, argument, &state_));
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() { torchwick_table->guard_leave(&state_); }

 private:
  tw_guard state_;
};

}  // namespace torchwick::lean
