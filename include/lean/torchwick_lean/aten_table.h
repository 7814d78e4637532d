// Reaching the runtime's entries for ATen's helpers.
#pragma once

#include <torchwick/abi_aten.h>
#include <torchwick_lean/call.h>

// As TORCHWICK_CALL, for what torch does without its dispatcher, and so no dispatch mode sees.
#define TORCHWICK_CALL_UNSEEN(name, returns, ...)                         \
  using namespace ::torchwick::lean;                                      \
  static struct TorchwickCall {                                           \
    tw_operator op;                                                       \
    char torchwick_mark[sizeof("torchwick calls " name)];                 \
  } torchwick_call = {{name, returns, nullptr}, "torchwick calls " name}; \
  [[maybe_unused]] const Results results = call_unseen(torchwick_call.op, {__VA_ARGS__})

namespace torchwick::lean {

inline int64_t act(tw_aten_action action, std::initializer_list<tw_value> arguments = {}) {
  int64_t answer = 0;
  check(runtime()->aten->act(action, arguments.begin(), &answer));
  return answer;
}

inline Results call_unseen(tw_operator& op, std::initializer_list<tw_value> arguments) {
  Results results;
  check(runtime()->aten->call_unseen(&op, arguments.begin(), arguments.size(), results.values));
  return results;
}

}  // namespace torchwick::lean
