#include "build/plan.h"

#include <torchwick/abi.h>

#include "binary/archive.h"
#include "build/lean/named_headers.h"
#include "build/lean/obstacles.h"
#include "support/error.h"
#include "support/files.h"
#include "support/paths.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

constexpr uint64_t kMegabyte = 1 << 20;
constexpr const char* kRecordFormat = "1";
// One standard whatever torch is installed, so that the same source gives the same binary.
constexpr const char* kLeanStandard = "-std=c++20";

// In the order in which torch's builder passes them. The user's flags come last and win.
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
    return arguments;
  }
  append(arguments, {"-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__",
                     "-D__CUDA_NO_BFLOAT16_CONVERSIONS__", "-D__CUDA_NO_HALF2_OPERATORS__",
                     "--expt-relaxed-constexpr", "-Xcompiler=-fPIC"});
  append(arguments, tools.architecture_flags);
  append(arguments, spec.cuda_flags);
  if (option_values(spec.cuda_flags, {"-std", "--std"}).empty()) {
    arguments.push_back(standard);
  }
  return arguments;
}

Fields start_record(const Spec& spec, const Tools& tools, const char* headers) {
  Fields record;
  record.add("format", kRecordFormat);
  record.add("headers", headers);
  record.add("name", spec.name);
  if (!tools.gpu_targets.empty()) {
    record.add("gpu", join(tools.gpu_targets, " "));
  }
  return record;
}

// The glue is torchwick's own code, so it gets none of the user's flags.
Unit glue_unit(const Fields& record, const std::string& definitions, const char* header,
               const Tools& tools) {
  const std::string text = "#define TORCHWICK_RECORD " + c_literal(record.text()) + "\n" +
                           definitions + "#include <torchwick/glue/" + header + ">\n";
  return {{"", "torchwick_glue.cpp", text, false, "", ""},
          {"-isystem", tools.site.own_headers, "-fPIC"},
          {},
          50 * kMegabyte,
          false};
}

// See include/torchwick/glue/cudart.h. Gives the macros that it needs.
std::string link_cuda_runtime(const CudaKit& kit, const Tools& tools, Plan& plan) {
  std::string functions;
  std::string& wraps = plan.link_files["wrap"];
  for (const std::string& symbol : archive_symbols(kit.static_runtime)) {
    if (starts_with_any(symbol, {"cuda", "__cuda"}) && !symbol.starts_with("cudart")) {
      const bool is_query =
          is_one_of(symbol, {"cudaGetDeviceCount", "cudaGetDevice", "cudaGetLastError",
                             "cudaPeekAtLastError"}) ||
          starts_with_any(symbol, {"cudaGetError", "__cudaRegister", "__cudaUnregister"}) ||
          symbol.ends_with("GetVersion");
      functions += " X(" + symbol + (is_query ? ", 0)" : ", 1)");
      wraps += "--wrap=" + symbol + "\n";
    }
  }
  append(plan.link_arguments,
         {std::string("-Wl,@") + kWorkFolder + "/wrap", "-L" + kit.library_folder,
          kit.static_runtime, "-Wl,--exclude-libs,libcudart_static.a", "-lrt"});
  return "#define TORCHWICK_CUDART_SONAME " + c_literal(kit.runtime_soname()) +
         "\n#define TORCHWICK_GPU_TARGETS " + c_literal(join(tools.gpu_targets, " ")) +
         "\n#define TORCHWICK_CUDART_FUNCTIONS(X)" + functions + "\n";
}

// pip's kits have a library only under its versioned name, which -l does not find.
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

Unit lean_unit(const Source& source, const Spec& spec, const Tools& tools,
               const Environment& environment, const OperatorTable& operators,
               NamedHeaders& needs) {
  const Strings flags =
      with_nested_flags(source.is_cuda ? spec.cuda_flags : spec.cflags, spec.build_folder);
  Strings folders = spec.include_folders;
  append(folders, include_folders_in(flags));
  append(folders,
         split(environment.get("CPATH") + ":" + environment.get("CPLUS_INCLUDE_PATH"), ":"));
  if (source.path.empty() && !spec.build_folder.empty()) {
    folders.insert(folders.begin(), spec.build_folder);
  }
  // A folder that is named as a system one too is searched there, which puts it after lean's.
  Strings system_folders = {tools.site.own_headers + "/lean", tools.site.own_headers};
  std::ranges::copy_if(folders, std::back_inserter(system_folders), holds_real_headers);
  std::erase_if(folders, holds_real_headers);

  const Names names = scan(source, folders, flags);
  if (std::string reason = obstacle_in_source(names, source, flags, tools); !reason.empty()) {
    throw NotLean{std::move(reason)};
  }
  const Language host_language = tools.kit ? Language::kCppWithCudaHeaders : Language::kCpp;
  NamedHeaders named = generate_named_headers(
      names, source.is_cuda ? Language::kCuda : host_language, operators, tools.torch);
  needs.uses_torch_version |= named.uses_torch_version;
  needs.uses_cublas |= named.uses_cublas;

  // Without this, two builds in one process would share the statics of their inline functions.
  Strings own_flags;
  if (tools.compiler_for(source).family == CompilerFamily::kGcc) {
    own_flags.emplace_back(source.is_cuda ? "-Xcompiler=-fno-gnu-unique" : "-fno-gnu-unique");
  }
  // The driver's header is a tenth of a small kernel's build, and few of them use it.
  Source trimmed = source;
  if (!named.uses_cuda_driver) {
    trimmed.before = replace_all(source.before, "#include <cuda.h>\n", "");
  }
  return {trimmed, compile_arguments(source, spec, tools, system_folders, own_flags, kLeanStandard),
          std::move(named.files), (source.is_cuda ? 400 : 200) * kMegabyte, false};
}

}  // namespace

Plan plan_lean(const Spec& spec, const Tools& tools, const Environment& environment) {
  Plan plan;
  plan.is_lean = true;
  const OperatorTable operators(tools.site.own_headers + "/lean/operators.tsv");
  NamedHeaders needs;
  for (const Source& source : spec.sources) {
    plan.units.push_back(lean_unit(source, spec, tools, environment, operators, needs));
  }

  Fields record = start_record(spec, tools, "lean");
  record.add("table", std::to_string(TORCHWICK_TABLE_VERSION));
  if (needs.uses_torch_version) {
    if (!tools.torch.installed()) {
      throw NotLean{"the source uses TORCH_VERSION, and no torch is installed to give it"};
    }
    plan.is_tied_to_torch = true;
    record.add("torch", tools.torch.version);
  }

  // With -z defs, a symbol that only libtorch has is an error here rather than at import.
  plan.link_arguments = {"-shared", "-Wl,-z,defs",
                         std::string("-Wl,--version-script=") + kWorkFolder + "/exports"};
  plan.link_files["exports"] = "{ local: _Z*torchwick*; };\n";
  append(plan.link_arguments, user_link_flags(spec, tools, true));
  if (std::ranges::count(spec.cflags, "-fopenmp") +
          std::ranges::count(with_nested_flags(spec.cuda_flags, ""), "-fopenmp") !=
      0) {
    plan.link_arguments.emplace_back("-fopenmp");
  }
  std::string definitions;
  if (tools.kit) {
    definitions = link_cuda_runtime(*tools.kit, tools, plan);
    if (needs.uses_cublas) {
      if (const std::string mismatch = tools.cuda_mismatch(); !mismatch.empty()) {
        throw Error("the source uses cuBLAS, which it must share with torch, and " + mismatch);
      }
      plan.link_arguments.push_back(kit_library(*tools.kit, "cublas"));
      record.add("cuda", std::to_string(tools.kit->major));
    }
  }
  append(plan.link_arguments, {"-ldl", "-lpthread"});
  plan.units.push_back(glue_unit(record, definitions, "connect.h", tools));
  return plan;
}

Plan plan_full(const Spec& spec, const Tools& tools, const std::string& reason) {
  const TorchInstall& torch = tools.torch;
  if (!torch.installed()) {
    throw Error("this build needs torch's own headers (" + reason +
                "), and torch is not installed; install it first");
  }
  if (const std::string mismatch = tools.cuda_mismatch(); !mismatch.empty()) {
    throw Error("this build needs torch's own headers (" + reason + "), and " + mismatch);
  }
  Plan plan;
  plan.is_tied_to_torch = true;
  Strings system_folders = torch.include_folders();
  append(system_folders, tools.site.python_headers);
  const std::string standard = torch.standard_flag();
  for (const Source& source : spec.sources) {
    Unit unit = {
        source,
        compile_arguments(source, spec, tools, system_folders, tools.site.torch_flags, standard),
        {},
        (source.is_cuda ? 3000 : 1800) * kMegabyte,
        false};
    if (spec.use_pch && !source.is_cuda && tools.cxx.family == CompilerFamily::kGcc) {
      // The name is left out so that every extension with these flags can share the header.
      Unit& header = plan.precompiled_header.emplace(unit);
      header.source = {"", "extension.h", "#include <torch/extension.h>\n", false, "", ""};
      std::erase(header.arguments, "-DTORCH_EXTENSION_NAME=" + spec.name);
      append(header.arguments, {"-x", "c++-header"});
      unit.uses_precompiled_header = true;
    }
    plan.units.push_back(std::move(unit));
  }

  Fields record = start_record(spec, tools, "full");
  record.add("torch", torch.version);
  record.add("python", tools.site.python_abi);
  record.add("reason", reason);

  plan.link_arguments = spec.is_standalone ? Strings() : Strings{"-shared"};
  append(plan.link_arguments, user_link_flags(spec, tools, false));
  const auto search_in = [&](const std::string& folder) {
    append(plan.link_arguments, {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder});
  };
  search_in(torch.library_folder());
  // conda's libraries are links, and need the libstdc++ that is beside their targets.
  if (const std::string real = parent_of(real_path(torch.library_folder() + "/libc10.so"));
      spec.is_standalone && real != torch.library_folder()) {
    search_in(real);
  }
  append(plan.link_arguments, {"-lc10", "-ltorch_cpu"});
  if (tools.kit && torch.cuda_major() != 0) {
    append(plan.link_arguments, {"-lc10_cuda", "-ltorch_cuda"});
  }
  append(plan.link_arguments,
         spec.is_standalone ? Strings{"-ltorch"} : Strings{"-ltorch", "-ltorch_python"});
  if (tools.kit) {
    search_in(tools.kit->library_folder);
    plan.link_arguments.push_back(tools.kit->shared_runtime.empty() ? tools.kit->static_runtime
                                                                    : tools.kit->shared_runtime);
    record.add("cuda", std::to_string(tools.kit->major));
  }
  plan.units.push_back(glue_unit(record, "", "record.h", tools));
  return plan;
}

}  // namespace torchwick
