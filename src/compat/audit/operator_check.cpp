#include "compat/audit/operator_check.h"

namespace torchwick {
namespace {

// That is at::_ops::NAME::call, whatever its parameters.
bool exports_operator(const TorchView& torch, const std::string& schema_name) {
  const std::string name = replace_all(schema_name, ".", "_");
  return !torch
              .symbols_starting(torch.platform.starts_with("windows")
                                    ? "?call@" + name + "@_ops@at@@"
                                    : "_ZN2at4_ops" + std::to_string(name.size()) + name + "4callE")
              .empty();
}

}  // namespace

std::optional<Finding> check_operators(const TorchNeed& need, const Version& release,
                                       const TorchView* torch) {
  // A torch that exports no operators at all says nothing by lacking one.
  const bool has_files =
      torch != nullptr && torch->history == nullptr && exports_operator(*torch, "add.Tensor");
  Strings missing;
  Strings evidence;
  ReleaseRange working = {need.oldest, {}};
  for (const auto& [name, range] : need.operators) {
    working.narrow(range);
    if (has_files ? exports_operator(*torch, name) : range.has(release)) {
      continue;
    }
    missing.push_back(name);
    if (!range.has(release)) {
      evidence.push_back(name + (release < range.oldest
                                     ? " was added in " + range.oldest.text()
                                     : " was removed after " + range.newest.text()));
    }
  }
  if (missing.empty()) {
    return std::nullopt;
  }
  return Finding{
      Level::kFault, "operator-missing",
      "it calls " + list_some(missing) + ", which " +
          (torch != nullptr ? torch->name : "torch " + release.text()) + " does not have",
      (working.has(release) ? "install an older torch" : "install " + working.requirement()) +
          ", or change the source and rebuild it",
      evidence};
}

}  // namespace torchwick
