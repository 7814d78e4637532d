// Intel's icpx. Its objects hold device code that a second step links and compiles for each GPU.
#include "engine/plan/compilers/adapter.h"
#include "engine/plan/plan_parts.h"
#include "engine/spec/gpu_choice.h"
#include "support/error.h"
#include "support/hash.h"
#include "toolchain/find_compiler.h"
#include "toolchain/flags.h"
#include "toolchain/sycl_kit.h"

namespace torchwick {
namespace {

SyclTargets sycl_targets_for(const Spec& spec, const Environment& environment) {
  for (const Source& source : spec.sources) {
    if (without_sycl_targets(source.flags) != source.flags) {
      throw UsageError("the SYCL files of " + spec.name + " are linked together, so " +
                       source.name + " cannot have targets of its own; put them in sycl-flags");
    }
  }
  if (spec.arch) {
    return choose_sycl_targets(*spec.arch, "arch", spec.device_flags);
  }
  // Here an empty value is not the same as none.
  if (const char* variable = "TORCH_XPU_ARCH_LIST"; environment.variables.contains(variable)) {
    return choose_sycl_targets(environment.get(variable), variable, spec.device_flags);
  }
  if (const std::string list = project_architectures(spec, Gpu::kSycl); !list.empty()) {
    return choose_sycl_targets(list, "the project's list of architectures", spec.device_flags);
  }
  return choose_sycl_targets(spec.torch_xpu_list.value_or(kDefaultXpuArchitectures),
                             "the default for TORCH_XPU_ARCH_LIST", spec.device_flags);
}

class SyclAdapter : public GpuAdapter {
 public:
  SyclAdapter(SyclKit kit, Compiler icpx, SyclTargets targets)
      : kit_(std::move(kit)), icpx_(std::move(icpx)), targets_(std::move(targets)) {}

  std::string description() const override { return kit_.description(); }
  const Compiler& compiler() const override { return icpx_; }
  Strings program() const override { return icpx_.command(); }
  std::string why_not_full(const TorchInstall& /*torch*/) const override { return ""; }

  std::string torch_libraries(const TorchInstall& torch) const override {
    return torch.has_xpu ? "xpu" : "";
  }

  Strings device_flags(const Source& source, const Spec& spec, const Toolchain& /*tools*/,
                       const std::string& standard) const override {
    Strings flags = {"-fPIC", standard, "-fsycl", "-sycl-std=2020", targets_.flag};
    // torch gives the host's part to CXX. Left alone, icpx would round that part differently, and
    // have it call Intel's libraries.
    if (base_name(kit_.compiler).starts_with("icpx")) {
      append(flags, {"-Xarch_host", "-ffp-model=precise", "-no-intel-lib"});
    }
    return concat({flags, without_sycl_targets(spec.device_flags), source.flags});
  }

  Strings compile(CompileStep& step) const override {
    return gnu_compile(program(), step, {"-x", "c++"});
  }

  void plan_link(const Spec& spec, const Toolchain& /*tools*/, Plan& plan) const override {
    plan.record.sycl = icpx_.version;
    add_library_folder(kit_.root + "/lib", plan.link);
    plan.link.libraries.emplace_back("-lsycl");
    if (!spec.has_device_source()) {
      return;
    }
    // icpx would only warn, and leave the GPUs' code out.
    if (targets_.needs_ocloc && kit_.ocloc.empty()) {
      throw Error(spec.name + " is for " + join(targets_.names, ", ") +
                  ", and ocloc, which compiles for Intel's GPUs, is not on the PATH. Install it "
                  "(intel-ocloc), or set TORCH_XPU_ARCH_LIST to an empty value for SPIR-V alone");
    }
    const Strings own =
        filtered(without_sycl_targets(spec.device_flags), [](const std::string& flag) {
          return flag.starts_with("-fsycl-") && !flag.starts_with("-fsycl-host");
        });
    const Strings usual = {"-fsycl", "-fsycl-link", "-fPIC", "--offload-compress", targets_.flag};
    plan.link.device = concat({usual, targets_.link_flags, own});
  }

 private:
  SyclKit kit_;
  Compiler icpx_;
  SyclTargets targets_;
};

}  // namespace

std::shared_ptr<const GpuAdapter> sycl_adapter(const Spec& spec, const ProbeContext& probes,
                                               Toolchain& tools) {
  if (tools.cxx.platform != "linux_x86_64") {
    throw Error("torchwick builds SYCL only for Linux on x86-64, and the compiler is " +
                tools.cxx.description());
  }
  const SyclKit kit = find_sycl_kit(tools.python.python_folders, probes.environment);
  const Compiler icpx = identify_compiler(kit.compiler, "icpx (from " + kit.origin + ")", probes);
  const SyclTargets targets = sycl_targets_for(spec, probes.environment);
  tools.gpu_include_folders = {kit.root + "/include", kit.root + "/include/sycl"};
  tools.gpu_link_identity =
      kit.root + (targets.needs_ocloc && !kit.ocloc.empty() ? file_fingerprint(kit.ocloc) : "") +
      join(targets.link_flags, " ");
  tools.gpu_programs = targets.needs_ocloc ? Strings{kit.ocloc} : Strings();
  tools.gpu_targets = spec.has_device_source() ? targets.names : Strings();
  tools.gpu_identity =
      Hasher()
          .add_all({icpx.identity, targets.flag,
                    native_processor(with_nested_flags(spec.device_flags, spec.flag_folder()))})
          .add_all(compiler_variables(probes.environment))
          .finish();
  return std::make_shared<SyclAdapter>(kit, icpx, targets);
}

}  // namespace torchwick
