#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <system_error>

#include "support/files.h"
#include "support/paths.h"
#include "support/process.h"

namespace torchwick {
namespace {

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

// The child shares its parent's memory until this succeeds, so it only makes system calls.
void become(const char* folder, char* const* words, char* const* variables,
            const std::array<Descriptor, 2>& outputs) {
  for (int number = 1; number < NSIG; ++number) {
    // Python ignores SIGPIPE and SIGXFSZ, and a child would inherit that.
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
        (action.sa_handler != SIG_IGN || number == SIGPIPE || number == SIGXFSZ ||
         number == SIGCHLD)) {
      action = {};
      sigaction(number, &action, nullptr);
    }
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // If the parent has closed a standard stream, any of these may have that one's number.
  std::array streams = {open("/dev/null", O_RDONLY | O_CLOEXEC), outputs[0].get(),
                        outputs[1].get()};
  for (int& stream : streams) {
    stream = stream >= 0 && stream < 3 ? fcntl(stream, F_DUPFD_CLOEXEC, 3) : stream;
    if (stream < 0) {
      return;
    }
  }
  if (dup2(streams[0], STDIN_FILENO) >= 0 && dup2(streams[1], STDOUT_FILENO) >= 0 &&
      dup2(streams[2], STDERR_FILENO) >= 0 && (*folder == '\0' || chdir(folder) == 0)) {
    execve(words[0], words, variables);
  }
}

// Gives errno, or zero. Before glibc 2.29, posix_spawn cannot start a process in another folder.
int spawn(const Command& command, const std::array<Descriptor, 2>& outputs, pid_t& id) {
  Strings words = command.words;
  Strings variables;
  for (const auto& [name, value] : command.environment.variables) {
    variables.push_back(std::string(name).append("=").append(value));
  }
  const std::vector<char*> word_list = pointers_to(words);
  const std::vector<char*> variable_list = pointers_to(variables);
  // None of the parent's handlers may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  volatile int error = 0;
  // NOLINTBEGIN(*.vfork,*.Vfork,*-unsafe-functions): a fork would copy torch's page tables
  const pid_t child = vfork();
  if (child == 0) {
    become(command.folder.c_str(), word_list.data(), variable_list.data(), outputs);
    error = errno;
    _exit(127);
  }
  // NOLINTEND(*.vfork,*.Vfork,*-unsafe-functions)
  if (child < 0) {
    error = errno;
  } else if (error != 0) {
    waitpid(child, nullptr, 0);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  id = child;
  return error;
}

// The process and its descendants, parents first, each with its resident bytes.
std::vector<std::pair<pid_t, uint64_t>> process_tree(pid_t root) {
  std::multimap<int64_t, std::pair<pid_t, uint64_t>> children;
  std::vector<std::pair<pid_t, uint64_t>> tree = {{root, 0}};
  for (const std::string& name : list_folder("/proc")) {
    const std::string line =
        is_digit(name[0]) ? try_read_file("/proc/" + name + "/stat").value_or("") : "";
    // After the command's name come the state, the parent and, 22nd, the resident pages.
    const Strings columns = split(std::string_view(line).substr(line.rfind(')') + 1), " ");
    if (columns.size() >= 22) {
      const auto id = static_cast<pid_t>(leading_number(name).value_or(0));
      const auto bytes =
          static_cast<uint64_t>(leading_number(columns[21]).value_or(0) * sysconf(_SC_PAGESIZE));
      children.emplace(leading_number(columns[1]).value_or(0), std::pair(id, bytes));
      tree[0].second += id == root ? bytes : 0;
    }
  }
  for (size_t i = 0; i < tree.size(); ++i) {
    while (const auto child = children.extract(tree[i].first)) {
      tree.push_back(child.mapped());
    }
  }
  return tree;
}

// Stopping comes first, so that no process forks or loses its parent between the look and the kill.
void kill_tree(pid_t root) {
  std::vector<std::pair<pid_t, uint64_t>> tree;
  kill(root, SIGSTOP);
  for (size_t known = 0; (tree = process_tree(root)).size() > known; known = tree.size()) {
    for (const auto& [id, bytes] : tree) {
      kill(id, SIGSTOP);
    }
  }
  for (const auto& [id, bytes] : tree) {
    kill(id, SIGKILL);
  }
}

}  // namespace

Process::Process(const Command& command) {
  std::array<Descriptor, 2> outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
      outcome_.start_error = errno;
      return;
    }
    pipes_[i] = Descriptor(ends[0]);
    outputs[i] = Descriptor(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }
  pid_t id = -1;
  outcome_.start_error = spawn(command, outputs, id);
  id_ = outcome_.start_error == 0 ? id : -1;
}

Process::~Process() {
  if (id_ > 0) {
    kill_tree(id_);
    TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
  }
}

void Process::collect() {
  for (size_t i = 0; i < pipes_.size(); ++i) {
    char block[1 << 14];
    ssize_t count = -1;
    while (pipes_[i] && (count = read(pipes_[i].get(), block, sizeof(block))) > 0) {
      (i == 0 ? outcome_.out : outcome_.err).append(block, static_cast<size_t>(count));
    }
    if (count == 0) {
      pipes_[i] = Descriptor();
    }
  }
}

// The end of the output is not awaited: a server that the program started may keep the pipes open.
std::optional<Outcome> Process::poll() {
  if (id_ > 0) {
    int status = 0;
    rusage usage = {};
    const pid_t ended = wait4(id_, &status, WNOHANG, &usage);
    collect();
    if (ended == 0) {
      return std::nullopt;
    }
    // If SIGCHLD is ignored the status is lost, and only the missing output shows a failure.
    id_ = -1;
    outcome_.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    outcome_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    // A child starts with its parent's peak, so only a higher figure is its own.
    rusage own = {};
    getrusage(RUSAGE_SELF, &own);
    outcome_.peak_memory =
        usage.ru_maxrss > own.ru_maxrss ? static_cast<uint64_t>(usage.ru_maxrss) * 1024 : 0;
  }
  return outcome_;
}

uint64_t Process::memory() const {
  uint64_t total = 0;
  for (const auto& [id, bytes] : process_tree(id_)) {
    total += bytes;
  }
  return total;
}

void Process::wait_for_any(std::span<Process* const> processes,
                           std::chrono::milliseconds patience) {
  std::vector<pollfd> watched;
  timespec timeout = {0, std::chrono::nanoseconds(patience).count()};
  for (const Process* process : processes) {
    for (const Descriptor& pipe : process->pipes_) {
      watched.push_back({pipe.get(), POLLIN, 0});
    }
    if (!process->pipes_[0] && !process->pipes_[1]) {
      timeout.tv_nsec = 200'000;  // it is about to end
    }
  }
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

std::string describe_this_process() {
  char host[256] = {};
  gethostname(host, sizeof(host) - 1);
  return "process " + std::to_string(getpid()) + " on " + host;
}

}  // namespace torchwick
