// A copy of the environment, so that one build sees one set of variables whatever other threads do.
#pragma once

#include <map>
#include <string>

namespace torchwick {

struct Environment {
  static Environment current();

  // Empty if the variable is not set.
  std::string get(const std::string& name) const {
    const auto found = variables.find(name);
    return found != variables.end() ? found->second : "";
  }
  Environment with(const std::string& name, const std::string& value) const {
    Environment changed = *this;
    changed.variables[name] = value;
    return changed;
  }

  std::map<std::string, std::string> variables;
};

}  // namespace torchwick
