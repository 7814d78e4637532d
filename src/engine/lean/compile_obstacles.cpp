#include "engine/lean/compile_obstacles.h"

#include <set>

#include "engine/lean/old_thrust.h"

namespace torchwick {
namespace {

// The name that the message says is not declared; nothing if it says something else.
std::string undeclared_name(const std::string& message) {
  const Strings quoted = quoted_in(message.substr(0, message.find("; did you mean")));
  if (quoted.empty()) {
    return "";
  }
  if (contains_any(message, {"has no member", "invalid use of incomplete type"})) {
    return quoted.back();
  }
  return contains_any(message, {"was not declared", "is undefined", "undeclared identifier",
                                "unknown type name", "does not name a", "has not been declared",
                                "is not a member of", "no member named", "no type named",
                                "no template named", "is not a namespace-name"})
             ? quoted[0]
             : "";
}

// What a parser says when it has lost its way, or has had to guess a type.
bool may_follow_from_another(const std::string& message) {
  return starts_with_any(message, {"expected ", "template argument ", "parse error",
                                   "variable or field", "type name is not allowed",
                                   "name followed by", "not a class or struct name"}) ||
         contains_any(message, {"<error", "<expression error>", "{aka \"int\"}", "\"const int\"",
                                "non-class type \"int\"", "declared void"});
}

}  // namespace

std::string header_not_found(const Diagnostic& error) {
  const std::string message = with_plain_quotes(error.message);
  if (const size_t end = message.find(": No such file or directory"); end != std::string::npos) {
    return message.substr(0, end);
  }
  return contains(message, "\" file not found") ? quoted_in(message)[0] : "";
}

Obstacles obstacles_among(const std::vector<Diagnostic>& errors, const TorchNames& index,
                          bool lacks_headers) {
  Obstacles found;
  std::set<std::string> places;
  bool lacks_something = lacks_headers;
  for (const Diagnostic& error : errors) {
    const std::string message = with_plain_quotes(error.message);
    const std::string written = undeclared_name(message);
    const std::string name = function_name_in(written);
    const bool is_member = contains_any(message, {"member", "no type named"});
    // Otherwise it is a variable whose declaration failed, and its name is torch's by chance.
    const bool may_be_torchs =
        name != lower_case(name) || contains_any(error.code, {name + "(", name + "<", name + "::"});
    if (!name.empty() && !lacks_name_of_thrusts(error) &&
        index.has(name, is_member       ? "dgtsmk"
                        : may_be_torchs ? "dgt"
                                        : "d")) {
      add_once(found, missing_name(error.place, name));
      places.insert(error.place);
      lacks_something = true;
    } else if (!(lacks_something && (!name.empty() || may_follow_from_another(message))) &&
               places.insert(error.place).second) {
      found.push_back({error.place, message.substr(0, 300), Obstacle::Kind::kError});
    }
  }
  return found;
}

}  // namespace torchwick
