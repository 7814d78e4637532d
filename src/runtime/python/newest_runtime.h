// Choosing among the runtimes that a process can see.
//
// Each wheel carries one. The newest serves: it knows more releases of torch, and binaries that
// share a runtime can share their classes.
#pragma once

#include <torchwick/abi.h>

namespace torchwick::runtime {

// The newest of `own`, an installed torchwick's, and the one that other binaries already use. Of
// equals the last two are preferred.
const tw_runtime& newest_runtime(const tw_runtime& own);

}  // namespace torchwick::runtime
