// Turns held source into fatbins, with cicc, ptxas and fatbinary, and keeps them in the cache.
//
// An entry's key is made only of what the binary holds and of the GPUs. So a warm cache serves
// without a toolkit, and after torchwick is upgraded.
#pragma once

#include "engine/cache/store.h"
#include "engine/exec/scheduler.h"
#include "engine/kernels/held_source.h"
#include "support/temporary_folder.h"
#include "toolchain/toolchain.h"

namespace torchwick {

struct WantedCode {
  WantedCode whole_file() const { return {source, file, std::nullopt, gpus}; }
  // Throws an Error if the file was not built for some GPU.
  std::string key() const;
  std::string description() const;

  const HeldSource* source;
  std::shared_ptr<const HeldFile> file;
  std::optional<size_t> kernel;  // its position; nothing for the whole file
  Strings gpus;                  // such as sm_90
};

// The one whose code a binary that was compiled ahead would run on that GPU; null if none would.
const HeldFile::Target* target_for(const HeldFile& file, const std::string& gpu);

class HeldCompiler {
 public:
  HeldCompiler(const PythonEnvironment& python, const Environment& environment)
      : python_(python), environment_(environment), store_("", environment) {}

  const Store& store() const { return store_; }
  // It is empty for a kernel that can run only as part of its whole file.
  std::optional<std::string> find(const WantedCode& wanted) const;
  // Gives what `find` will, unless the cache cannot be written.
  Strings compile(const std::vector<WantedCode>& all, Observer& observer);

 private:
  class Task;

  const PythonEnvironment& python_;
  const Environment& environment_;
  Store store_;
};

}  // namespace torchwick
