// The other files that a source or a header names. Comments and inactive branches are read too,
// which can only find more than the compiler will.
#pragma once

#include "engine/spec/lists.h"

namespace torchwick {

struct Mentions {
  Strings quoted;  // #include "name" looks beside the header first
  Strings angled;
  Strings tested;  // names in __has_include, .incbin and .include, which -MD does not report
  bool has_computed_include = false;
  bool has_computed_test = false;  // a macro may take part in a __has_include
  bool embeds = false;             // it has the assembler's .incbin or .include
  bool has_computed_embed = false;

  Strings all() const { return concat({quoted, angled, tested}); }
};

Mentions mentions_in(std::string_view text);

}  // namespace torchwick
