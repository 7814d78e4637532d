// The tables in include/lean that say what the lean headers offer.
#pragma once

#include "build/lean/operator_table.h"
#include "build/lean/topics.h"

namespace torchwick {

struct Catalogue {
  explicit Catalogue(const std::string& lean_folder)
      : operators(lean_folder + "/operators.tsv"),
        topics(lean_folder + "/topics.tsv"),
        headers_(read_table(lean_folder + "/headers.tsv")) {}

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
