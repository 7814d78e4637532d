// What a library or program says about itself, whatever its format.
#pragma once

#include <map>
#include <set>

#include "record/build_record.h"
#include "support/text.h"
#include "support/version.h"

namespace torchwick {

struct Import {
  std::string name;
  std::string library;  // empty for an ELF symbol that has no version
  std::string version;  // such as GLIBC_2.32
  bool is_weak = false;
  bool is_delayed = false;  // looked up at its first call
};

struct VersionNeed {
  std::string library;
  std::string version;
};

// The ways of storing NVIDIA's code that only some drivers can undo.
enum class GpuPacking : uint8_t { kAnyDriver, kZstandard, kConcatenated };

// One compiled form of some kernels.
struct GpuTarget {
  std::string name;  // sm_90a for SASS, compute_90 for PTX, or gfx90a:xnack+
  Version ptx;       // the ISA version of PTX
  GpuPacking packing = GpuPacking::kAnyDriver;
  bool is_source = false;  // it is compiled on demand, and so serves the GPUs that PTX would

  auto operator<=>(const GpuTarget&) const = default;
};

struct GpuCode {
  // An image holds one source file's kernels, and runs where any of its targets does. This counts
  // the images that have each set of targets.
  std::map<std::set<GpuTarget>, uint64_t> images;
  uint64_t unread_images = 0;  // compressed or compiled in a way that is not known here
  Version toolkit;             // the CUDA that its machine code names, where that is not compressed
  Strings sycl_targets;        // spir64 for SPIR-V, and spir64_gen for Intel GPUs' machine code
};

struct Binary {
  std::string path;     // within its package
  std::string file;     // on disk; empty for a member of a wheel
  std::string format;   // "elf" or "pe"
  std::string machine;  // "x86_64", "aarch64", or a description of another
  bool is_program = false;

  std::string soname;
  Strings libraries;
  Strings delayed_libraries;
  Strings rpath;    // searched for the libraries' own libraries too
  Strings runpath;  // if there is one, rpath is ignored
  std::vector<Import> imports;
  Strings exports;  // sorted
  std::vector<VersionNeed> needed_versions;
  Strings defined_versions;

  bool needs_executable_stack = false;
  bool refuses_dlopen = false;
  uint64_t static_thread_storage = 0;  // its bytes, if it uses the initial-exec model
  int x86_level = 0;                   // 3 if it is marked as needing x86-64-v3

  BuildRecord record;
  std::string pybind11;  // the key of its internals, such as __pybind11_internals_v5_gcc__
  GpuCode gpu;

  bool has_export(const std::string& name) const {
    return std::ranges::binary_search(exports, name);
  }
};

// kLinks leaves out `pybind11` and `gpu`, for which much of the file must be read.
enum class Depth : uint8_t { kLinks, kAll };

}  // namespace torchwick
