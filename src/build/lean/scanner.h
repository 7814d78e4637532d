// Finds the names that a source file and its own headers use, without preprocessing them.
//
// Both branches of a conditional are read, so the result may hold more than the compiler will see.
// It may hold less when a macro builds a name; the lean build then fails to compile, and torch's
// headers take over.
#pragma once

#include <map>
#include <set>

#include "build/spec.h"

namespace torchwick {

struct NameUse {
  bool as_member = false;              // x.name
  bool qualified = false;              // at::name
  bool in_std = false;                 // std::name
  bool thrown = false;                 // throw name;
  bool called = false;                 // name(...), with nothing before it
  bool before_parenthesis = false;     // a call of any kind
  bool member_with_arguments = false;  // x.name(y)
};

// A macro in a conditional, or a header in __has_include.
struct Test {
  std::string subject;
  std::string place;  // file:line
  bool is_header = false;
};

struct Names {
  bool has(std::string_view name) const { return uses.contains(name); }

  // Takes in the other's names, and which are qualified or called.
  void add(const Names& other);

  // ScalarType::Half counts as kHalf, since it does not need the type. torch::cuda is one name.
  std::map<std::string, NameUse, std::less<>> uses;
  std::set<std::string> includes;
  std::vector<Test> tests;                // through macros too, and without include guards
  std::vector<Test> caught;               // the words in catch clauses
  std::set<std::string> target_versions;  // what TORCH_TARGET_VERSION is defined as
  // Where each first stands outside conditionals and macros' bodies. The names are those written as
  // torch's.
  std::map<std::string, std::string> certain_includes;
  std::map<std::string, std::string> certain_names;
  Strings files_read;
  Strings files_missed;  // where an include was looked for in vain
  bool uses_namespace_std = false;
  bool opens_namespaces = false;  // any using-directive, or code inside one of torch's
};

// The headers in the #include <...> lines with which the text starts, comments aside.
Strings leading_includes(std::string_view text);

// Follows includes that are beside their includer or in one of `folders`. `flags` count as source
// where they define a macro or include a file.
Names scan(const Source& source, const Strings& folders, const Strings& flags);

}  // namespace torchwick
