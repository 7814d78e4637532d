#include "build/lean/named_headers.h"

#include "build/lean/standard_names.h"

namespace torchwick {
namespace {

template <class Predicate>
bool any_name(const Names& names, const Predicate& matches) {
  return std::ranges::any_of(
      names.uses, [&](const auto& entry) { return matches(std::string_view(entry.first)); });
}

bool uses_reduced_floats(const Names& names) {
  const bool dispatches =
      any_name(names, [](std::string_view name) { return name.starts_with("AT_DISPATCH"); });
  return any_name(names, [&](std::string_view name) {
    return is_one_of(name, {"Half", "BFloat16"}) ||
           (dispatches && (contains_any(name, {"_AND_HALF", "REDUCED_FLOATING"}) ||
                           is_one_of(name, {"kHalf", "kFloat16", "kF16", "kBFloat16"})));
  });
}

// The CUDA headers that come with torch's.
void add_cuda_headers(const Names& names, Language language, std::set<std::string>& headers) {
  const auto add_if = [&](const char* header, const auto& matches) {
    if (any_name(names, matches)) {
      headers.insert(header);
    }
  };
  add_if("cuda_fp16.h", [](std::string_view name) {
    return is_one_of(name, {"half", "half2", "nv_half", "nv_half2", "make_half2"}) ||
           (name.starts_with("__") && contains(name, "half"));
  });
  add_if("cuda_bf16.h", [](std::string_view name) {
    return starts_with_any(name, {"__", "nv_", "make_"}) && contains(name, "bfloat16");
  });
  add_if("cuda_fp8.h", [](std::string_view name) { return name.starts_with("__nv_fp8"); });
  add_if("cuComplex.h", [](std::string_view name) {
    return starts_with_any(name, {"cu", "make_cu"}) && name.ends_with("Complex");
  });
  add_if("cuda.h", [&](std::string_view name) {
    return is_one_of(name, {"CUresult", "CUstream", "CUdeviceptr", "CUtensorMap"}) ||
           (name == "CUDA_VERSION" && language == Language::kCuda);
  });
}

std::string version_macros(const TorchInstall& torch) {
  const Strings numbers = {std::to_string(torch.major), std::to_string(torch.minor),
                           std::to_string(torch.patch)};
  return "#define TORCH_VERSION_MAJOR " + numbers[0] + "\n#define TORCH_VERSION_MINOR " +
         numbers[1] + "\n#define TORCH_VERSION_PATCH " + numbers[2] + "\n#define TORCH_VERSION \"" +
         join(numbers, ".") + "\"\n";
}

}  // namespace

NamedHeaders generate_named_headers(const Names& names, Language language,
                                    const OperatorTable& operators, const TorchInstall& torch) {
  NamedHeaders named;
  named.uses_torch_version =
      any_name(names, [](std::string_view name) { return name.starts_with("TORCH_VERSION"); });
  named.uses_cublas = language != Language::kCpp && any_name(names, [](std::string_view name) {
                        return (name.starts_with("cublas") && name.size() > 6 && name[6] >= 'A' &&
                                name[6] <= 'Z') ||
                               name == "getCurrentCUDABlasHandle";
                      });

  named.uses_cuda_driver = any_name(names, [](std::string_view name) {
    return starts_with_any(name, {"CU", "cuuint"}) ||
           (name.starts_with("cu") && name.size() > 2 && name[2] >= 'A' && name[2] <= 'Z');
  });

  const OperatorCode code = operators.generate(names);
  std::set<std::string> headers = standard_headers_for(names);
  if (language != Language::kCpp) {
    add_cuda_headers(names, language, headers);
  }
  const auto is_qualified = [&](const char* name) {
    return names.has(name) && names.uses.find(name)->second.qualified;
  };
  if (code.needs_vector || (names.has("vec") && names.uses.find("vec")->second.as_member)) {
    headers.insert("vector");
  }
  if (code.needs_tuple) {
    headers.insert("tuple");
  }
  if (headers.contains("sstream") || is_qualified("str")) {
    headers.insert("string");
  }

  std::string features = "#pragma once\n";
  const std::pair<const char*, bool> switches[] = {
      {"MIN_MAX", uses_from_std(names, "min max")},
      {"SPECIAL_MATH",
       any_name(names,
                [&](std::string_view name) {
                  return starts_with_any(
                             name, {"assoc_l", "beta", "comp_ellint", "cyl_", "ellint_", "expint",
                                    "hermite", "laguerre", "legendre", "riemann_zeta", "sph_"}) &&
                         (name.starts_with("beta") ? names.uses.find(name)->second.called ||
                                                         names.uses.find(name)->second.in_std
                                                   : true);
                })},
      {"STRING", headers.contains("string")},
      {"STREAMS", headers.contains("sstream")},
      {"VECTOR", headers.contains("vector")},
      {"TUPLE", headers.contains("tuple")},
      {"REDUCED_FLOAT", uses_reduced_floats(names)},
      {"CUBLAS", named.uses_cublas}};
  for (const auto& [feature, is_used] : switches) {
    features += is_used ? std::string("#define TORCHWICK_USES_") + feature + "\n" : "";
  }
  std::string includes;
  for (const std::string& header : headers) {
    includes += "#include <" + header + ">\n";
  }
  named.files = {
      {"torchwick_named/features.h", features},
      {"torchwick_named/version.h", named.uses_torch_version ? version_macros(torch) : ""},
      {"torchwick_named/headers.h", includes},
      {"torchwick_named/methods.h", code.methods},
      {"torchwick_named/functions.h", code.functions}};
  return named;
}

}  // namespace torchwick
