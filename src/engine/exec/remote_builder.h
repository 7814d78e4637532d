// Who else may do a build, or parts of it.
#pragma once

#include "engine/cache/binary_cache.h"
#include "engine/exec/compilation.h"
#include "engine/plan/build_setup.h"

namespace torchwick {

// engine/remote has the one implementation.
class RemoteBuilder {
 public:
  virtual ~RemoteBuilder() = default;

  // Whether all of this build is to be done elsewhere, so that the caller needs no compiler.
  virtual bool takes_whole(const Spec& spec, const Environment& environment) const = 0;
  // `own` is null if this machine has no compiler for it. Gives nothing if it must be built here.
  virtual std::optional<Result> build(const Spec& spec, const BuildSetup* own,
                                      const PythonEnvironment& python, const ProbeContext& probes,
                                      const Allowance& allowance) = 0;
  // Of those that are not finished, it finishes those that it can.
  virtual void compile(std::vector<Compilation>& compilations, Workspace& workspace) = 0;
};

}  // namespace torchwick
