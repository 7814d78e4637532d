#include "build/lean/scanned_source.h"

#include "build/lean/obstacles.h"
#include "build/lean/stable_source.h"
#include "support/paths.h"
#include "toolchain/flags.h"

namespace torchwick {

ScannedSource scan_source(Source source, const Spec& spec, const Environment& environment) {
  Strings flags = source.is_device ? spec.device_flags : spec.cflags;
  append(flags, source.flags);
  flags = with_nested_flags(flags, spec.flag_folder());
  Strings folders = spec.include_folders;
  append(folders, include_folders_in(flags));
  append(folders, folders_in(environment.get("CPATH")));
  append(folders, folders_in(environment.get("CPLUS_INCLUDE_PATH")));
  if (source.path.empty() && !spec.build_folder.empty()) {
    folders.insert(folders.begin(), spec.build_folder);
  }
  Strings real_folders;
  std::ranges::copy_if(folders, std::back_inserter(real_folders), holds_real_headers);
  std::erase_if(folders, holds_real_headers);
  Names names = scan(source, folders, flags);
  // Stable source cannot have load_inline's implicit header too. If it needs that, it is full.
  if (uses_stable_interface(names) && !source.before.empty()) {
    for (const char* header : {"<torch/extension.h>", "<torch/types.h>"}) {
      source.before =
          replace_all(source.before, header, "<math.h>\n#include <torchwick_named/headers.h>");
    }
    names = scan(source, folders, flags);
  }
  return {std::move(source), flags, real_folders, std::move(names)};
}

}  // namespace torchwick
