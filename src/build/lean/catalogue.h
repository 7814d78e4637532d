// The tables in include/lean that say what the lean headers offer.
#pragma once

#include "build/lean/operator_table.h"
#include "build/lean/topics.h"

namespace torchwick {

struct Catalogue {
  Catalogue(const std::string& lean_folder, Gpu gpu)
      : operators(lean_folder + "/operators.tsv"),
        topics(lean_folder + "/topics.tsv"),
        headers_(read_table(lean_folder + "/headers.tsv")) {
    // Only a torch for ROCm has these, and source may test for them.
    std::erase_if(headers_, [&](const Strings& row) {
      return gpu != Gpu::kHip && contains(row[0], "/hip/");
    });
  }

  // The text of the lean header at one of torch's include paths; nothing if there is none.
  std::string header(std::string path) const {
    // That folder is on the include path too, so its files have two names.
    if (constexpr std::string_view kApi = "torch/csrc/api/include/"; path.starts_with(kApi)) {
      path.erase(0, kApi.size());
    }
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

  OperatorTable operators;
  TopicTable topics;

 private:
  std::vector<Strings> headers_;
};

}  // namespace torchwick
