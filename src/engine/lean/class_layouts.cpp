#include "engine/lean/class_layouts.h"

#include <cctype>
#include <utility>

#include "engine/lean/obstacles.h"
#include "engine/scan/tokens.h"

namespace torchwick {
namespace {

using Statement = std::vector<std::string_view>;
using Words = std::span<const std::string_view>;

const Choices kSameInBothBuilds = {"ArrayRef",   "BFloat16",     "Device",     "DeviceIndex",
                                   "DeviceType", "Dtype",        "Half",       "IntArrayRef",
                                   "Layout",     "MemoryFormat", "ScalarType", "complex",
                                   "optional",   "string_view"};

// The position of the first of these signs that is outside angle brackets.
size_t first_outside_angles(Words tokens, Choices signs) {
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (depth <= 0 && is_one_of(tokens[i], signs)) {
      return i;
    }
    depth += (tokens[i] == "<" ? 1 : 0) - (tokens[i] == ">" ? 1 : 0);
  }
  return tokens.size();
}

bool declares_function(Words tokens) {
  const size_t at = first_outside_angles(tokens, {"(", "=", "operator"});
  if (at == tokens.size() || tokens[at] != "(") {
    return at != tokens.size() && tokens[at] == "operator";
  }
  return at != 0 && !starts_with_any(tokens[at - 1], {"alignas", "decltype", "typeof", "__"}) &&
         (at + 1 == tokens.size() || !is_one_of(tokens[at + 1], {"*", "&"}));
}

// Types and macros by their unqualified names. Those that share a name count as one.
class ClassReader {
 public:
  void read(std::string_view text) {
    scopes_ = {{}};
    skipped_depth_ = 0;
    const std::vector<Token> all = tokenize(text);
    const Tokens tokens(all);
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i] != "#" || !tokens.token(i).starts_line) {
        take(tokens[i]);
        continue;
      }
      Statement directive;
      std::ranges::transform(tokens.between(i, tokens.end_of_line(i)),
                             std::back_inserter(directive), &Token::text);
      if (directive.size() > 2 && directive[1] == "define") {
        add_types(directive[2], Words(directive).subspan(3), false);
      }
      i += directive.size() - 1;
    }
  }

  std::string header() {
    settle();
    std::string text = "#define TORCHWICK_LAYOUTS";
    for (const auto& [name, type] : types_) {
      if (type.is_class && is_identifier(name)) {
        text += " {\"" + name + (type.is_plain ? "\", true, " : "\", false, ") +
                std::to_string(type.hash) + "U},";
      }
    }
    return text + "\n";
  }

 private:
  struct Type {
    bool is_class = false;
    bool is_plain = true;
    uint32_t hash = 0;
    std::set<std::string> holds;
  };
  struct Scope {
    std::string_view owner;  // empty outside a class
    Statement statement;
  };

  void take(std::string_view token) {
    Statement& statement = scopes_.back().statement;
    if (skipped_depth_ > 0) {
      skipped_depth_ += (token == "{" ? 1 : 0) - (token == "}" ? 1 : 0);
    } else if (token == "{") {
      open_braces();
    } else if (token == "}" && scopes_.size() > 1) {
      scopes_.pop_back();
    } else if (token == ";") {
      end_statement(std::exchange(statement, {}));
    } else if (token == ":" && statement.size() == 1) {
      statement.clear();  // a label, such as `public`
    } else {
      statement.push_back(token);
    }
  }

  void open_braces() {
    const bool is_in_class = !scopes_.back().owner.empty();
    Statement& statement = scopes_.back().statement;
    const Words tokens = statement;
    const size_t key = first_outside_angles(tokens, {"struct", "class", "union", "enum", "=", "("});
    if (key != tokens.size() && is_identifier(tokens[key]) && !declares_function(tokens)) {
      open_type(statement, key);
    } else if (!is_in_class) {
      statement.clear();
      scopes_.emplace_back();
    } else {
      skipped_depth_ = 1;
      if (!declares_function(tokens)) {
        statement.emplace_back("=");
      } else if (first_outside_angles(tokens, {":"}) == tokens.size() ||
                 is_one_of(tokens.back(), {")", "}", "."})) {
        statement.clear();
      } else {
        statement = {"f", "(", ")", ":", "}"};  // the braces initialise a constructor's member
      }
    }
  }

  // Leaves the type's name in the statement, for the variables or aliases that follow its body.
  void open_type(Statement& statement, size_t key) {
    const Words head = Words(statement).subspan(key + 1);
    const size_t bases = first_outside_angles(head, {":"});
    std::string name = "(" + std::to_string(types_.size());
    for (const std::string_view token :
         head.first(std::min(bases, first_outside_angles(head, {"<"})))) {
      name = is_identifier(token) && token != "final" ? token : name;
    }
    // The name as `types_` keeps it outlives the text.
    const std::string_view kept = types_.try_emplace(name).first->first;
    const bool is_enum = statement[key] == "enum";
    add_types(kept, head.subspan(bases), false);
    statement.resize(key);
    statement.push_back(kept);
    if (is_enum) {
      skipped_depth_ = 1;
    } else {
      types_[name].is_class = true;
      scopes_.push_back({kept, {}});
    }
  }

  void end_statement(const Statement& statement) {
    const Words tokens = statement;
    const std::string_view owner = scopes_.back().owner;
    const size_t equals = first_outside_angles(tokens, {"="});
    const size_t key =
        first_outside_angles(tokens, {"using", "typedef", "static", "friend", "static_assert"});
    if (key + 2 < tokens.size() && tokens[key] == "using" && key + 2 == equals) {
      add_types(tokens[key + 1], tokens.subspan(equals + 1), false);
    } else if (key + 2 < tokens.size() && tokens[key] == "typedef" &&
               is_identifier(tokens.back())) {
      add_types(tokens.back(), tokens.subspan(key + 1), true);
      types_[std::string(tokens.back())].is_class |= tokens[key + 1][0] == '(';
    } else if (owner.empty() || key != tokens.size() || tokens.empty()) {
      return;
    } else if (!declares_function(tokens)) {
      add_types(owner, tokens.first(equals), tokens.size() > 1);
    } else if (tokens.size() > 1 && tokens[1] == "(" && tokens[0] != owner) {
      types_[std::string(owner)].is_plain = false;  // a macro, which may declare anything
    }
  }

  void add_types(std::string_view owner, Words tokens, bool has_declarators) {
    Type& type = types_[std::string(owner)];
    std::string_view qualifier;
    int depth = 0;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view token = tokens[i];
      const std::string_view next = i + 1 < tokens.size() ? tokens[i + 1] : ",";
      depth += (token == "<" ? 1 : 0) - (token == ">" ? 1 : 0);
      if (token == "::" || (next == "::" && is_identifier(token))) {
        qualifier = qualifier.empty() && token != "::" ? token : qualifier;
        continue;
      }
      const bool is_anonymous = token.size() > 1 && token[0] == '(';
      for (const char c : is_anonymous ? "" : token) {
        type.hash = (type.hash * 31) + static_cast<unsigned char>(c);
      }
      if (is_one_of(qualifier, {"at", "c10", "c10d", "caffe2", "py", "pybind11", "torch"})) {
        type.is_plain &= is_one_of(token, kSameInBothBuilds);
      } else if ((is_identifier(token) || is_anonymous) && qualifier != "std" &&
                 !(has_declarators && depth == 0 && is_one_of(next, {",", "[", ":"}))) {
        type.holds.emplace(token);
      }
      qualifier = {};
    }
  }

  // The names of torch's classes start with a capital, and those of the language and its libraries
  // do not.
  static bool may_be_torchs(const std::string& name) {
    return (std::isupper(static_cast<unsigned char>(name[0])) != 0 &&
            !is_one_of(name, kSameInBothBuilds)) ||
           contains_any(name, {"decltype", "typeof"});
  }

  void settle() {
    std::map<std::string_view, std::vector<std::string_view>> holders;
    std::vector<std::string_view> not_plain;
    for (auto& [name, type] : types_) {
      for (const std::string& held : type.holds) {
        holders[held].push_back(name);
        type.is_plain &= types_.contains(held) || !may_be_torchs(held);
      }
      if (!type.is_plain) {
        not_plain.push_back(name);
      }
    }
    while (!not_plain.empty()) {
      const std::string_view name = not_plain.back();
      not_plain.pop_back();
      for (const std::string_view holder : holders[name]) {
        if (std::exchange(types_[std::string(holder)].is_plain, false)) {
          not_plain.push_back(holder);
        }
      }
    }
  }

  std::map<std::string, Type> types_;
  std::vector<Scope> scopes_;
  int skipped_depth_ = 0;
};

}  // namespace

std::string class_layouts_header(const ScannedSource& scanned) {
  const Source& source = scanned.source;
  ClassReader reader;
  for (const std::string& text :
       concat({{source.whole_text()}, mapped(scanned.names.files_read, read_file)})) {
    // pybind11 gives a method with such a name raw memory to construct its object in.
    if (contains_any(text, {"\"__init__\"", "\"__setstate__\""})) {
      throw NotLean{source.name +
                    ": a constructor that is bound by its name needs torch's own headers"};
    }
    reader.read(text);
  }
  return reader.header();
}

}  // namespace torchwick
