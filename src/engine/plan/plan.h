// A build as a plain value: what to compile with which arguments, and how to link it.
//
// Whatever differs for a wheel, a platform or a compiler cache is settled in it. The executor has
// no need to know which of those it is serving.
#pragma once

#include "engine/lean/lean_sources.h"

namespace torchwick {

// Folders, and what a binary calls them. The last that fits wins.
using FolderNames = std::vector<std::pair<std::string, std::string>>;

// How nvcc's steps are run.
enum class DeviceSteps : uint8_t {
  kByNvcc,
  kSideBySide,  // see exec/nvcc_steps.h
  kOnDemand,    // see exec/holding_jobs.h
};

struct Unit {
  Source source;
  // All but the program, the input and the output.
  Strings arguments;
  // Written to a folder on the include path.
  Files headers;
  uint64_t expected_memory = 0;
  // What it can take from a precompiled header, if it begins by including torch's main header.
  std::string common_start = {};
  bool uses_precompiled_header = false;

  // plan_steps() sets the rest.
  std::string id = {};  // tells this file's private kernels from those of the binary's other files
  int64_t threads = 1;
  bool is_for_nvcc = false;
  DeviceSteps device_steps = DeviceSteps::kByNvcc;
  bool is_reproducible = false;  // its object must not depend on the cache or on the machine's load
  Strings whole_run_flags = {};  // for nvcc, if it runs its steps itself after all
  bool uses_compiler_cache = false;
  std::string launcher = {};  // that cache's program, unless the compiler is a link to it
};

// A library with no code, made only so that a link finds these symbols in a library of this name.
struct StandIn {
  std::string soname;
  std::map<std::string, Strings> symbols;  // by version, which may be empty
};

struct LinkPlan {
  enum class Method : uint8_t {
    kOnce,
    kAllowOwnFunctions,  // again with undefined symbols, if only the source's own are missing
    kForOtherSystems,    // see relink.h
  };

  Method method = Method::kOnce;
  Strings linker;  // a command in gcc's notation, if not the host compiler's
  // They follow the objects in this order.
  Strings arguments;
  Strings libraries;
  Files files;  // the arguments name them as kWorkFolder/NAME
  std::vector<StandIn> stand_ins;
  Strings library_folders;        // where the libraries are on this machine
  std::optional<Strings> device;  // the GPU compiler's arguments, if it links device code first
};

// See exec/portable_paths.h.
struct CompilerCachePlan {
  FolderNames roots;
  Strings flags;
  bool may_change_file_macro = false;
};

struct PrecompiledHeaderPlan {
  // When it is made, if the cache lacks it.
  enum class Time : uint8_t {
    kFirst,
    kInBackground,  // see cache/background_header.h
    kOnSecondUse,   // beside the compiles of the second build that could have used it
  };

  Unit unit;
  Time time = Time::kFirst;
};

struct Plan {
  bool is_lean() const { return record.is_lean; }

  std::vector<Unit> units;  // the last is the glue, which holds the record
  BuildRecord record;
  std::string glue_macros;
  Strings notices;        // of changes to what the user asked for
  Version borrowed_cuda;  // the toolkit's, if the binary carries no CUDA runtime
  std::optional<PrecompiledHeaderPlan> precompiled_header;
  LinkPlan link;
  LeanFacts lean;

  FolderNames folder_names;  // for -ffile-prefix-map
  FolderNames marker_names;  // see exec/line_markers.h
  CompilerCachePlan compiler_cache;
};

constexpr const char* kGlueName = "torchwick_glue.cpp";
constexpr const char* kPrecompiledName = "extension.h";
// With this, a symbol that only libtorch has is an error at the link rather than at import.
constexpr const char* kNoUndefinedSymbols = "-Wl,-z,defs";
// In a plan, this stands for a folder that exists only while the plan is carried out.
constexpr const char* kWorkFolder = "<work>";

}  // namespace torchwick
