#include "build/lean/scanner.h"

#include <utility>

#include "support/files.h"
#include "support/paths.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

struct Token {
  std::string_view text;
  bool starts_line = false;

  bool is_name() const {
    return !text.empty() && is_name_character(text[0]) && !is_digit(text[0]) &&
           !contains(text, "\"");
  }
};

// The end of a quoted literal. One that is not closed on its line is a stray quote, as in #error.
size_t end_of_literal(std::string_view text, size_t start) {
  for (size_t at = start + 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[start]) {
      return at + 1;
    }
    at += text[at] == '\\' ? 1U : 0U;
  }
  return start + 1;
}

size_t end_after(std::string_view text, std::string_view closer, size_t start) {
  const size_t at = text.find(closer, start);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

size_t end_of_token(std::string_view text, size_t start) {
  if (text[start] == '"' || text[start] == '\'') {
    return end_of_literal(text, start);
  }
  if (!is_name_character(text[start])) {
    return start + (starts_with_any(text.substr(start), {"::", "->"}) ? 2 : 1);
  }
  size_t end = start;
  while (end < text.size() &&
         (is_name_character(text[end]) ||
          (is_digit(text[start]) && (text[end] == '\'' || text[end] == '.')))) {
    ++end;
  }
  if (text.substr(end).starts_with('"') &&
      is_one_of(text.substr(start, end - start), {"R", "LR", "uR", "UR", "u8R"})) {
    const std::string_view delimiter = text.substr(end + 1, text.find('(', end) - end - 1);
    return end_after(text, ")" + std::string(delimiter) + "\"", end);
  }
  return end;
}

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  bool starts_line = true;
  for (size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (starts_with_any(rest, {"\\\n", "\\\r\n"})) {
      at = end_after(text, "\n", at);
    } else if (rest.starts_with("/*")) {
      at = end_after(text, "*/", at + 2);
    } else if (rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (static_cast<unsigned char>(rest[0]) <= ' ') {
      starts_line |= rest[0] == '\n' || rest[0] == '\r';
      ++at;
    } else {
      const size_t end = end_of_token(text, at);
      tokens.push_back({text.substr(at, end - at), std::exchange(starts_line, false)});
      at = end;
    }
  }
  return tokens;
}

class Scanner {
 public:
  explicit Scanner(const Strings& folders) : folders_(folders) {}

  void read(const std::string& file, std::string_view text, const std::string& beside) {
    const File current = {file, text, beside, tokenize(text)};
    bool is_in_directive = false;
    for (size_t i = 0; i < current.tokens.size(); ++i) {
      is_in_directive = current.tokens[i].starts_line ? current.at(i) == "#" : is_in_directive;
      if (current.tokens[i].starts_line && is_in_directive) {
        i = read_directive(current, i + 1);
      } else if (current.tokens[i].is_name()) {
        note_use(current, i);
        if (!is_in_directive && is_certain() && is_written_as_torchs(current, i)) {
          note_place(names.certain_names, std::string(current.at(i)), current, i);
        }
      }
    }
  }

  void follow(const std::string& name, const std::string& beside) {
    names.includes.insert(name);
    Strings folders = folders_;
    if (!beside.empty() || is_absolute(name)) {
      folders.insert(folders.begin(), beside);
    }
    for (const std::string& folder : folders) {
      const std::string path = path_from(folder, name);
      if (!is_file(path)) {
        names.files_missed.push_back(path);
        continue;
      }
      if (visited_.insert(real_path(path)).second) {
        names.files_read.push_back(path);
        read(path, try_read_file(path).value_or(""), parent_of(path));
      }
      return;
    }
  }

  // Looks through the macros that are tested or included.
  void expand_macros() {
    for (size_t i = 0; i < computed_includes_.size(); ++i) {
      const auto [macro, beside] = computed_includes_[i];
      for (const std::string& header : std::exchange(macros_[macro].headers, {})) {
        follow(header, beside);
      }
    }
    for (size_t i = 0; i < names.tests.size(); ++i) {
      const Test test = names.tests[i];
      const Macro macro = std::exchange(macros_[test.subject], {});
      for (const std::string& name : macro.names) {
        names.tests.push_back({name, test.place, false});
      }
      for (const std::string& header : macro.headers) {
        names.tests.push_back({header, test.place, true});
      }
    }
  }

  Names names;

 private:
  // What the bodies of all its definitions hold.
  struct Macro {
    Strings names;
    Strings headers;
  };

  struct File {
    std::string name;
    std::string_view text;
    std::string beside;
    std::vector<Token> tokens;

    // Positions before the start wrap round to beyond the end.
    std::string_view at(size_t i) const { return i < tokens.size() ? tokens[i].text : ""; }
    bool continues_line(size_t i) const { return i < tokens.size() && !tokens[i].starts_line; }
    std::string rest_of_line(size_t i) const {
      return continues_line(i) ? std::string(at(i)) + rest_of_line(i + 1) : "";
    }
    std::string place(size_t i) const {
      return name + ":" + std::to_string(1 + std::count(text.data(), at(i).data(), '\n'));
    }
    std::string header_name(size_t i) const {
      std::string header(at(i).substr(std::min<size_t>(1, at(i).size())));
      for (size_t next = i + 1; at(i) == "<" && continues_line(next) && !header.ends_with('>');
           ++next) {
        header += at(next);
      }
      return starts_with_any(at(i), {"<", "\""}) ? header.substr(0, header.size() - 1) : "";
    }
  };

  bool is_certain() const { return std::ranges::count(conditionals_, Conditional::kTest) == 0; }

  static bool is_written_as_torchs(const File& file, size_t i) {
    size_t first = i;
    while (file.at(first - 1) == "::" && first >= 2 && file.tokens[first - 2].is_name()) {
      first -= 2;
    }
    return first == i ? is_one_of(file.at(i), {"AutogradContext", "IValue"})
                      : is_one_of(file.at(first), {"at", "c10", "torch", "py", "pybind11"});
  }

  static void note_place(std::map<std::string, std::string>& places, const std::string& subject,
                         const File& file, size_t i) {
    if (!places.contains(subject)) {
      places[subject] = file.place(i);
    }
  }

  void note_use(const File& file, size_t i) {
    const std::string_view before = file.at(i - 1);
    const std::string_view owner = before == "::" ? file.at(i - 2) : "";
    const std::string name(file.at(i));
    NameUse& use = names.uses[owner == "ScalarType" ? "k" + name : name];
    use.before_parenthesis |= file.at(i + 1) == "(";
    if (owner == "torch" && name == "cuda") {
      names.uses["torch::cuda"].qualified = true;
    }
    names.opens_namespaces |=
        before == "namespace" &&
        (file.at(i - 2) == "using" || is_one_of(name, {"at", "c10", "torch", "std", "pybind11"}));
    // A macro's body may follow a dot or come before arguments where the macro is used.
    if (file.at(i - 2) == "define") {
      use.as_member = use.called = use.before_parenthesis = true;
    } else if (before == "." || before == "->") {
      use.as_member = true;
      use.member_with_arguments |= file.at(i + 1) == "(" && file.at(i + 2) != ")";
    } else if (before != "::") {
      use.called |= file.at(i + 1) == "(";
    } else if (owner == "std") {
      use.in_std = true;
    } else {
      use.qualified |= owner != ">" && owner != "thrust";
    }
    use.thrown |= before == "throw" && file.at(i + 1) == ";";
    if (file.at(i) == "catch") {
      for (size_t next = i + 2; next < file.tokens.size() && file.at(next) != ")"; ++next) {
        names.caught.push_back({std::string(file.at(next)), file.place(next), false});
      }
    }
    // Only a real stream finds the source's own way of printing a type.
    if (file.at(i) == "operator" && file.at(i + 1) == "<" && file.at(i + 2) == "<") {
      names.uses["ostream"].in_std = true;
    }
    names.uses_namespace_std |= file.at(i) == "std" && before == "namespace";
  }

  // Gives the last token that is not to be read as code.
  size_t read_directive(const File& file, size_t i) {
    const std::string_view directive = file.at(i);
    if (directive == "include") {
      if (const std::string header = file.header_name(i + 1); !header.empty()) {
        if (is_certain()) {
          note_place(names.certain_includes, header, file, i);
        }
        follow(header, file.at(i + 1) == "<" ? "" : file.beside);
        while (file.continues_line(i + 1)) {
          ++i;
        }
      } else {
        computed_includes_.emplace_back(file.at(i + 1), file.beside);
      }
    } else if (directive == "define") {
      Macro& macro = macros_[std::string(file.at(i + 1))];
      if (file.at(i + 1) == "TORCH_TARGET_VERSION") {
        names.target_versions.insert(file.rest_of_line(i + 2));
      }
      for (size_t next = i + 2; file.continues_line(next); ++next) {
        if (file.tokens[next].is_name()) {
          macro.names.emplace_back(file.at(next));
        } else if (const std::string header = file.header_name(next); contains(header, ".")) {
          macro.headers.push_back(header);
        }
      }
    } else if (is_one_of(directive, {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef"})) {
      const bool is_guard = directive == "ifndef" && file.at(i + 3) == "define" &&
                            file.at(i + 4) == file.at(i + 1) && !file.continues_line(i + 5);
      if (directive.starts_with("if")) {
        conditionals_.push_back(is_guard ? Conditional::kGuard : Conditional::kTest);
      }
      for (size_t next = i + 1; !is_guard && file.continues_line(next); ++next) {
        if (const std::string header = file.at(next - 1) == "(" ? file.header_name(next) : "";
            !header.empty()) {
          names.tests.push_back({header, file.place(next), true});
          while (file.continues_line(next + 1) && file.at(next + 1) != ")") {
            ++next;
          }
        } else if (file.tokens[next].is_name()) {
          names.tests.push_back({std::string(file.at(next)), file.place(next), false});
        }
      }
    } else if (directive == "endif" && !conditionals_.empty()) {
      conditionals_.pop_back();
    }
    return i;
  }

  enum class Conditional : uint8_t { kGuard, kTest };

  const Strings& folders_;
  std::vector<Conditional> conditionals_;  // those that are open
  std::set<std::string> visited_;
  std::map<std::string, Macro> macros_;
  std::vector<std::pair<std::string, std::string>> computed_includes_;
};

}  // namespace

Strings leading_includes(std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  Strings headers;
  for (size_t i = 0; i + 3 < tokens.size() && tokens[i].text == "#" &&
                     tokens[i + 1].text == "include" && tokens[i + 2].text == "<";
       ++i) {
    std::string& header = headers.emplace_back();
    for (i += 3; i < tokens.size() && tokens[i].text != ">"; ++i) {
      header += tokens[i].text;
    }
  }
  return headers;
}

void Names::add(const Names& other) {
  for (const auto& [name, use] : other.uses) {
    uses[name].qualified |= use.qualified;
    uses[name].before_parenthesis |= use.before_parenthesis;
  }
  opens_namespaces |= other.opens_namespaces;
}

Names scan(const Source& source, const Strings& folders, const Strings& flags) {
  Scanner scanner(folders);
  for (const std::string& definition : option_values(flags, {"-D"})) {
    scanner.read("-D", "#define " + replace_all(definition, "=", " "), "");
  }
  for (const std::string& header : option_values(flags, {"-include", "--pre-include"})) {
    scanner.follow(header, "/");
  }
  scanner.read(source.name, source.before + source.after, "");
  scanner.read(source.name, source.text, source.path.empty() ? "" : parent_of(source.path));
  scanner.expand_macros();
  return std::move(scanner.names);
}

}  // namespace torchwick
