#include "engine/exec/link_steps.h"

#include "engine/exec/step_reads.h"

namespace torchwick {
namespace {

constexpr const char* kTheLink = "the link";

Outcome run_step(const char* label, const Command& command, const std::string& output,
                 const Plan& plan, Workspace& workspace) {
  Outcome result;
  const auto on_success = [&](const Outcome& outcome) {
    require_output(output, label, result = outcome);
    return workspace.show_warnings(outcome);
  };
  workspace.run({{label, command, 0, 1, on_success}}, plan);
  return result;
}

// Gives the arguments that link it.
Strings make_stand_in(const StandIn& stand_in, const Plan& plan, Workspace& workspace) {
  const std::string folder = workspace.new_folder();
  std::string code;
  std::string script;
  for (const auto& [version, names] : stand_in.symbols) {
    script += version + " { global: " + join(names, "; ") + "; };\n";
    for (const std::string& name : names) {
      code += ".globl " + name + "\n.type " + name + ", %function\n" + name + ": nop\n";
    }
  }
  write_files(folder, {{"symbols.s", code + ".section .note.GNU-stack, \"\", %progbits\n"},
                       {"versions", script}});
  const std::string library = path_from(folder, stand_in.soname);
  Strings words = workspace.tools.cxx.command();
  append(words, {"-shared", "-nostdlib", folder + "/symbols.s", "-Wl,-soname," + stand_in.soname,
                 "-Xlinker", "--version-script=" + folder + "/versions", "-o", library});
  run_step(kTheLink, workspace.command(words, plan, folder), library, plan, workspace);
  return {"-Wl,--push-state,--no-as-needed", library, "-Wl,--pop-state"};
}

}  // namespace

Product archive_objects(const Plan& plan, const std::vector<Product>& objects,
                        Workspace& workspace) {
  const std::string folder = workspace.new_folder();
  Product archive = {folder + "/optional.a", {}};
  for (const Product& object : objects) {
    archive.observed.merge(object.observed);
  }
  const Strings words =
      concat({{find_program("ar", workspace.probes.environment), "qcsD", archive.file},
              mapped(objects, &Product::file)});
  run_step(kTheLink, workspace.command(words, plan, folder), archive.file, plan, workspace);
  return archive;
}

Product link_binary(const Plan& plan, const std::vector<Product>& objects, Workspace& workspace) {
  const std::string folder = workspace.new_folder();
  write_files(folder + "/link", plan.link.files);
  Product binary = {folder + "/binary/" + workspace.spec.file_name(), {}};
  make_folders(parent_of(binary.file));
  LinkStep step = {mapped(objects, &Product::file),
                   {},
                   binary.file,
                   workspace.current_folder,
                   workspace.aliases,
                   workspace.probes};
  for (const Product& object : objects) {
    binary.observed.merge(object.observed);
  }
  for (const StandIn& stand_in : plan.link.stand_ins) {
    append(step.arguments, make_stand_in(stand_in, plan, workspace));
  }
  // The user's objects may need the archive's members too.
  const Strings archives = filtered(step.objects, [](auto& file) { return file.ends_with(".a"); });
  for (const std::string& argument : concat({plan.link.arguments, archives, plan.link.libraries})) {
    step.arguments.push_back(replace_all(argument, kWorkFolder, folder + "/link"));
  }
  const HostAdapter& adapter = *workspace.tools.host;
  const Strings linker = plan.link.linker.empty() ? adapter.linker() : plan.link.linker;
  const auto link = [&](const std::string& listing) {
    step.listing = listing;
    Strings words = concat({linker, adapter.link(step)});
    shorten(words, linker.size(), adapter, folder);
    const Command command = workspace.command(words, plan, folder);
    return adapter.files_linked(step, run_step(kTheLink, command, binary.file, plan, workspace));
  };

  const PathWatch watch(folders_of_link(step.arguments, workspace));
  std::optional<Strings> listed;
  try {
    listed = link(folder + "/link.d");
  } catch (const JobFailure& failure) {
    // Linkers from before 2020 lack the option.
    listed = contains(failure.report, "--dependency-file") ? link("") : throw;
  }
  LinkReads reads = reads_of_link(workspace.tools.cxx.speaks_msvc() ? Strings() : linker,
                                  step.arguments, listed.value_or(Strings()), workspace);
  reads.is_complete &= listed.has_value();
  binary.observed.merge(workspace.tracker.of_link(reads, watch));
  return binary;
}

Product link_device_code(const Plan& plan, const Strings& flags,
                         const std::vector<Product>& objects, Workspace& workspace) {
  const std::string folder = workspace.new_folder();
  const std::string object = folder + "/device" + workspace.spec.target.object_ending;
  LinkStep step = {
      {}, flags, object, workspace.current_folder, workspace.aliases, workspace.probes};
  for (size_t i = 0; i < objects.size(); ++i) {
    append(step.objects, plan.units[i].source.is_device ? Strings{objects[i].file} : Strings());
  }
  const Strings words = workspace.tools.gpu->link_device_code(step);
  const PathWatch watch(folders_of_link(flags, workspace));
  run_step("the device link", workspace.command(words, plan, folder), object, plan, workspace);
  return {object, workspace.tracker.of_link(reads_of_device_link(flags, workspace), watch)};
}

}  // namespace torchwick
