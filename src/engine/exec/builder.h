// The engine's entry point: from a request to a binary, lean if it can be, cached if it is.
#pragma once

#include "engine/exec/remote_builder.h"
#include "support/error.h"

namespace torchwick {

Result build(const Request& request, const PythonEnvironment& python,
             const Environment& environment, Observer& observer, ExecutionOptions options);
Result build(const Spec& spec, const PythonEnvironment& python, const Environment& environment,
             Observer& observer, ExecutionOptions options);

// A worker's build needs torch's own headers, and the worker does not have its caller's.
struct LacksTorch : Error {
  using Error::Error;
};

// A package's source was predicted to be lean, and is not. Its requirements depend on that, so the
// caller decides whether to ask for full headers.
struct PredictionMissed : Error {
  using Error::Error;
};

}  // namespace torchwick
