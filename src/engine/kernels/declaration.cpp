#include "engine/kernels/declaration.h"

#include <utility>

namespace torchwick {
namespace {

using Kind = Declaration::Kind;

bool is_opener(std::string_view word) { return is_one_of(word, {"(", "[", "{"}); }

// The parentheses after one of these hold no parameters.
bool takes_operand(std::string_view word) {
  return is_one_of(word, {"__attribute__", "__attribute", "noexcept", "throw", "decltype",
                          "alignas", "__decltype", "asm", "__asm__", "__asm", "__typeof__",
                          "__typeof", "typeof", "explicit", "__declspec", "__underlying_type"});
}

class DeclarationReader {
 public:
  DeclarationReader(Tokens tokens, size_t first, const NameViews& classes)
      : tokens_(tokens), classes_(classes), at_(first) {
    found_.first = first;
  }

  Declaration read() {
    while (at_ < tokens_.size() && tokens_[at_] != "}" && read_part()) {
    }
    found_.end = std::clamp(at_, found_.first + 1, tokens_.size());
    found_.kind = is_unclear_ || !has_ended_ ? Kind::kUnclear : found_.kind;
    found_.makes_output |= is_instantiation_ ? !is_extern_ : defines_symbol();
    return std::move(found_);
  }

 private:
  bool defines_symbol() const {
    if (found_.is_template || found_.kind == Kind::kClass || found_.kind == Kind::kAlias) {
      return false;
    }
    if (found_.kind == Kind::kFunction) {
      return found_.has_body() ? !is_local_ : !is_extern_ && may_be_initializer_;
    }
    return (!is_extern_ || has_initializer_) && (!is_constexpr_ || found_.is_for_device);
  }

  // Gives whether the declaration goes on.
  bool read_part() {
    const std::string_view word = tokens_[at_];
    if (word == ";") {
      take_name();
      ++at_;
      has_ended_ = true;
    } else if (word == "{") {
      read_braces();
    } else if (word == "(") {
      read_parentheses();
    } else if (word == "[") {
      skip_brackets();
    } else if (word == "=") {
      read_initializer();
    } else if (word == "," && !initializes_members_) {
      take_name();
      has_parameters_ = false;
      ++at_;
    } else if (is_identifier(word)) {
      read_word(word);
    } else {
      initializes_members_ |= word == ":" && has_parameters_;
      ++at_;
    }
    return !has_ended_;
  }

  void read_word(std::string_view word) {
    if (takes_operand(word)) {
      read_operand();
    } else if (word == "template") {
      read_template_head();
    } else if (word == "requires") {
      skip_constraints();
    } else if (word == "using" || word == "static_assert" || word == "namespace") {
      read_using();
    } else if (word == "operator") {
      read_operator();
    } else if (!has_parameters_ && is_one_of(word, {"struct", "class", "union", "enum"})) {
      read_class();
    } else {
      is_extern_ |= word == "extern" && (!tokens_[at_ + 1].starts_with('"'));
      is_alias_ |= word == "typedef" || word == "concept";
      is_constexpr_ |= word == "constexpr" || word == "consteval";
      is_local_ |= is_constexpr_ || is_one_of(word, {"inline", "static", "__inline", "__inline__"});
      found_.is_constant |= is_constexpr_ || word == "auto";
      read_name();
    }
  }

  // With its template arguments. Only the last before a terminator is the one that is declared.
  void read_name() {
    const bool is_qualified = tokens_[at_ - 1] == "::" || tokens_[at_ - 1] == "~" ||
                              (tokens_[at_ - 1] == "template" && tokens_[at_ - 2] == "::");
    if (!has_parameters_) {
      owner_ = is_qualified && at_ > found_.first + 1 ? name_ : "";
      owner_arguments_ = owner_.empty() ? 0 : arguments_;
      name_ = tokens_[at_];
      arguments_ = tokens_[at_ + 1] == "<" ? at_ + 1 : 0;
    }
    at_ = after_name(at_);
  }

  size_t after_name(size_t name) {
    return tokens_[name + 1] == "<" ? after_angles(name + 1) : name + 1;
  }

  bool is_joined_to(size_t i, std::string_view next) const {
    return tokens_[i + 1] == next && tokens_[i + 1].data() == tokens_[i].data() + 1;
  }

  // A `<` that compares leaves the list open until a statement or a body comes.
  size_t after_angles(size_t open) {
    int64_t depth = 0;
    for (size_t i = open; i < tokens_.size(); ++i) {
      const std::string_view word = tokens_[i];
      if (word.size() != 1) {
        continue;
      }
      if (is_one_of(word, {";", "}", ")"}) ||
          (word == "{" && (tokens_[i + 1] != "}" || tokens_[i - 1] == ")"))) {
        break;
      }
      i = is_opener(word) ? tokens_.closer(i) : i;
      depth +=
          word == "<" && tokens_.is_name(i - 1) && !is_joined_to(i, "<") && !is_joined_to(i, "=");
      depth -= word == ">" && !is_joined_to(i, "=");
      if (depth == 0) {
        return i + 1;
      }
    }
    is_unclear_ = true;
    return open + 1;
  }

  void skip_brackets() { at_ = tokens_.closer(at_) + 1; }

  void take_name() {
    if (!name_.empty()) {
      found_.names.push_back(std::exchange(name_, ""));
      found_.owner = owner_;
      take_specialization(arguments_ != 0 ? arguments_ : owner_arguments_);
      found_.kind = is_alias_ ? Kind::kAlias : Kind::kVariable;
    }
  }

  void take_specialization(size_t arguments) {
    found_.specialized_for = arguments != 0 ? leading_types(arguments, true) : NameList();
  }

  // The first name of each item in a list, where that is all of the item's type.
  NameList leading_types(size_t open, bool takes_plain_names) {
    NameList types;
    const size_t end = tokens_[open] == "<" ? after_angles(open) - 1 : tokens_.closer(open);
    for (size_t i = open + 1; i < end; ++i) {
      while (is_one_of(tokens_[i], {"const", "volatile", "::"}) || tokens_[i + 1] == "::") {
        ++i;
      }
      const size_t name = i;
      bool is_whole = tokens_.is_name(name) && (takes_plain_names || tokens_[name + 1] == "<");
      while (i < end && tokens_[i] != ",") {
        is_whole &= !is_one_of(tokens_[i], {"::", "=", "(", "{", "."});
        i = is_opener(tokens_[i]) ? tokens_.closer(i) + 1
            : tokens_.is_name(i)  ? after_name(i)
                                  : i + 1;
      }
      if (is_whole && !template_head_.has(tokens_[name])) {
        types.push_back(tokens_[name]);
      }
    }
    return types;
  }

  void read_operand() {
    const bool is_attribute = tokens_[at_].starts_with("__attribute");
    if (tokens_[++at_] != "(") {
      return;
    }
    const size_t open = at_;
    skip_brackets();
    for (const Token& token : tokens_.between(open, is_attribute ? at_ : open)) {
      const std::string_view word = token.text;
      found_.is_global |= word == "global";
      found_.is_for_device |= is_one_of(word, {"global", "device", "constant", "managed"});
      found_.makes_output |= contains(word, "structor") || is_one_of(word, {"used", "__used__"});
    }
  }

  void read_template_head() {
    const size_t start = at_++;
    if (tokens_[at_] == "<") {
      at_ = after_angles(at_);
      found_.is_template |= at_ > start + 3;
      template_head_ = tokens_.between(found_.first, at_);
    } else {
      is_instantiation_ |= tokens_[start - 1] != "::";
    }
  }

  // Primary expressions, joined by && and ||.
  void skip_constraints() {
    ++at_;
    for (bool wants_operand = true; wants_operand && at_ < tokens_.size();) {
      if (tokens_[at_] == "requires") {
        ++at_;
        at_ = tokens_[at_] == "(" ? tokens_.closer(at_) + 1 : at_;
      }
      at_ += tokens_[at_] == "::" ? 1 : 0;
      at_ = is_opener(tokens_[at_]) ? tokens_.closer(at_) + 1 : after_name(at_);
      const bool is_joined = is_joined_to(at_, tokens_[at_]) && is_one_of(tokens_[at_], {"&", "|"});
      wants_operand = is_joined || tokens_[at_] == "::";
      at_ += is_joined ? 2 : 0;
    }
  }

  void skip_to_semicolon() {
    while (at_ < tokens_.size() && tokens_[at_] != ";" && tokens_[at_] != "}") {
      at_ = is_opener(tokens_[at_]) ? tokens_.closer(at_) + 1 : at_ + 1;
    }
  }

  void read_using() {
    const size_t start = at_;
    skip_to_semicolon();
    const Tokens rest = tokens_.between(start + 1, at_);
    const bool has_name = tokens_[start] == "using" && !is_one_of(rest[0], {"namespace", "enum"});
    if (has_name && rest.has("=") && rest.is_name(0) && rest[1] != "::") {
      found_.names = {rest[0]};
    } else if (has_name && !rest.has(",") && rest.has("\"\"")) {
      found_.names = {"\"\""};
    } else if (has_name && !rest.has(",") && !rest.has("operator")) {
      found_.names = {rest[rest.size() - 1]};
    }
    found_.kind = found_.names.empty() ? Kind::kDirective : Kind::kAlias;
    name_ = "";
  }

  void read_operator() {
    found_.owner = tokens_[at_ - 1] == "::" ? name_ : "";
    take_specialization(found_.owner.empty() ? 0 : arguments_);
    name_ = "";
    is_operator_ = true;
    if (tokens_[at_ + 1] == "\"\"") {
      found_.names = {"\"\""};
    }
    for (at_ += 2; at_ < tokens_.size() && !is_one_of(tokens_[at_], {"(", ";"});) {
      ++at_;
    }
  }

  void read_class() {
    const bool is_enum = tokens_[at_++] == "enum";
    const bool is_scoped = is_enum && is_one_of(tokens_[at_], {"class", "struct"});
    at_ += is_scoped ? 1 : 0;
    name_ = "";
    for (bool wants_name = true; at_ < tokens_.size();) {
      if (takes_operand(tokens_[at_])) {
        read_operand();
      } else if (tokens_[at_] == "[") {
        skip_brackets();
      } else if (tokens_[at_] == "::" || tokens_[at_] == "final") {
        wants_name = tokens_[at_++] == "::";
      } else if (tokens_.is_name(at_) && std::exchange(wants_name, false)) {
        read_name();
      } else {
        break;
      }
    }
    // It may only name the type of what is declared, though that declares a class that is new.
    if (!is_one_of(tokens_[at_], {":", "{", ";"})) {
      append(found_.names, classes_.contains(name_) ? NameList() : NameList{name_});
      return;
    }
    take_name();
    found_.kind = Kind::kClass;
    while (at_ < tokens_.size() && !is_one_of(tokens_[at_], {"{", ";"})) {
      at_ = is_opener(tokens_[at_]) ? tokens_.closer(at_) + 1
            : tokens_.is_name(at_)  ? after_name(at_)
                                    : at_ + 1;
    }
    if (tokens_[at_] == "{") {
      const size_t open = at_;
      skip_brackets();
      read_members(tokens_.between(open, at_), is_enum && !is_scoped);
    }
  }

  void read_members(Tokens members, bool are_enumerators) {
    for (size_t i = 1; i < members.size(); ++i) {
      if (are_enumerators && is_one_of(members[i - 1], {"{", ","}) && members.is_name(i)) {
        found_.names.push_back(members[i]);
      }
      // An inline variable's initializer runs, whether or not its class is used.
      if (!found_.is_template && members[i] == "static" &&
          (members[i - 1] == "inline" || members[i + 1] == "inline")) {
        size_t end = i;
        while (end < members.size() &&
               !is_one_of(members[end], {"(", "=", "{", ";", "constexpr"})) {
          ++end;
        }
        found_.makes_output |= !is_one_of(members[end], {"(", "constexpr"});
      }
    }
    // The members of a union without a name are found by their own names.
    is_unclear_ |= found_.names.empty() && !are_enumerators && tokens_[at_] == ";";
  }

  void read_parentheses() {
    const size_t open = at_;
    skip_brackets();
    if (has_parameters_) {
      return;
    }
    const Tokens inside = tokens_.between(open + 1, at_ - 1);
    // As in `void (*name)(int)`.
    if (!is_operator_ &&
        (tokens_[at_] == "(" || (tokens_[at_] == "[" && tokens_[at_ + 1] != "["))) {
      for (const Token& token : inside) {
        append(found_.names, is_identifier(token.text) ? NameList{token.text} : NameList());
      }
      name_ = "";
      found_.kind = is_alias_ ? Kind::kAlias : Kind::kVariable;
      has_parameters_ = true;
      return;
    }
    is_unclear_ |= name_.empty() && !is_operator_;
    take_name();
    found_.kind = is_alias_ ? Kind::kAlias : Kind::kFunction;
    found_.parameter_types = leading_types(open, is_operator_);
    has_parameters_ = true;
    may_be_initializer_ = !is_operator_ && !starts_with_parameter(inside);
  }

  // `Type name(value);` looks like a function too.
  static bool starts_with_parameter(Tokens inside) {
    if (inside.size() == 0 || is_one_of(inside[0], {"void", "const", "int", "float", "double"})) {
      return inside[1] != "(";
    }
    size_t i = 0;
    while (inside[i] == "::" || inside[i + 1] == "::") {
      ++i;
    }
    const size_t next = inside[i + 1] == "<" ? inside.closer(i + 1) + 1 : i + 1;
    return inside.is_name(i) && !is_one_of(inside[i], {"new", "sizeof"}) &&
           (inside.is_name(next) || is_one_of(inside[next], {"*", "&"}));
  }

  void read_initializer() {
    take_name();
    has_initializer_ = true;
    const size_t start = at_;
    skip_to_semicolon();
    // Any comma may be the one before another variable.
    for (size_t i = start; i < at_; i = is_opener(tokens_[i]) ? tokens_.closer(i) + 1 : i + 1) {
      if (tokens_[i] == "," && !found_.is_template) {
        size_t name = i + 1;
        while (is_one_of(tokens_[name], {"*", "&", "const"})) {
          ++name;
        }
        found_.names.push_back(tokens_[name]);
      }
    }
  }

  void read_braces() {
    const size_t open = at_;
    skip_brackets();
    if (!has_parameters_ && !is_unclear_) {
      take_name();
      has_initializer_ = true;
    } else if (!initializes_members_ || is_one_of(tokens_[open - 1], {")", "}", "."})) {
      found_.body = found_.has_body() ? found_.body : open;
      has_ended_ = tokens_[at_] != "catch";
    }
  }

  Tokens tokens_;
  const NameViews& classes_;
  size_t at_;
  Declaration found_;
  Tokens template_head_ = tokens_.between(0, 0);
  std::string_view name_;
  std::string_view owner_;
  size_t arguments_ = 0;  // the `<` after name_
  size_t owner_arguments_ = 0;

  bool has_ended_ = false;
  bool is_unclear_ = false;
  bool has_parameters_ = false;
  bool has_initializer_ = false;
  bool may_be_initializer_ = false;
  bool initializes_members_ = false;
  bool is_operator_ = false;
  bool is_instantiation_ = false;
  bool is_extern_ = false;
  bool is_alias_ = false;
  bool is_constexpr_ = false;
  bool is_local_ = false;  // inline or static
};

}  // namespace

Declaration read_declaration(Tokens tokens, size_t first, const NameViews& classes) {
  return DeclarationReader(tokens, first, classes).read();
}

}  // namespace torchwick
