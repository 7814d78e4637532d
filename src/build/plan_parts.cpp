#include "build/plan_parts.h"

#include "support/files.h"
#include "support/paths.h"
#include "toolchain/architectures.h"
#include "toolchain/flags.h"

namespace torchwick {

Strings compile_arguments(const Source& source, const Spec& spec, const Tools& tools,
                          Strings system_folders, const Strings& own_flags,
                          const std::string& standard) {
  Strings arguments;
  if (!spec.is_standalone) {
    arguments = {"-DTORCH_EXTENSION_NAME=" + spec.name, "-DTORCH_API_INCLUDE_EXTENSION_H"};
  }
  for (const std::string& folder : spec.include_folders) {
    arguments.push_back("-I" + folder);
  }
  append(system_folders, tools.cuda_include_folders);
  for (const std::string& folder : system_folders) {
    // Naming one of the compiler's own folders would move it and break #include_next.
    if (std::ranges::count(tools.cxx.include_folders, folder) == 0) {
      append(arguments, {"-isystem", folder});
    }
  }
  append(arguments, own_flags);
  if (!source.is_cuda) {
    append(arguments, {"-fPIC", standard});
    append(arguments, spec.cflags);
    append(arguments, source.flags);
    return arguments;
  }
  append(arguments, {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                     "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__",
                     "--expt-relaxed-constexpr", "-Xcompiler=-fPIC"});
  append(arguments, source.arch.empty() ? tools.architecture_flags : source.architecture_flags);
  append(arguments, source.arch.empty() ? spec.cuda_flags : without_architectures(spec.cuda_flags));
  append(arguments, source.flags);
  if (option_values(arguments, {"-std", "--std"}).empty()) {
    arguments.push_back(standard);
  }
  return arguments;
}

Fields start_record(const Spec& spec, const Tools& tools, const char* headers) {
  Fields record;
  record.add("format", "1");
  record.add("headers", headers);
  record.add("name", spec.name);
  if (!tools.gpu_targets.empty()) {
    record.add("gpu", join(tools.gpu_targets, " "));
  }
  if (tools.kit) {
    record.add("toolkit", tools.kit->version());
  }
  return record;
}

Unit glue_unit(const Fields& record, const std::string& definitions, const char* header,
               const Tools& tools) {
  const std::string text = "#define TORCHWICK_RECORD " + c_literal(record.text()) + "\n" +
                           definitions + "#include <torchwick/glue/" + header + ">\n";
  return {{"", kGlueName, text, false, "", ""},
          {"-isystem", tools.site.own_headers, "-fPIC"},
          {},
          50 * kMegabyte,
          false};
}

std::string kit_library(const CudaKit& kit, const std::string& name) {
  const std::string stem = "lib" + name + ".so";
  for (const std::string& file : list_folder(kit.library_folder)) {
    if (file.starts_with(stem)) {
      return path_from(kit.library_folder, file);
    }
  }
  return "-l" + name;
}

Strings user_link_flags(const Spec& spec, const Tools& tools, bool without_cudart) {
  Strings flags;
  for (const std::string& flag : spec.ldflags) {
    if (!tools.kit || !starts_with_any(flag, {"-lcu", "-lnv"})) {
      flags.push_back(flag);
    } else if (!without_cudart || !flag.starts_with("-lcudart")) {
      flags.push_back(is_file(tools.kit->library_folder + "/lib" + flag.substr(2) + ".so")
                          ? flag
                          : kit_library(*tools.kit, flag.substr(2)));
    }
  }
  return flags;
}

Strings openmp_link_flags(const Spec& spec) {
  Strings flags = spec.cflags;
  append(flags, spec.cuda_flags);
  for (const Source& source : spec.sources) {
    append(flags, source.flags);
  }
  return has_item(with_nested_flags(flags, ""), "-fopenmp") ? Strings{"-fopenmp"} : Strings();
}

void plan_for_package(const Spec& spec, const Tools& tools, Plan& plan) {
  if (!spec.packaging || !tools.kit) {
    return;
  }
  plan.link_arguments.push_back("-L" + tools.kit->library_folder + "/stubs");
  // nvcc names each object's file symbol after its own process.
  if (!has_item(spec.cflags, "-g")) {
    plan.link_arguments.emplace_back("-Wl,--discard-all");
  }
  if (const std::optional<Strings>& flags = spec.packaging->device_link;
      flags && spec.has_cuda_source()) {
    Strings& arguments = plan.device_link.emplace(Strings{"-dlink", "-Xcompiler=-fPIC"});
    // A device link makes machine code, and takes no lto_ target.
    std::set<std::string> codes;
    for (const Unit& unit : plan.units) {
      for (const std::string& target :
           unit.source.is_cuda ? targets_in_flags(unit.arguments) : Strings()) {
        codes.emplace(line_after(target, "_"));
      }
    }
    for (const std::string& code : codes) {
      arguments.push_back("-gencode=arch=compute_" + code + ",code=sm_" + code);
    }
    append(arguments, *flags);
    const std::string runtime = tools.kit->library_folder + "/libcudadevrt.a";
    append(plan.link_arguments, is_file(runtime) ? Strings{runtime} : Strings());
  }
}

}  // namespace torchwick
