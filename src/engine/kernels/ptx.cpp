#include "engine/kernels/ptx.h"

#include <utility>

namespace torchwick {
namespace {

using PartKind = PtxPart::Kind;

bool is_symbol_character(char c) { return is_name_character(c) || c == '$'; }

// Calls `visit` with each word that is no directive, modifier or register.
void for_each_symbol(std::string_view text, const auto& visit) {
  for (size_t start = 0; start < text.size(); ++start) {
    size_t end = start;
    while (end < text.size() && is_symbol_character(text[end])) {
      ++end;
    }
    if (end > start && !is_digit(text[start]) &&
        (start == 0 || (text[start - 1] != '.' && text[start - 1] != '%'))) {
      visit(text.substr(start, end - start));
    }
    start = end;
  }
}

std::string declared_name(std::string_view text) {
  // Before the name may come a function's result, or an attribute such as .managed.
  for (size_t open = 0; (open = text.find('(')) != text.npos && open < text.find_first_of("\n=") &&
                        ends_with_any(trim(text.substr(0, open)), {".func", ".attribute"});) {
    text.remove_prefix(std::min(text.find(')', open) + 1, text.size()));
  }
  std::string name;
  for_each_symbol(text.substr(0, text.find_first_of("([=;")),
                  [&](std::string_view word) { name = word; });
  return name;
}

PartKind kind_of(std::string_view text, std::string_view name) {
  const Strings words = split(text.substr(0, std::min<size_t>(text.find('\n'), 60)), " \t");
  if (has_item(words, ".entry")) {
    return text.ends_with("}\n") ? PartKind::kKernel : PartKind::kFunction;
  }
  if (has_item(words, ".func")) {
    return words[0] == ".extern" ? PartKind::kDriverFunction : PartKind::kFunction;
  }
  if (has_item(words, ".shared")) {
    return words[0] == ".extern" ? PartKind::kDynamicShared : PartKind::kShared;
  }
  if (has_item(words, ".global") || has_item(words, ".const")) {
    const bool is_literal =
        starts_with_any(name, {"$str", "_$_str", "__unnamed_", "__cudart_", "__const_"});
    return is_literal && has_item(words, ".global") ? PartKind::kLiteral : PartKind::kVariable;
  }
  return is_one_of(words[0], {".file", ".section"}) ? PartKind::kDebugging : PartKind::kUnknown;
}

std::optional<KernelMark> mark_in(std::string_view comment) {
  const Strings words = split(line_after(comment, kEmptyKernelComment), " ");
  if (words.size() != 2) {
    return std::nullopt;
  }
  return KernelMark{words[0], std::strtoull(words[1].c_str(), nullptr, 10)};
}

void read_parts(std::string_view text, PtxFile& file) {
  PtxPart part;
  int64_t depth = 0;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    std::string_view line = text.substr(start, end - start);
    start = end + 1;
    const bool is_whole =
        starts_with_any(trim(line), {".version", ".target", ".address_size", ".file"});
    if (const size_t comment = is_whole ? line.npos : line.find("//"); comment != line.npos) {
      part.left_out = part.left_out ? part.left_out : mark_in(line.substr(comment));
      line = line.substr(0, comment);
    }
    if (line = trim(line); line.empty()) {
      continue;
    }
    if (is_whole && !line.starts_with(".file")) {
      file.head.append(line).append("\n");
      continue;
    }
    part.text.append(line).append("\n");
    depth += is_whole ? 0 : std::ranges::count(line, '{') - std::ranges::count(line, '}');
    // A kernel's own directives, such as .pragma, may stand between its head and its body.
    const bool is_in_head = !line.starts_with('}') && contains(part.text.substr(0, 20), ".entry") &&
                            line.starts_with(".pragma");
    if (depth == 0 && (is_whole || line.ends_with('}') || (line.ends_with(';') && !is_in_head))) {
      file.parts.push_back(std::exchange(part, {}));
    }
  }
  file.has_unknown_part = !part.text.empty();
}

// What a label is called wherever its function stands in the file.
std::string_view without_position(std::string_view word) {
  if (word.starts_with("$L__BB") && contains(word.substr(6), "_")) {
    return "$L__BB";
  }
  return word.starts_with("__local_depot") ? "__local_depot" : "";
}

// Takes the numbers of functions out of its labels, and notes what it uses.
void read_body(PtxPart& part, const PtxFile& file) {
  const std::string original = std::exchange(part.text, "");
  size_t copied = 0;
  for_each_symbol(original, [&](std::string_view word) {
    if (const std::string_view prefix = without_position(word); !prefix.empty()) {
      const size_t number = static_cast<size_t>(word.data() - original.data()) + prefix.size();
      part.text.append(original, copied, number - copied).append("0");
      copied = original.find_first_not_of("0123456789", number);
    } else if (word != part.name && file.positions.contains(word)) {
      part.uses.emplace(word);
    }
  });
  part.text.append(original, copied);
  part.calls_through_pointer = contains_any(part.text, {".callprototype", ".calltargets"});
  const std::string own_prefix =
      "_ZZ" + (part.name.starts_with("_Z") ? part.name.substr(2)
                                           : std::to_string(part.name.size()) + part.name);
  for (size_t at = 0; (at = part.text.find("\n.shared ", at + 1)) != std::string::npos;) {
    const std::string line = part.text.substr(at + 1, part.text.find('\n', at + 1) - at);
    append(part.others_shared,
           declared_name(line).starts_with(own_prefix) ? Strings() : Strings{line});
  }
}

}  // namespace

PtxFile PtxFile::parse(std::string_view text) {
  PtxFile file;
  read_parts(text, file);
  for (size_t i = 0; i < file.parts.size(); ++i) {
    PtxPart& part = file.parts[i];
    part.name = declared_name(part.text);
    part.kind = kind_of(part.text, part.name);
    file.has_unknown_part |= part.kind == PartKind::kUnknown;
    file.calls_driver |= part.kind == PartKind::kDriverFunction;
    file.last_kernel = part.kind == PartKind::kKernel ? part.name : file.last_kernel;
    if (part.kind != PartKind::kDebugging) {
      file.positions[part.name] = i;
    }
  }
  for (PtxPart& part : file.parts) {
    read_body(part, file);
  }
  return file;
}

const PtxPart* PtxFile::find(std::string_view name) const {
  const auto found = positions.find(name);
  return found != positions.end() ? &parts[found->second] : nullptr;
}

std::set<std::string> PtxFile::others_shared_in(const PtxPart& kernel) const {
  std::set<std::string> names;
  std::ranges::transform(kernel.others_shared, std::inserter(names, names.end()), declared_name);
  std::ranges::copy_if(
      kernel.uses, std::inserter(names, names.end()),
      [&](const std::string& name) { return find(name)->kind == PartKind::kShared; });
  return names;
}

void PtxFile::move_out(const std::set<std::string>& shared) {
  std::vector<PtxPart> moved;
  for (PtxPart& part : parts) {
    for (const std::string& line : Strings(part.others_shared)) {
      if (const std::string name = declared_name(line); shared.contains(name)) {
        part.text = replace_all(part.text, line, "");
        std::erase(part.others_shared, line);
        part.uses.insert(name);
        positions[name] = parts.size() + moved.size();
        moved.push_back({PartKind::kShared, name, line});
      }
    }
  }
  append(parts, moved);
}

std::set<const PtxPart*> PtxFile::used_by(const PtxPart& kernel) const {
  std::set<const PtxPart*> seen = {&kernel};
  for (std::vector<const PtxPart*> unread = {&kernel}; !unread.empty();) {
    const PtxPart& part = *unread.back();
    unread.pop_back();
    for (const std::string& name : part.uses) {
      if (seen.insert(find(name)).second) {
        unread.push_back(find(name));
      }
    }
  }
  return seen;
}

bool PtxFile::can_run_apart(const PtxPart& kernel) const {
  const auto ties_it = [&](const PtxPart* part) {
    // In a call, the function's arguments follow its name.
    const auto is_address = [&](const std::string& name) {
      return find(name)->kind == PartKind::kFunction &&
             (part->kind == PartKind::kLiteral || contains(part->text, name + ";"));
    };
    return part->calls_through_pointer || (part->kind == PartKind::kKernel && part != &kernel) ||
           part->kind == PartKind::kVariable || std::ranges::any_of(part->uses, is_address);
  };
  return !has_unknown_part && std::ranges::none_of(used_by(kernel), ties_it);
}

}  // namespace torchwick
