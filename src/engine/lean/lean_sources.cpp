#include "engine/lean/lean_sources.h"

#include "engine/lean/class_layouts.h"
#include "engine/lean/named_headers.h"
#include "engine/lean/obstacles.h"
#include "engine/lean/old_source.h"
#include "engine/lean/other_binaries.h"
#include "engine/lean/stable_source.h"
#include "support/parallel.h"

namespace torchwick {
namespace {

void require_torch(const std::string& need, const TorchInstall& torch, LeanSources& lean) {
  if (!torch.installed()) {
    lean.obstacles.push_back({"", need, Obstacle::Kind::kSetting});
  }
}

Language language_of(const Source& source, Gpu gpu) {
  if (gpu == Gpu::kNone || gpu == Gpu::kSycl) {
    return Language::kCpp;
  }
  return source.is_device ? Language::kCuda : Language::kCppWithCudaHeaders;
}

void add_stable_source(const Names& names, const TorchInstall& torch, LeanSources& lean) {
  require_torch("the source uses torch's stable headers, and no torch is installed to give them",
                torch, lean);
  lean.facts.shim_functions.merge(shim_functions(names, torch));
  lean.facts.depends_on_install |= !target_minor(names);
  lean.record.oldest_torch = std::max(lean.record.oldest_torch, stable_target(names, torch));
}

}  // namespace

LeanSources survey_lean(const std::vector<ScannedSource>& scanned, const Spec& spec,
                        const Toolchain& tools, const Catalogue& catalogue, bool for_one_release) {
  LeanSources lean;
  LeanFacts& facts = lean.facts;
  const bool catches = std::ranges::any_of(scanned, catches_standard_errors, &ScannedSource::names);
  for (const ScannedSource& each : scanned) {
    append(lean.obstacles, obstacles_in(each.names, each.source, catalogue, tools));
    if (uses_stable_interface(each.names)) {
      facts.reads_stable_headers = true;
      add_stable_source(each.names, tools.torch, lean);
    }
    facts.names.add(each.names);
    facts.names.files_read.push_back(each.source.path);
    append(facts.names.files_read, each.names.files_read);
  }
  append(lean.obstacles,
         facts.reads_stable_headers ? Obstacles() : obstacles_beside_others(facts.names, spec));

  bool is_for_one_release = for_one_release;
  facts.is_tied_by_operators = for_one_release;
  auto surveys = mapped_in_parallel(scanned, [&](const ScannedSource& each) {
    ConditionalNeeds needs = match_conditionals(each, catalogue, tools);
    NamedHeaders named =
        generate_named_headers(each.names, needs,
                               {language_of(each.source, spec.gpu), for_one_release,
                                facts.reads_stable_headers, spec.gpu == Gpu::kHip, catches},
                               catalogue, tools.torch);
    return std::tuple(std::move(needs), std::move(named), find_old_source(each, catalogue, tools));
  });
  for (size_t i = 0; i < scanned.size(); ++i) {
    const ScannedSource& each = scanned[i];
    auto& [needs, named, old] = surveys[i];
    append(lean.obstacles, needs.obstacles);
    facts.reads_torchs_interface |= !needs.lean_headers.empty() || facts.reads_stable_headers;
    is_for_one_release |= named.uses_torch_version;
    facts.is_tied_by_operators &= !named.uses_torch_version && !named.has_release_arithmetic;
    facts.depends_on_install |= needs.depends_on_install || named.depends_on_install;
    named.files["torchwick_named/features.h"] += old.macros;
    for (const std::string& replacement : old.replacements) {
      add_once(facts.replacements, replacement);
    }
    facts.uses_cublas |= named.uses_cublas;
    facts.uses_cublas_lt |= named.uses_cublas_lt;
    facts.has_release_variants |= named.has_release_variants;
    lean.record.table = std::max(lean.record.table, named.oldest_table);
    // A lean library from torchwick 0.1 could be handed a parameter, and knows no borrowed tensor.
    if (spec.ldflags.empty()) {
      named.files["torchwick_named/features.h"] += "#define TORCHWICK_BORROWS_ARGUMENTS\n";
    }
    if (named.uses_bound_types) {
      std::string& layouts = named.files["torchwick_named/layouts.h"];
      try {
        layouts = class_layouts_header(each);
      } catch (const NotLean& obstacle) {
        lean.obstacles.push_back({"", obstacle.reason});
      }
    }
    const bool has_outer_namespaces = facts.names.declares_ahead && !facts.reads_stable_headers;
    if (has_outer_namespaces) {
      named.files["torchwick_named/features.h"] += "#define TORCHWICK_OUTER_NAMESPACES\n";
    }
    // A folder that is named as a system one too is searched there, which puts it after lean's.
    LeanSource source = {each.source,
                         {tools.lean_folder(), tools.python.own_headers},
                         std::move(named.files),
                         facts.reads_stable_headers ? "" : named.standard_headers};
    // A file that sees nothing of torch's may have namespaces of those names for itself.
    if (has_outer_namespaces && each.names.declares_ahead) {
      source.flags = {"-include", "torchwick_lean/outer_namespaces.h"};
    }
    append(source.system_folders, concat({each.real_folders, old.folders}));
    append(source.system_folders,
           facts.reads_stable_headers ? tools.torch.include_folders() : Strings());
    // The CUDA driver's header is a tenth of a small kernel's build, and few of them use it.
    if (!named.uses_cuda_driver) {
      source.source.before = replace_all(source.source.before, "#include <cuda.h>\n", "");
    }
    lean.sources.push_back(std::move(source));
  }
  lean.record.is_lean = true;
  if (is_for_one_release) {
    require_torch("the source depends on torch's release, and no torch is installed to give it",
                  tools.torch, lean);
    facts.depends_on_install = true;
    lean.record.torch = tools.torch.version;
  }
  return lean;
}

LeanSources prepare_lean(const std::vector<ScannedSource>& scanned, const Spec& spec,
                         const Toolchain& tools, const Catalogue& catalogue, bool for_one_release) {
  LeanSources lean = survey_lean(scanned, spec, tools, catalogue, for_one_release);
  if (!lean.obstacles.empty()) {
    throw NotLean{lean.obstacles.front().text()};
  }
  return lean;
}

std::string lean_standard(const Spec& spec, const TorchInstall& torch) {
  return torch.installed() && !spec.has_own_standard ? torch.standard_flag() : "-std=c++20";
}

}  // namespace torchwick
