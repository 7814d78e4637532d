#include <unistd.h>

#include <string_view>

#include "support/environment.h"

namespace torchwick {

Environment Environment::current() {
  Environment copy;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos) {
      copy.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return copy;
}

}  // namespace torchwick
