#include "engine/plan/precompiled_start.h"

#include "engine/plan/steps.h"
#include "engine/scan/tokens.h"

namespace torchwick {
namespace {

// Whether reading <torch/extension.h> first changes nothing but the order of headers that it
// includes.
bool starts_with_torch(const Source& source) {
  for (const std::string& header : leading_includes(source.before + source.text)) {
    if (is_one_of(header, {"torch/extension.h", "torch/torch.h"})) {
      return true;
    }
    if (contains_any(header, {".", "/"})) {
      return false;
    }
  }
  return false;
}

bool can_start_with_header(const Unit& unit) {
  // With these, something comes before the header, or what is compiled is not an object.
  const bool has_other_start = std::ranges::any_of(unit.arguments, [](const std::string& flag) {
    return starts_with_any(flag, {"-include", "--include", "-imacros", "@", "-x"}) ||
           is_one_of(flag, {"-E", "-S"});
  });
  return !unit.source.is_device && !unit.common_start.empty() && !has_other_start &&
         starts_with_torch(unit.source);
}

Unit header_for(const Unit& unit, const Spec& spec) {
  Unit header = {{"", kPrecompiledName, unit.common_start, false, "", ""},
                 unit.arguments,
                 {},
                 unit.expected_memory};
  // The extension's name is left out, so that every extension with these flags shares it.
  std::erase(header.arguments, "-DTORCH_EXTENSION_NAME=" + spec.name);
  append(header.arguments, {"-x", "c++-header"});
  return header;
}

}  // namespace

void plan_precompiled_header(const Spec& spec, const BuildTools& tools,
                             const Environment& environment, Plan& plan) {
  using enum PrecompiledHeaderPlan::Time;
  const auto time = plan.is_lean() ? kOnSecondUse : spec.use_pch ? kFirst : kInBackground;
  // A compiler cache keeps nothing that was made with one.
  const bool is_wanted = time == kFirst || (environment.get("TORCHWICK_PCH") != "0" &&
                                            launcher_for({}, tools).empty());
  if (!is_wanted || tools.cxx.family != CompilerFamily::kGcc || spec.is_standalone ||
      spec.gpu == Gpu::kHip || spec.target.is_windows()) {
    return;
  }
  for (Unit& unit : plan.units) {
    if (!can_start_with_header(unit)) {
      continue;
    }
    const Unit header = header_for(unit, spec);
    if (!plan.precompiled_header) {
      plan.precompiled_header = {header, time};
    }
    const Unit& chosen = plan.precompiled_header->unit;
    unit.uses_precompiled_header =
        header.arguments == chosen.arguments && header.source.text == chosen.source.text;
  }
}

}  // namespace torchwick
