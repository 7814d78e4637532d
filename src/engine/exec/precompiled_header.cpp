#include "engine/exec/precompiled_header.h"

#include "engine/exec/compile_inputs.h"
#include "engine/exec/compile_job.h"
#include "support/error.h"

namespace torchwick {
namespace {

// In a smaller cache it would push everything else out.
constexpr uint64_t kSmallestCache = 3000 * kMegabyte;

std::optional<Product> collect_from(const BackgroundHeader& background,
                                    const Compilation& compilation) {
  const Store& store = compilation.store;
  make_folders(store.path("drafts"));
  const TemporaryFolder taken(store.path("drafts/" + random_name()));
  const std::string folder = taken.path() + "/header";
  const auto started = background.collect(folder, compilation.workspace.probes.observer);
  if (!started) {
    return std::nullopt;
  }
  const Product header = {folder + "/unit.o",
                          observe_compile(compilation.unit, taken.path(), {folder + "/unit.d"},
                                          PathWatch(*started), compilation.workspace)};
  if (!header.observed.settled) {
    return std::nullopt;
  }
  return Product{store.add(compilation.key, compilation.entry_for(header)), header.observed};
}

PrecompiledHeader make_in_background(const Compilation& compilation, Workspace& workspace) {
  const BackgroundHeader background(compilation.store, compilation.key);
  try {
    if (std::optional<Product> header = collect_from(background, compilation)) {
      return {std::move(header), std::nullopt};
    }
  } catch (const FileError&) {
    return {};
  }
  const Unit& unit = compilation.unit;
  const ProbeContext& probes = workspace.probes;
  const Limits limits = find_limits(probes.environment, available_resources());
  Strings words =
      concat({workspace.tools.cxx.command(), {kKeepLinks, kCollectLate}, unit.arguments});
  std::erase(words, "-MMD");
  append(words, whole_listing_flags("unit.d", workspace.tools.cxx));
  if (limits.jobs <= 1 || limits.memory <= 3 * unit.expected_memory ||
      !background.start({words, probes.environment, ""}, unit.source, probes.observer)) {
    return {};
  }
  probes.observer.detail("precompiling torch's headers in the background, for later builds");
  return {std::nullopt, background};
}

}  // namespace

PrecompiledHeader find_precompiled_header(const Unit& header, const Plan& plan,
                                          Workspace& workspace) {
  const Store store("", workspace.probes.environment);
  Compilation compilation = {plan, header, workspace, store,
                             object_key(header, workspace.tools, "")};
  if (std::optional<Product> cached = compilation.find_cached()) {
    return {std::move(cached), std::nullopt};
  }
  if (!workspace.spec.use_pch) {
    return store.limit() < kSmallestCache ? PrecompiledHeader()
                                          : make_in_background(compilation, workspace);
  }
  try {
    workspace.run({compile_job(compilation)}, plan);
  } catch (const JobFailure&) {
    return {};
  }
  return {compilation.object, std::nullopt};
}

}  // namespace torchwick
