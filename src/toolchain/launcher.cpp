#include "toolchain/launcher.h"

#include "support/error.h"
#include "support/paths.h"

namespace torchwick {

bool is_compiler_cache(const std::string& program) {
  return is_one_of(replace_all(base_name(real_path(program)), ".exe", ""), {"ccache", "sccache"});
}

std::string take_compiler_cache(Strings& words) {
  if (words.size() != 2 || !is_compiler_cache(words[0])) {
    return "";
  }
  std::string cache = words[0];
  words.erase(words.begin());
  return cache;
}

std::string named_launcher(const Environment& environment) {
  const std::string setting(trim(environment.get("TORCHWICK_LAUNCHER")));
  std::string program = setting.empty() ? "" : find_program(setting, environment);
  if (program.empty() && !setting.empty()) {
    throw UsageError("TORCHWICK_LAUNCHER is \"" + setting +
                     "\", but there is no such program; name ccache or sccache, or unset it");
  }
  return program;
}

}  // namespace torchwick
