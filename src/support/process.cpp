#include "support/process.h"

#include <system_error>

#include "support/paths.h"

namespace torchwick {

std::string Outcome::report() const {
  if (start_error != 0) {
    return "it could not be started: " + std::generic_category().message(start_error);
  }
  const std::string ending = signal != 0 ? "it was ended by signal " + std::to_string(signal)
                                         : "it exited with status " + std::to_string(code);
  const std::string printed(trim(out + err));
  return printed.empty() ? ending : printed + (signal != 0 ? "\n" + ending : "");
}

Outcome run(const Command& command, Observer& observer) {
  Process process(command);
  for (;;) {
    if (std::optional<Outcome> outcome = process.poll()) {
      return *std::move(outcome);
    }
    observer.waiting("running " + base_name(command.words[0]));
    Process::wait_for_any(std::array{&process});
  }
}

}  // namespace torchwick
