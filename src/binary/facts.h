// What a library or program says about itself, whatever its format.
#pragma once

#include <map>
#include <set>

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

// One compiled form of some kernels.
struct GpuTarget {
  std::string name;  // sm_90a for SASS, compute_90 for PTX, or gfx90a:xnack+
  Version ptx;       // the ISA version of PTX

  auto operator<=>(const GpuTarget&) const = default;
};

struct GpuCode {
  // An image holds one source file's kernels, and runs where any of its targets does. This counts
  // the images that have each set of targets.
  std::map<std::set<GpuTarget>, uint64_t> images;
  uint64_t unread_images = 0;  // compressed in a way that cannot be undone here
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

  std::string record;    // torchwick's note
  std::string pybind11;  // the key of its internals, such as __pybind11_internals_v5_gcc__
  GpuCode gpu;

  bool has_export(const std::string& name) const {
    return std::ranges::binary_search(exports, name);
  }
};

// kLinks leaves out `pybind11` and `gpu`, for which much of the file must be read.
enum class Depth : uint8_t { kLinks, kAll };

}  // namespace torchwick
