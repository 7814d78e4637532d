// A preprocessed file as a list of its declarations, each with its place and its namespace.
#pragma once

#include "engine/kernels/declaration.h"

namespace torchwick {

class Outline {
 public:
  struct Item : Declaration {
    size_t scope = 0;  // in scopes()
    bool is_system = false;
    bool is_in_main_file = false;
  };

  struct Scope {
    std::string path;          // how it was opened, and those around it
    NameList namespaces = {};  // those that hide what is in it from code that does not name them
    bool is_standard = false;  // within std, or CUDA's copy of it
  };

  // A line marker or a pragma.
  struct Directive {
    // Other pragmas are about the statement or the declaration that follows.
    bool has_lasting_effect() const {
      return !contains_any(text, {"unroll", "ivdep", "omp ", "exec_check", "hd_warning", " loop "});
    }

    std::string_view text;
    size_t next_token = 0;
    int32_t line = 0;
  };

  explicit Outline(std::string text);
  // Its parts point into its text.
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  const std::string& text() const { return text_; }
  // Without those of the directives.
  Tokens tokens() const { return {tokens_}; }
  // Every token that is in none of them opens or closes a scope.
  const std::vector<Item>& items() const { return items_; }
  const std::vector<Scope>& scopes() const { return scopes_; }
  const std::vector<Directive>& pragmas() const { return pragmas_; }

  bool is_namespace(std::string_view name) const { return namespaces_.contains(name); }
  // Whether all types of this name are classes, so that one can arise only where it is named.
  bool is_only_class(std::string_view name) const {
    return classes_.contains(name) && !aliases_.contains(name);
  }

  size_t offset_of(size_t token) const;
  // A line marker, with its line break, after which that token has its own place.
  std::string marker_for(size_t token) const;

 private:
  void separate_directives();
  void read_items();
  size_t open_scope(size_t first, std::vector<size_t>& open);
  const Directive* marker_before(size_t token) const;

  std::string text_;
  std::vector<Token> tokens_;
  std::vector<Directive> markers_;
  std::vector<Directive> pragmas_;
  std::vector<Item> items_;
  std::vector<Scope> scopes_ = {{}};
  NameViews namespaces_;
  NameViews inline_namespaces_;
  NameViews classes_;
  NameViews aliases_;
};

}  // namespace torchwick
