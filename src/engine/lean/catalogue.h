// The tables in include/lean that say what the lean headers offer.
#pragma once

#include "engine/lean/operator_table.h"
#include "engine/lean/topics.h"
#include "engine/lean/torch_names.h"

namespace torchwick {

// The API's folder is on torch's include path too, so its files have two names.
inline std::string_view short_name(std::string_view include) {
  constexpr std::string_view kApi = "torch/csrc/api/include/";
  return include.starts_with(kApi) ? include.substr(kApi.size()) : include;
}

struct Catalogue {
  Catalogue(const std::string& lean_folder, Gpu gpu)
      : gpu(gpu),
        operators(lean_folder + "/operators.tsv"),
        topics(read_table(lean_folder + "/topics.tsv")),
        old_names(read_table(lean_folder + "/old_names.tsv")),
        torch_names(lean_folder),
        headers_(read_table(lean_folder + "/headers.tsv")) {
    // Only a torch for ROCm has these, and source may test for them.
    std::erase_if(headers_, [&](const Strings& row) {
      return gpu != Gpu::kHip && contains(row[0], "/hip/");
    });
  }

  // The text of the lean header at one of torch's include paths; nothing if there is none.
  std::string header(std::string_view include) const {
    const std::string_view path = short_name(include);
    std::string text;
    for (const Strings& row : headers_) {
      const bool is_here = matches(row[0], path) && !contains(path, "..");
      for (const std::string& target : is_here ? split(row[1], " ") : Strings()) {
        text += "#include " +
                (target.starts_with('<') ? target : "<torchwick_lean/" + target + ">") + "\n";
      }
    }
    return text;
  }

  Gpu gpu;
  OperatorTable operators;
  std::vector<Strings> topics;
  std::vector<Strings> old_names;
  TorchNames torch_names;

 private:
  std::vector<Strings> headers_;
};

}  // namespace torchwick
