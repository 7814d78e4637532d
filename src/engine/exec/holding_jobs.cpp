#include "engine/exec/holding_jobs.h"

#include "engine/exec/line_markers.h"
#include "support/hash.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

HeldFile::Target held_target(DeviceText& text, const HeldFile& held, PreprocessedFile& file) {
  Workspace& workspace = file.compilation.workspace;
  const NvccSteps& steps = file.steps;
  // A target that is only PTX has no ptxas of its own.
  const auto with_ptxas =
      std::ranges::find_if(steps.passes, [](const NvccPass& pass) { return !pass.ptxas.empty(); });
  const std::vector<size_t>& ptxas = text.pass.ptxas.empty() && with_ptxas != steps.passes.end()
                                         ? with_ptxas->ptxas
                                         : text.pass.ptxas;
  HeldFile::Target target;
  target.name = text.pass.architecture;
  target.cicc_flags = text.cicc_flags;
  std::erase(target.cicc_flags, "--promote_warnings");
  target.ptxas_flags = ptxas.empty()
                           ? Strings{"-m64"}
                           : without_options(own_flags(steps.jobs[ptxas[0]].command), {"-arch"});
  FolderNames names = workspace.placed(file.compilation.plan.marker_names);
  names.emplace_back(file.folder, "build");
  target.pieces = workspace.packed_pieces.add(with_markers_renamed(text.outline.text(), names));
  const std::string flags = Hasher()
                                .add_all({held.toolkit.text(), target.name})
                                .add_all(target.cicc_flags)
                                .add_all(target.ptxas_flags)
                                .finish();
  target.key = Hasher().add_all({flags, held.module_id}).add_all(target.pieces).finish();
  // Where a key would have folders in it, the whole text's serves.
  for (const HeldFile::Kernel& kernel : held.kernels) {
    const std::string own = text.keys.has_places({kernel.symbol}) ? target.key + kernel.symbol
                                                                  : text.keys.of({kernel.symbol});
    target.kernel_keys.push_back(digest(flags + own));
  }
  return target;
}

std::string describe_for_later(PreprocessedFile& file) {
  const Compilation& compilation = file.compilation;
  const CudaKit kit = compilation.workspace.tools.kit.value_or(CudaKit());
  HeldFile held = {
      base_name(compilation.unit.source.name), compilation.unit.id, {kit.major, kit.minor}, {}, {}};
  const PtxFile listed = file.ptx_for_host();
  for (const std::string& symbol : file.registered_kernels()) {
    const PtxPart* kernel = listed.find(symbol);
    held.kernels.push_back(
        {symbol, kernel != nullptr ? kernel->left_out.value_or(KernelMark()) : KernelMark()});
  }
  for (DeviceText& text : file.texts) {
    held.targets.push_back(held_target(text, held, file));
  }
  return write_records(held, compilation.workspace.packed_pieces, file.folder);
}

}  // namespace

std::vector<Job> holding_jobs(const std::shared_ptr<PreprocessedFile>& file) {
  const std::vector<KernelMark> none;
  const auto records = std::make_shared<std::string>();
  const auto describe = [file, records] {
    *records = describe_for_later(*file);
    return std::vector<Job>();
  };
  Job host = file->host_compile("held_file.h");
  host.after = {0, 1};
  return followed_by(
      {file->cicc_for_host(&none), file->front_end(), host,
       on_own_thread(file->job_giving(describe, {0}))},
      file->job_giving([file, records] { return std::vector{file->assembler(*records)}; }));
}

}  // namespace torchwick
