#include "engine/lean/conditionals.h"

#include "engine/lean/stable_source.h"
#include "support/paths.h"

namespace torchwick {
namespace {

// The builder defines the first two, and the lean headers have the others exactly where torch's do.
bool is_always_the_same(std::string_view macro) {
  return is_one_of(
      macro, {"TORCH_EXTENSION_NAME", "TORCH_API_INCLUDE_EXTENSION_H", "TORCH_VERSION",
              "TORCH_VERSION_MAJOR", "TORCH_VERSION_MINOR", "TORCH_VERSION_PATCH", "AT_CHECK"});
}

// torch's headers behave differently when one of these is defined.
bool is_option_of_torchs(std::string_view macro) {
  return is_one_of(macro,
                   {"STRIP_ERROR_MESSAGES", "DISABLE_WARN", "STANDALONE_TORCH_HEADER", "C10_MOBILE",
                    "C10_USE_GLOG", "C10_ENABLE_VERBOSE_ASSERT", "TORCH_DISABLE_GPU_ASSERTS",
                    "AT_PARALLEL_NATIVE", "INTRA_OP_PARALLEL", "TEMPLATE_SELECTIVE_BUILD",
                    "TORCH_OPERATOR_WHITELIST", "TORCH_LIBRARY_THREAD_UNSAFE_LAZY_INIT",
                    "PYBIND11_STR_LEGACY_PERMISSIVE", "PYBIND11_INTERNALS_VERSION"});
}

class Matcher {
 public:
  Matcher(const ScannedSource& scanned, const Catalogue& catalogue, const Toolchain& tools)
      : scanned_(scanned), catalogue_(catalogue), tools_(tools) {
    if (!tools.python.torch_is_stand_in && !tools.torch.header_folder().empty()) {
      real_folders_ = concat({tools.torch.include_folders(), tools.python.python_headers});
    }
  }

  ConditionalNeeds run() && {
    read_includes();
    for (const Test& test : names_.tests) {
      if (!(test.kind == Test::Kind::kMacro ? match_macro(test) : match_header(test))) {
        const std::string subject = test.kind == Test::Kind::kComputedHeader
                                        ? "a header whose name a macro pieces together"
                                        : test.subject;
        refuse(test.place,
               "the source tests " + subject + ", which only torch's headers can answer");
      }
    }
    for (const auto& [name, use] : first_torch_include_ ? names_.uses : decltype(names_.uses)()) {
      if (use.is_macro && is_option_of_torchs(name)) {
        refuse(scanned_.source.name, "only torch's headers act on " + name);
      }
      const std::optional<Home> home = use.bare || use.in_std ? index_.home_of(name) : std::nullopt;
      if (home && is_worth_including(*home, use)) {
        needs_.system_headers.insert(home->header);
      }
    }
    return std::move(needs_);
  }

 private:
  // The first reason stands.
  void refuse(const std::string& place, const std::string& what) {
    needs_.obstacle = needs_.obstacle.empty() ? place + ": " + what : needs_.obstacle;
  }

  bool is_worth_including(const Home& home, const NameUse& use) const {
    // <math.h> changes overloads, so headers.tsv gives it exactly where torch does.
    if (home.is_in_lean || home.header == "math.h") {
      return false;
    }
    // Some releases and toolkits bring the limits of numbers and others do not. To use one that is
    // missing is an error, so they can be given to any source that has no such name of its own.
    return brought_by_torch_.contains(home.header) ||
           (is_one_of(home.header, {"float.h", "limits.h", "inttypes.h"}) && home.is_macro &&
            !use.is_macro && !use.is_assigned);
  }

  void read_includes() {
    const bool is_for_nvcc = scanned_.source.is_device && tools_.kit;
    for (const std::string& home : is_for_nvcc ? index_.brought_by("nvcc") : Strings()) {
      first_brought_.emplace(home, 0);
    }
    NameSet seen;
    for (size_t i = 0; i < names_.includes_in_order.size(); ++i) {
      const Include& include = names_.includes_in_order[i];
      if (include.is_own || !seen.insert(include.name).second) {
        continue;
      }
      const bool is_torchs = !catalogue_.header(include.name).empty();
      if (is_torchs) {
        first_torch_include_ = first_torch_include_.value_or(i);
        needs_.lean_headers.insert(include.name);
      }
      const std::string name(short_name(include.name));
      Strings homes = index_.brought_by(name);
      append(homes, scanned_.source.is_device ? index_.brought_by("nvcc:" + name) : Strings());
      for (const std::string& home : homes) {
        first_brought_.emplace(home, i + 1);
        if (is_torchs) {
          brought_by_torch_.insert(home);
        }
      }
      // torch's and Python's folders come before the system's.
      const Strings hiding =
          include.path.empty() ? Strings() : files_in(real_folders_, include.name);
      needs_.depends_on_install |= !include.path.empty();
      if (!hiding.empty() && real_path(hiding[0]) != real_path(include.path)) {
        refuse(include.place, "the source includes " + hiding[0] +
                                  ", and a lean build would read " + include.path + " instead");
      }
    }
  }

  bool match_macro(const Test& test) {
    const std::string& macro = test.subject;
    if (!first_torch_include_ || is_always_the_same(macro) || scanned_.defined.contains(macro)) {
      return true;
    }
    const std::optional<Home> home = index_.home_of(macro);
    if (!home || !home->is_macro) {
      return test.is_guard || !may_come_with_torch(macro);
    }
    if (home->header.empty()) {
      return false;
    }
    const auto brought = first_brought_.find(home->header);
    return test.includes_before <= *first_torch_include_ ||
           (brought != first_brought_.end() && brought->second <= test.includes_before);
  }

  // For the macros that the table does not have: a later release's, and the GPU libraries'.
  bool may_come_with_torch(const std::string& macro) const {
    const auto lacks = [&](const char* header) { return !names_.includes.contains(header); };
    if (macro == "CUDA_VERSION") {
      return !scanned_.source.is_device && lacks("cuda.h");
    }
    if (starts_with_any(macro, {"CUBLAS_VER", "CUSPARSE_VER", "CUSOLVER_VER"})) {
      return lacks("cublas_v2.h") || !macro.starts_with("CUBLAS");
    }
    return starts_with_any(macro, {"TORCH_", "AT_", "C10_", "PYBIND11_", "PY_", "Py_",
                                   "THRUST_VERSION", "__CUDA_FP16_TYPES", "__CUDA_BF16_TYPES"});
  }

  bool match_header(const Test& test) {
    const std::string& name = test.subject;
    if (test.kind == Test::Kind::kComputedHeader) {
      return false;
    }
    const auto is_in = [&](const Strings& folders) { return !files_in(folders, name).empty(); };
    if ((!test.beside.empty() && is_in({test.beside})) || is_in(scanned_.search_path)) {
      return true;
    }
    const std::string& own = tools_.python.own_headers;
    if (name.starts_with("torchwick_named/") || is_in({own, own + "/lean"})) {
      return false;
    }
    needs_.depends_on_install = true;
    const bool is_lean = !catalogue_.header(name).empty();
    if (real_folders_.empty()) {
      // With no torch at hand, only a header that has a lean form of its own is known to exist.
      if (!is_lean || tools_.torch.installed() || name.starts_with("ATen/ops/")) {
        return !index_.may_be_torchs_header(name);
      }
    } else if (!is_in(real_folders_)) {
      needs_.lean_headers.erase(name);
      return true;
    }
    if (is_lean) {
      needs_.lean_headers.insert(name);
    }
    // Beside its stable headers, all of torch's are on the include path.
    return is_lean || (uses_stable_interface(names_) && is_in({real_folders_[0]}));
  }

  const ScannedSource& scanned_;
  const Names& names_ = scanned_.names;
  const Catalogue& catalogue_;
  const TorchNames& index_ = catalogue_.torch_names;
  const Toolchain& tools_;
  Strings real_folders_;  // those that only a full build searches
  ConditionalNeeds needs_;
  std::optional<size_t> first_torch_include_;
  std::map<std::string, size_t> first_brought_;  // how many includes it takes to have each home
  NameSet brought_by_torch_;
};

}  // namespace

ConditionalNeeds match_conditionals(const ScannedSource& scanned, const Catalogue& catalogue,
                                    const Toolchain& tools) {
  return Matcher(scanned, catalogue, tools).run();
}

}  // namespace torchwick
