#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "scratch.h"
#include "support/process.h"

namespace torchwick {
namespace {

Outcome outcome_of(const Strings& words, const std::string& folder = "") {
  Observer observer;
  return run({words, Environment::current(), folder}, observer);
}

TEST(Process, RunsInItsFolderWithoutInput) {
  const Scratch scratch;
  const Outcome outcome = outcome_of({"/bin/sh", "-c", "pwd -P; cat; echo e >&2"}, scratch.path());
  EXPECT_EQ(outcome.out, real_path(scratch.path()) + "\n");
  EXPECT_EQ(outcome.err, "e\n");
}

TEST(Process, SaysWhyItCouldNotStartAndLeavesNoChild) {
  const Scratch scratch;
  EXPECT_EQ(outcome_of({scratch.path() + "/absent"}).start_error, ENOENT);
  EXPECT_EQ(outcome_of({"/bin/true"}, scratch.path() + "/absent").start_error, ENOENT);
  EXPECT_EQ(outcome_of({scratch.write("plain", "")}).start_error, EACCES);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(Process, DoesNotInheritAnIgnoredOrBlockedSigpipe) {
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  const auto handler = signal(SIGPIPE, SIG_IGN);
  pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
  EXPECT_EQ(outcome_of({"/bin/sh", "-c", "kill -PIPE $$"}).signal, SIGPIPE);
  pthread_sigmask(SIG_UNBLOCK, &pipe, nullptr);
  EXPECT_EQ(signal(SIGPIPE, handler), SIG_IGN);
}

TEST(Process, HasItsStreamsThoughItsParentHasNone) {
  std::array<int, 3> saved = {};
  for (int stream = 0; stream < 3; ++stream) {
    saved.at(static_cast<size_t>(stream)) = fcntl(stream, F_DUPFD_CLOEXEC, 3);
    close(stream);
  }
  const Outcome outcome = outcome_of({"/bin/sh", "-c", "cat && echo o; echo e >&2"});
  for (int stream = 0; stream < 3; ++stream) {
    dup2(saved.at(static_cast<size_t>(stream)), stream);
    close(saved.at(static_cast<size_t>(stream)));
  }
  EXPECT_EQ(outcome.out + outcome.err, "o\ne\n");
}

}  // namespace
}  // namespace torchwick
