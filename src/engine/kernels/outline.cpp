#include "engine/kernels/outline.h"

namespace torchwick {
namespace {

// A marker is `# LINE "FILE" FLAGS`, where 3 stands for a system header.
std::string_view file_in(std::string_view marker) {
  const size_t open = std::min(marker.find('"'), marker.size());
  return marker.substr(open, marker.rfind('"') + 1 - open);
}

bool marks_system_header(std::string_view marker) {
  return contains(marker.substr(marker.rfind('"') + 1), "3");
}

// As `using std::vector;` does, and `using vector = std::vector<T, Allocator>;`.
bool passes_name_on(Tokens tokens, const Declaration& alias) {
  for (size_t i = 0; i < tokens.size() && alias.names.size() == 1; ++i) {
    if (tokens[i] == alias.names[0] && tokens[i - 1] == "::") {
      const size_t next = tokens[i + 1] == "<" ? tokens.closer(i + 1) + 1 : i + 1;
      return tokens[next] == ";" && tokens.has("using") &&
             (tokens[i - 2] == "std" || !tokens.has("="));
    }
  }
  return false;
}

}  // namespace

Outline::Outline(std::string text) : text_(std::move(text)), tokens_(tokenize(text_)) {
  separate_directives();
  read_items();
}

void Outline::separate_directives() {
  const Tokens all = tokens();
  size_t kept = 0;
  for (size_t i = 0; i < all.size();) {
    if (all[i] != "#" || !all.token(i).starts_line) {
      tokens_[kept++] = tokens_[i++];
      continue;
    }
    const size_t end = all.end_of_line(i);
    const std::string_view line(all[i].begin(), all[end - 1].end());
    const bool is_marker = end > i + 2 && is_digit(all[i + 1][0]);
    (is_marker ? markers_ : pragmas_).push_back({line, kept, all.token(i).line});
    i = end;
  }
  tokens_.resize(kept);
}

// Gives the position after its `{`, or `first` if no scope opens there.
size_t Outline::open_scope(size_t first, std::vector<size_t>& open) {
  const Tokens all = tokens();
  const size_t keyword = first + (is_one_of(all[first], {"inline", "__extension__"}) ? 1 : 0);
  size_t brace = keyword + 2;
  if (all[keyword] == "namespace") {
    for (brace = keyword + 1; brace < all.size() && !is_one_of(all[brace], {"{", "=", ";"});) {
      namespaces_.insert(all[brace]);
      brace = is_one_of(all[brace], {"(", "["}) ? all.closer(brace) + 1 : brace + 1;
    }
  } else if (all[keyword] != "extern" || !all[keyword + 1].starts_with('"')) {
    return first;
  }
  if (all[brace] != "{") {
    return first;
  }
  Scope scope = scopes_[open.back()];
  scope.path += join(all.between(first, brace + 1).texts(), " ");
  for (size_t i = keyword + 1; all[keyword] == "namespace" && i < brace; ++i) {
    i = is_one_of(all[i], {"(", "["}) ? all.closer(i) : i;
    if (!all.is_name(i) || all[i + 1] == "(" || all[i] == "inline") {
      continue;
    }
    if (all[first] == "inline" || all[i - 1] == "inline") {
      inline_namespaces_.insert(all[i]);
    }
    scope.is_standard |= is_one_of(all[i], {"std", "__gnu_cxx"});
    if (all[i] != "std" && !inline_namespaces_.contains(all[i])) {
      scope.namespaces.push_back(all[i]);
    }
  }
  scopes_.push_back(std::move(scope));
  open.push_back(scopes_.size() - 1);
  return brace + 1;
}

void Outline::read_items() {
  const Tokens all = tokens();
  const std::string_view main_file = markers_.empty() ? "" : file_in(markers_[0].text);
  std::vector<size_t> open = {0};
  for (size_t i = 0; i < all.size();) {
    if (const size_t inside = open_scope(i, open); inside != i) {
      i = inside;
      continue;
    }
    if (all[i] == "}" && open.size() > 1) {
      open.pop_back();
      ++i;
      continue;
    }
    Item item = {read_declaration(all, i, classes_), open.back()};
    // A macro of a system header may stand at the start of the user's own declaration.
    const Directive* first = marker_before(i);
    const Directive* last = marker_before(item.end - 1);
    item.is_system = first != nullptr && marks_system_header(first->text) &&
                     marks_system_header(last->text) && file_in(first->text) != main_file;
    item.is_in_main_file = first == nullptr || file_in(first->text) == main_file;
    if (item.kind == Declaration::Kind::kClass) {
      classes_.insert(item.names.begin(), item.names.end());
    } else if (item.kind == Declaration::Kind::kAlias &&
               !passes_name_on(all.between(i, item.end), item)) {
      aliases_.insert(item.names.begin(), item.names.end());
    }
    i = item.end;
    items_.push_back(std::move(item));
  }
}

const Outline::Directive* Outline::marker_before(size_t token) const {
  const auto after = std::ranges::upper_bound(markers_, token, {}, &Directive::next_token);
  return after == markers_.begin() ? nullptr : &*(after - 1);
}

size_t Outline::offset_of(size_t token) const {
  return token < tokens_.size() ? static_cast<size_t>(tokens_[token].text.data() - text_.data())
                                : text_.size();
}

std::string Outline::marker_for(size_t token) const {
  const Directive* marker = marker_before(token);
  if (marker == nullptr) {
    return "";
  }
  const int64_t line =
      leading_number(marker->text.substr(1)).value_or(1) + tokens_[token].line - marker->line - 1;
  return "# " + std::to_string(line) + " " + std::string(file_in(marker->text)) +
         (marks_system_header(marker->text) ? " 3\n" : "\n");
}

}  // namespace torchwick
