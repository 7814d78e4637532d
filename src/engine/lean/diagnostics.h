// Reads what a compiler or a linker said about a lean build that failed.
#pragma once

#include "engine/spec/spec.h"
#include "toolchain/toolchain.h"

namespace torchwick {

struct Diagnostic {
  std::string line;  // as it was printed; empty if there is no error
  std::string message;
  // The nearest place in the user's code, as file:line, and what is there. Empty if there is none.
  std::string place;
  std::string code;
  std::string statement;     // that line, and those before it back to the last statement's end
  std::string details = {};  // the indented lines after it, such as its code with macros expanded
  bool is_in_users_code = false;  // rather than in a header that the place leads to
};

Diagnostic first_error(const std::string& diagnostics, const Spec& spec, const Toolchain& tools);
std::vector<Diagnostic> all_errors(const std::string& diagnostics, const Spec& spec,
                                   const Toolchain& tools);

// With each compiler's quotes as ", and without the lean headers' own namespace.
std::string with_plain_quotes(std::string text);
// What stands between those.
Strings quoted_in(const std::string& message);

// The symbols that a link lacked, and the bare name in one.
Strings missing_symbols(std::string_view diagnostics);
std::string function_name_in(std::string_view symbol);

// The user's line and the name behind the first error.
std::string explain_failure(const std::string& diagnostics, const Spec& spec,
                            const Toolchain& tools);

}  // namespace torchwick
