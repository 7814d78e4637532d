// Reads one declaration at namespace scope, in preprocessed C++, far enough to tell where it ends
// and under which names it can be found. Whatever is not understood is of the kind kUnclear.
#pragma once

#include <unordered_set>

#include "engine/scan/tokens.h"

namespace torchwick {

using NameList = std::vector<std::string_view>;
using NameViews = std::unordered_set<std::string_view>;

struct Declaration {
  enum class Kind : uint8_t {
    kUnclear,
    kDirective,  // such as `using namespace` and static_assert
    kClass,      // or an enum
    kAlias,
    kFunction,
    kVariable,
  };

  bool has_body() const { return body != 0; }
  bool is_kernel() const { return is_global && kind == Kind::kFunction; }

  Kind kind = Kind::kUnclear;
  // Positions among the tokens. A function's body lasts until the end.
  size_t first = 0;
  size_t body = 0;
  size_t end = 0;

  NameList names;          // none for an operator
  std::string_view owner;  // what stands before the `::` in a qualified name
  // The names with which its parameters' types start, or a specialization's arguments. A function's
  // count only where it is an operator, or where the type has template arguments.
  NameList parameter_types;
  NameList specialized_for;

  bool is_template = false;
  bool is_global = false;
  bool is_for_device = false;
  bool is_constant = false;   // constexpr, or of a deduced type, so that other code may look inside
  bool makes_output = false;  // an object has something for it even if nothing uses it
};

// `classes` are the names of those that have been declared before.
Declaration read_declaration(Tokens tokens, size_t first, const NameViews& classes);

}  // namespace torchwick
