// Running programs, without a shell.
//
// Children stay in this process group, so that whatever stops the group (a terminal, a job
// scheduler) stops them too. A Process that is destroyed while running kills its whole tree.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <span>

#include "support/descriptor.h"
#include "support/environment.h"
#include "support/observer.h"
#include "support/text.h"

namespace torchwick {

struct Command {
  Strings words;  // the first is a path
  Environment environment;
  std::string folder;  // empty for the current one
};

struct Outcome {
  int code = 0;
  int signal = 0;
  int start_error = 0;  // errno, if the program never ran
  // On Windows these are converted to UTF-8 if they are not that already.
  std::string out;
  std::string err;
  uint64_t peak_memory = 0;  // bytes of the largest single process; zero if unknown

  bool succeeded() const { return code == 0 && signal == 0 && start_error == 0; }
  // Everything printed, or how it ended if it printed nothing.
  std::string report() const;
};

class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Collects output, and gives the outcome once the program has ended. Never blocks.
  std::optional<Outcome> poll();
  // The resident memory of the program and its descendants now.
  uint64_t memory() const;

  // Returns when one of them may have news, or after `patience`.
  static void wait_for_any(std::span<Process* const> processes,
                           std::chrono::milliseconds patience = std::chrono::milliseconds(50));

 private:
  void collect();

  int id_ = -1;
  // On Windows, the process, and the job that holds it with its descendants.
  std::shared_ptr<void> handle_;
  std::shared_ptr<void> job_;
  std::array<Descriptor, 2> pipes_;
  Outcome outcome_;
};

Outcome run(const Command& command, Observer& observer);

// Such as "process 4312 on node7".
std::string describe_this_process();

}  // namespace torchwick
