#include "build/tools.h"

#include "support/hash.h"
#include "support/machine.h"
#include "support/paths.h"
#include "toolchain/flags.h"
#include "toolchain/launcher.h"

namespace torchwick {

std::string native_processor(const Strings& flags) {
  const bool is_native = std::ranges::any_of(flags, [](const std::string& flag) {
    return contains_any(flag, {"-march=native", "-mtune=native", "-mcpu=native"});
  });
  return is_native ? processor_identity() : "";
}

Tools find_tools(const Spec& spec, const Site& site, const Host& host) {
  Tools tools;
  tools.site = site;
  tools.site.own_headers = real_path(site.own_headers);
  tools.torch = TorchInstall::read(site.torch_root);
  // On Windows, HIP's headers need clang.
  tools.cxx = find_compiler(host, kOnWindows && spec.gpu == Gpu::kHip ? "clang-cl" : "");
  tools.host = tools.cxx.speaks_msvc() ? msvc_driver(tools.cxx) : gnu_driver(tools.cxx);
  tools.launcher = named_launcher(host.environment);
  tools.cxx_identity =
      Hasher()
          .add_all({tools.cxx.identity,
                    native_processor(with_nested_flags(spec.cflags, spec.flag_folder()))})
          .add_all(compiler_variables(host.environment))
          .finish();
  if (spec.gpu != Gpu::kNone) {
    const auto find = spec.gpu == Gpu::kCuda  ? cuda_driver
                      : spec.gpu == Gpu::kHip ? hip_driver
                                              : sycl_driver;
    tools.gpu = find(spec, host, tools);
  }
  return tools;
}

}  // namespace torchwick
