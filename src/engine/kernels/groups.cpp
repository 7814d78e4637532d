#include "engine/kernels/groups.h"

namespace torchwick {

std::vector<KernelGroup> groups_of(const std::set<KernelMark>& wanted,
                                   const std::set<KernelMark>& all, size_t most,
                                   const Outline& outline) {
  NameViews folding;
  for (const Outline::Item& item : outline.items()) {
    const Tokens body =
        outline.tokens().between(item.body, item.is_kernel() && item.has_body() ? item.end : 0);
    if (body.has("extern") && body.has("__cvta_generic_to_shared")) {
      folding.insert(item.names.begin(), item.names.end());
    }
  }
  const auto folds = [&](const KernelMark& mark) { return folding.contains(mark.name); };
  std::vector<KernelGroup> groups;
  if (std::ranges::any_of(wanted, folds)) {
    std::ranges::copy_if(all, std::back_inserter(groups.emplace_back()), folds);
  }
  for (const KernelMark& mark : wanted) {
    if (!folds(mark)) {
      (groups.size() < most ? groups.emplace_back()
                            : *std::ranges::min_element(groups, {}, &KernelGroup::size))
          .push_back(mark);
    }
  }
  return groups;
}

bool may_have_several_kernels(const Outline& outline) {
  int64_t count = 0;
  for (const Outline::Item& item : outline.items()) {
    count += item.is_kernel() && item.has_body() ? 1 + static_cast<int>(item.is_template) : 0;
  }
  return count > 1;
}

bool is_likely_to_stay_whole(const Outline& outline) {
  return std::ranges::any_of(outline.items(), [&](const Outline::Item& item) {
    const Tokens tokens = outline.tokens().between(item.first, item.end);
    return item.is_in_main_file && item.is_for_device &&
           (item.kind == Declaration::Kind::kVariable || tokens.has("__assert_fail") ||
            tokens.has("printf"));
  });
}

}  // namespace torchwick
