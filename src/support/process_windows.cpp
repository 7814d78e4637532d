#include <io.h>

#include "support/paths.h"
#include "support/process.h"
#include "support/shell_words.h"
#include "support/windows.h"

namespace torchwick {
namespace {

// Compilers write in the console's code page, or in the system's where there is no console.
std::string as_utf8(const std::string& output) {
  const bool is_utf8 = !widen(output, CP_UTF8, MB_ERR_INVALID_CHARS).empty();
  const UINT console = GetConsoleOutputCP();
  const UINT code_page = console == 0 || console == CP_UTF8 ? CP_OEMCP : console;
  return replace_all(is_utf8 ? output : narrow(widen(output, code_page)), "\r\n", "\n");
}

// Only the three handles are passed on, so that a child of another thread does not hold our pipes.
bool start_suspended(const Command& command, std::array<HANDLE, 3> handles,
                     PROCESS_INFORMATION& started) {
  std::wstring variables;
  for (const auto& [name, value] : command.environment.variables) {
    variables += widen(name + "=" + value) + L'\0';
  }
  variables += L'\0';
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> space(size);
  STARTUPINFOEXW startup = {};
  startup.StartupInfo.cb = sizeof(startup);
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = handles[0];
  startup.StartupInfo.hStdOutput = handles[1];
  startup.StartupInfo.hStdError = handles[2];
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(space.data());
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
  const std::unique_ptr<std::remove_pointer_t<LPPROC_THREAD_ATTRIBUTE_LIST>,
                        decltype(&DeleteProcThreadAttributeList)>
      list(startup.lpAttributeList, DeleteProcThreadAttributeList);
  UpdateProcThreadAttribute(list.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                            static_cast<void*>(handles.data()), sizeof(handles), nullptr, nullptr);
  std::wstring line = widen(quote_for_windows(command.words));
  const std::wstring folder = widen(command.folder);
  return CreateProcessW(
             widen(command.words[0]).c_str(), line.data(), nullptr, nullptr, TRUE,
             CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
             variables.data(), folder.empty() ? nullptr : folder.c_str(), &startup.StartupInfo,
             &started) != 0;
}

JOBOBJECT_EXTENDED_LIMIT_INFORMATION job_facts(HANDLE job) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION facts = {};
  QueryInformationJobObject(job, JobObjectExtendedLimitInformation, &facts, sizeof(facts), nullptr);
  return facts;
}

}  // namespace

Process::Process(const Command& command) {
  // Windows would hand a batch file to cmd.exe, which reads its arguments as commands.
  if (const std::string name = lower_case(command.words[0]);
      name.ends_with(".bat") || name.ends_with(".cmd")) {
    outcome_.start_error = ENOEXEC;
    return;
  }
  SECURITY_ATTRIBUTES inherited = {sizeof(inherited), nullptr, TRUE};
  const std::shared_ptr<void> input =
      owned(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, &inherited,
                        OPEN_EXISTING, 0, nullptr));
  std::array<std::shared_ptr<void>, 2> outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::array<HANDLE, 2> ends = {};
    if (CreatePipe(&ends[0], &ends[1], &inherited, 1 << 16) == 0) {
      outcome_.start_error = last_errno();
      return;
    }
    SetHandleInformation(ends[0], HANDLE_FLAG_INHERIT, 0);
    pipes_[i] = Descriptor(_open_osfhandle(reinterpret_cast<intptr_t>(ends[0]), 0));
    outputs[i] = owned(ends[1]);
  }
  PROCESS_INFORMATION started = {};
  if (!start_suspended(command, {input.get(), outputs[0].get(), outputs[1].get()}, started)) {
    outcome_.start_error = last_errno();
    return;
  }
  // Wine gives no handle for a program of Linux's.
  if (started.hProcess == nullptr) {
    outcome_.start_error = ENOEXEC;
    return;
  }
  id_ = 1;
  handle_ = owned(started.hProcess);
  job_ = owned(CreateJobObjectW(nullptr, nullptr));
  AssignProcessToJobObject(job_.get(), handle_.get());
  ResumeThread(owned(started.hThread).get());
}

Process::~Process() {
  if (id_ > 0) {
    TerminateJobObject(job_.get(), 1);
    TerminateProcess(handle_.get(), 1);
    WaitForSingleObject(handle_.get(), INFINITE);
  }
}

void Process::collect() {
  for (size_t i = 0; i < pipes_.size(); ++i) {
    auto* pipe = reinterpret_cast<HANDLE>(_get_osfhandle(pipes_[i].get()));
    char block[1 << 14];
    DWORD count = 0;
    while (PeekNamedPipe(pipe, nullptr, 0, nullptr, &count, nullptr) != 0 && count > 0 &&
           ReadFile(pipe, block, std::min<DWORD>(count, sizeof(block)), &count, nullptr) != 0) {
      (i == 0 ? outcome_.out : outcome_.err).append(block, count);
    }
  }
}

// The end of the output is not awaited: a server that the program started may keep the pipes open.
std::optional<Outcome> Process::poll() {
  if (id_ > 0) {
    const bool has_ended = WaitForSingleObject(handle_.get(), 0) == WAIT_OBJECT_0;
    collect();
    if (!has_ended) {
      return std::nullopt;
    }
    DWORD code = 0;
    GetExitCodeProcess(handle_.get(), &code);
    id_ = -1;
    outcome_.code = static_cast<int>(code);
    outcome_.out = as_utf8(outcome_.out);
    outcome_.err = as_utf8(outcome_.err);
    outcome_.peak_memory = job_facts(job_.get()).PeakProcessMemoryUsed;
  }
  return outcome_;
}

// Windows keeps a job's peak, which is what the callers go on to work out.
uint64_t Process::memory() const { return job_facts(job_.get()).PeakJobMemoryUsed; }

// An unnamed pipe cannot be waited for, so the pause is short enough to keep it from filling.
void Process::wait_for_any(std::span<Process* const> processes,
                           std::chrono::milliseconds patience) {
  std::vector<HANDLE> handles;
  for (const Process* process : processes) {
    if (process->id_ <= 0) {
      return;
    }
    handles.push_back(process->handle_.get());
  }
  if (handles.empty()) {
    Sleep(static_cast<DWORD>(patience.count()));
    return;
  }
  WaitForMultipleObjects(std::min<DWORD>(at_most_a_dword(handles.size()), MAXIMUM_WAIT_OBJECTS),
                         handles.data(), FALSE,
                         static_cast<DWORD>(std::min<int64_t>(patience.count(), 10)));
}

std::string describe_this_process() {
  std::wstring host(MAX_COMPUTERNAME_LENGTH + 1, L'\0');
  DWORD size = MAX_COMPUTERNAME_LENGTH + 1;
  host.resize(GetComputerNameW(host.data(), &size) != 0 ? size : 0);
  return "process " + std::to_string(GetCurrentProcessId()) + " on " + narrow(host);
}

}  // namespace torchwick
