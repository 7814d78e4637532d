// What is settled before the cache is asked: the tools, and the spec as those tools complete it.
#pragma once

#include "engine/plan/build_tools.h"

namespace torchwick {

struct BuildSetup {
  Spec spec;
  BuildTools tools;
  std::string why_not_lean;  // if that is known without trying
  Version stable_target;     // set for a package's source that uses only torch's stable interface
  bool follows_prediction = false;  // then it cannot fall back

  // torch and Python are not in it. An entry that depends on them says so in its notes.
  std::string cache_key() const;
};

// Finds the tools, and completes the spec for them.
BuildTools settle_tools(Spec& spec, const PythonEnvironment& python, const ProbeContext& probes,
                        const Store& store);

BuildSetup set_up_build(Spec spec, const PythonEnvironment& python, const ProbeContext& probes,
                        const Store& store);

// Covers the sources, the flags and the binary's name.
std::string digest_of(const Spec& spec);

}  // namespace torchwick
