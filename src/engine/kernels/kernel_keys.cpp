#include "engine/kernels/kernel_keys.h"

#include "support/hash.h"

namespace torchwick {
namespace {

// A name stands after its length. Digits of another meaning may come just before that.
NameList possible_names_in(std::string_view symbol) {
  NameList names = {symbol};
  for (size_t i = 0; i < symbol.size(); ++i) {
    const size_t start = std::min(symbol.find_first_not_of("0123456789", i), symbol.size());
    if (start > i && start - i <= 4) {
      names.push_back(symbol.substr(start, std::stoul(std::string(symbol.substr(i, start - i)))));
    }
  }
  return names;
}

bool asks_for_its_place(Tokens tokens) {
  return std::ranges::any_of(tokens, [](const Token& token) {
    return token.text.starts_with("__builtin_") &&
           ends_with_any(token.text, {"_LINE", "_COLUMN", "_FILE", "_FILE_NAME", "_location"});
  });
}

}  // namespace

std::string KernelKeys::of(const Strings& symbols) {
  return Hasher().add(find(symbols).digest).add_all(symbols).finish();
}

const KernelKeys::Key& KernelKeys::find(const Strings& symbols) {
  NameList names;
  for (const std::string& symbol : symbols) {
    for (const std::string_view name : possible_names_in(symbol)) {
      // That one lasts as long as the outline.
      if (const std::string_view declared = reach_.declared(name); !declared.empty()) {
        names.push_back(declared);
      }
    }
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const auto known = by_names_.find(names);
  return known != by_names_.end() ? known->second : by_names_[names] = of_names(names);
}

KernelKeys::Key KernelKeys::of_names(const NameList& names) const {
  const Reached reached = reach_.of_kernel(names);
  const std::vector<Outline::Item>& items = outline_.items();
  const auto end_of = [&](const Outline::Item& item) {
    return reach_.is_opaque_to_kernel(item, names) ? item.body : item.end;
  };
  bool with_places = has_line_info_;
  for (size_t i = 0; i < items.size() && !with_places; ++i) {
    with_places = reached[i] &&
                  asks_for_its_place(outline_.tokens().between(items[i].first, end_of(items[i])));
  }
  std::string text;
  auto pragma = outline_.pragmas().begin();
  for (size_t i = 0; i < items.size(); ++i) {
    const Outline::Item& item = items[i];
    for (; pragma != outline_.pragmas().end() && pragma->next_token < item.end; ++pragma) {
      const bool is_read = reached[i] && pragma->next_token < end_of(item);
      if (is_read || (pragma->has_lasting_effect() && !contains(pragma->text, "diag"))) {
        text.append(pragma->text).append("\n");
        text += is_read
                    ? std::to_string(pragma->next_token - std::min(pragma->next_token, item.first))
                    : "";
      }
    }
    if (reached[i]) {
      text += outline_.scopes()[item.scope].path + "\n";
      describe(item.first, end_of(item), with_places, text);
    }
  }
  return {digest(text), with_places};
}

void KernelKeys::describe(size_t first, size_t end, bool with_places, std::string& text) const {
  const Tokens tokens = outline_.tokens();
  for (size_t i = first; i < end; ++i) {
    const bool is_joined =
        i > first && tokens[i].data() == tokens[i - 1].data() + tokens[i - 1].size();
    if (with_places && (i == first || tokens.token(i).starts_line)) {
      text += "\n" + outline_.marker_for(i);
    }
    text.append(is_joined ? "" : " ").append(tokens[i]);
  }
  text += "\n";
}

}  // namespace torchwick
