#include "engine/exec/precompiled_header.h"

#include "engine/exec/compile_inputs.h"
#include "engine/exec/compile_job.h"
#include "support/error.h"
#include "support/hash.h"

namespace torchwick {
namespace {

// In a smaller cache they would push everything else out.
constexpr uint64_t kSmallestCacheForTorchs = 3000 * kMegabyte;
constexpr uint64_t kSmallestCacheForStandard = 500 * kMegabyte;

// A compilation, with the cache that it refers to.
struct HeaderCompilation {
  HeaderCompilation(const Unit& header, const Plan& plan, Workspace& workspace)
      : store("", workspace.probes.environment),
        compilation{plan, header, workspace, store, object_key(header, workspace.tools, "")} {}

  Store store;
  Compilation compilation;
};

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

// Flags that differ with every build, as in a search for the best, thus cost no header each.
PrecompiledHeader make_on_second_use(const std::shared_ptr<HeaderCompilation>& header) {
  const std::string key = Hasher().add_all({"wanted", header->compilation.key}).finish();
  if (!header->store.find(key)) {
    header->store.try_add(key, {{{{"kind", "probe"}}}, {}, ""});
    return {};
  }
  Job job = compile_job(header->compilation);
  // The build's own compiles show any warning and any error.
  job.on_success = [header, finish = job.on_success](Outcome outcome) {
    outcome.err.clear();
    return finish(outcome);
  };
  Job whole = job_giving(job.label, [job] { return std::vector{job}; });
  whole.on_failure = [](const Outcome&) { return std::vector<Job>(); };
  return {std::nullopt, std::nullopt, {whole}};
}

}  // namespace

PrecompiledHeader find_precompiled_header(const PrecompiledHeaderPlan& header, const Plan& plan,
                                          Workspace& workspace) {
  const auto own = std::make_shared<HeaderCompilation>(header.unit, plan, workspace);
  Compilation& compilation = own->compilation;
  if (std::optional<Product> cached = compilation.find_cached()) {
    return {std::move(cached), std::nullopt};
  }
  const uint64_t limit = own->store.limit();
  if (header.time == PrecompiledHeaderPlan::Time::kInBackground) {
    return limit < kSmallestCacheForTorchs ? PrecompiledHeader()
                                           : make_in_background(compilation, workspace);
  }
  if (header.time == PrecompiledHeaderPlan::Time::kOnSecondUse) {
    return limit < kSmallestCacheForStandard || workspace.spec.force ? PrecompiledHeader()
                                                                     : make_on_second_use(own);
  }
  try {
    workspace.run({compile_job(compilation)}, plan);
  } catch (const JobFailure&) {
    return {};
  }
  return {compilation.object, std::nullopt};
}

}  // namespace torchwick
