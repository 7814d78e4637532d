// Everything that keeps an extension from building lean, found without building it.
#pragma once

#include "engine/lean/obstacle.h"
#include "engine/spec/spec.h"
#include "support/observer.h"
#include "toolchain/toolchain.h"

namespace torchwick {

// Each does all that the one before it does.
enum class CheckDepth : uint8_t {
  kScan,    // compiles nothing, and so needs no compiler
  kHost,    // parses each file as the host's compiler reads it
  kDevice,  // and as the compiler for each GPU does
};

// With `only`, the sources at other paths are passed over.
Obstacles check(const Spec& spec, CheckDepth depth, const std::optional<Strings>& only,
                const PythonEnvironment& python, const Environment& environment,
                Observer& observer);

}  // namespace torchwick
