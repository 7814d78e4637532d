// A file of PTX, as cicc writes it, cut into its kernels, functions and variables.
#pragma once

#include <map>
#include <set>

#include "engine/kernels/shortened.h"

namespace torchwick {

struct PtxPart {
  enum class Kind : uint8_t {
    kKernel,
    kFunction,
    kDriverFunction,  // such as vprintf
    kLiteral,         // the compiler's own string or table, which nothing changes
    kVariable,
    kShared,
    kDynamicShared,
    kDebugging,
    kUnknown,
  };

  Kind kind = Kind::kUnknown;
  std::string name;
  // Without comments, and without the numbers that tell how many functions came before.
  std::string text;
  std::set<std::string> uses = {};          // the names of other parts
  std::optional<KernelMark> left_out = {};  // for a kernel whose body was
  bool calls_through_pointer = false;
  // Its declarations of shared memory that is not its own, but a function's or the file's. cicc
  // moves a variable into a kernel if no other uses it.
  Strings others_shared = {};
};

struct PtxFile {
  static PtxFile parse(std::string_view text);

  const PtxPart* find(std::string_view name) const;
  // The names of the shared memory that it uses and that is not its own.
  std::set<std::string> others_shared_in(const PtxPart& kernel) const;
  // Puts these variables outside the kernels, as cicc does where several use them.
  void move_out(const std::set<std::string>& shared);
  // The kernel, and all that it uses however indirectly.
  std::set<const PtxPart*> used_by(const PtxPart& kernel) const;
  // Whether the kernel behaves the same in a module of its own. It does not if it uses a variable,
  // which the host and other kernels may use too, or if functions' addresses are passed about.
  bool can_run_apart(const PtxPart& kernel) const;

  std::string head;  // the version and the target
  std::vector<PtxPart> parts;
  std::map<std::string, size_t, std::less<>> positions;
  std::string last_kernel;
  bool calls_driver = false;
  bool has_unknown_part = false;
};

}  // namespace torchwick
