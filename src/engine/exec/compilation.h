// One unit on its way to an object, and its place in the cache.
#pragma once

#include "engine/exec/workspace.h"

namespace torchwick {

// `current_folder` is where relative paths in the unit's flags start.
std::string object_key(const Unit& unit, const Toolchain& tools, const std::string& current_folder);

// It must outlive its jobs.
struct Compilation {
  // Nothing for a build that is forced.
  std::optional<Product> find_cached() const;
  Entry entry_for(const Product& product) const;
  // Takes the object, and stores it if its inputs are known.
  void finish(Product product);
  // For a unit that was planned to be compiled on demand.
  void say_compiled_ahead() const;
  bool is_finished() const { return !object.file.empty(); }

  const Plan& plan;
  const Unit& unit;
  Workspace& workspace;
  const Store& store = workspace.store;
  std::string key = object_key(unit, workspace.tools, workspace.spec.flag_folder());
  ProgramDigest& programs = workspace.tools.programs_for(unit.source);
  const Product* header = nullptr;  // precompiled
  int64_t cores = 1;                // that its kernels may be shared among
  Product object = {};
};

}  // namespace torchwick
