// The caller's side: writing a request, and judging what comes back.
#pragma once

#include "engine/exec/compilation.h"
#include "engine/remote/protocol.h"

namespace torchwick {

// The work has to be done on the caller's own machine.
struct MustBuildLocally {
  std::string reason;
};

// Both throw MustBuildLocally.
WorkRequest request_for_build(const Spec& spec, const PythonEnvironment& python,
                              const Environment& environment);
WorkRequest request_for_file(const Compilation& compilation);

// Covers all that decides what any worker makes of a build, apart from the files that it reads.
std::string key_for_any_worker(const Spec& spec, const PythonEnvironment& python,
                               const Environment& environment);

// Passes on the worker's news. Gives a reply whose content is whole and was made from the files
// that are here now; otherwise throws what the worker met, or MustBuildLocally.
WorkReply accept_reply(WorkReply reply, const std::string& label, Observer& observer);

// Throws an Error that names the worker unless this machine can load the binary.
void require_loadable(const WorkReply& reply, const Environment& environment);

}  // namespace torchwick
