#include "commands/check.h"

#include "commands/syntax_check.h"
#include "engine/cache/binary_cache.h"
#include "engine/lean/certain_obstacles.h"
#include "engine/lean/obstacles.h"
#include "engine/plan/build_setup.h"
#include "engine/plan/planner.h"
#include "engine/spec/package_rules.h"
#include "support/error.h"

namespace torchwick {
namespace {

BuildTools tools_for_scan(Spec& spec, const PythonEnvironment& python, const ProbeContext& probes,
                          const Store& store) {
  try {
    return settle_tools(spec, python, probes, store);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    probes.observer.notice(std::string("the system's headers are not scanned: ") + error.what());
    BuildTools none;
    none.python = python;
    none.torch = TorchInstall::read(python.torch_root);
    return none;
  }
}

}  // namespace

Obstacles check(const Spec& whole, CheckDepth depth, const std::optional<Strings>& only,
                const PythonEnvironment& python, const Environment& environment,
                Observer& observer) {
  Spec spec = whole;
  const Store store = store_for(spec, python, environment);
  const ProbeContext probes = {environment, observer, remember_in(store, spec.force)};
  const BuildTools tools = depth == CheckDepth::kScan ? tools_for_scan(spec, python, probes, store)
                                                      : settle_tools(spec, python, probes, store);
  if (!tools.cxx.path.empty()) {
    settle_file_architectures(spec, tools);
  }
  const size_t left_out = std::erase_if(
      spec.sources, [&](const Source& source) { return only && !has_item(*only, source.path); });
  // The module that calls the others may be among those.
  spec.is_python_module |= left_out != 0;

  Obstacles found;
  if (const std::string reason = why_not_lean(spec, tools); !reason.empty()) {
    found.push_back({"", reason, Obstacle::Kind::kSetting});
  }
  const Catalogue catalogue(tools.lean_folder(), spec.gpu);
  const std::vector<ScannedSource> scanned = scan_sources(spec, tools, catalogue, environment);
  // A build goes on to one release's operators if it must, and they are all that any release has.
  const LeanSources lean = survey_lean(scanned, spec, tools, catalogue, tools.torch.installed());
  append(found, lean.obstacles);
  append(found, certain_obstacles(scanned, catalogue, tools));
  if (depth != CheckDepth::kScan) {
    Workspace workspace(spec, tools, store, probes, {});
    Obstacles parsed = check_syntax(plan_lean_units(lean, spec, tools), scanned, catalogue,
                                    depth == CheckDepth::kDevice, workspace);
    // The lean headers make some of what the scan found an error too.
    const Strings known = mapped(found, &Obstacle::place);
    std::erase_if(parsed, [&](const Obstacle& each) {
      return each.kind == Obstacle::Kind::kError && has_item(known, each.place);
    });
    append(found, parsed);
  }
  return found;
}

}  // namespace torchwick
