#include "runtime/libtorch/logging.h"

#include <cstdio>
#include <cstdlib>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {
namespace {

enum Severity : int8_t { kInfo, kWarning, kError, kFatal };

// c10::MessageLogger, whose constructor took a file and a line in 2.10.
Export<void(void*, tw_location, int, bool)> start_message{
    "_ZN3c1013MessageLoggerC1ENS_14SourceLocationEib", Expected::kSometimes};
Export<void(void*, const char*, int, int, bool)> start_message_in_file{
    "_ZN3c1013MessageLoggerC1EPKciib", Expected::kSometimes};
Export<void*(void*)> message_stream{"_ZN3c1013MessageLogger6streamB5cxx11Ev"};
Export<void(void*)> finish_message{"_ZN3c1013MessageLoggerD1Ev"};

Variable<int> least_severity{"FLAGS_caffe2_log_level"};
Export<void(const TorchString&)> note_api_usage{
    "_ZN3c1011LogAPIUsageERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"};
Export<void(const TorchStringView&)> check_determinism{
    "_ZN2at7Context21alertNotDeterministicERKSt17basic_string_viewIcSt11char_traitsIcEE"};

// Python has no way to reach torch's log.
void log_without_torch(int32_t severity, bool aborts, const tw_location& where,
                       std::string_view text) {
  if (severity >= log_level()) {
    const std::string_view path = where.file;
    std::fprintf(stderr, "[%c %s:%u] %.*s\n", "IWEF"[severity],
                 where.file + (path.find_last_of("/\\") + 1), where.line,
                 static_cast<int>(text.size()), text.data());
  }
  if (severity == kFatal) {
    aborts ? std::abort() : throw_torch_error(std::string(text), where);
  }
}

}  // namespace

void log_message(int32_t severity, bool aborts, const tw_location& where, std::string_view text) {
  if ((!start_message && !start_message_in_file) || !message_stream || !finish_message) {
    return log_without_torch(severity, aborts, where, text);
  }
  alignas(16) std::byte logger[2048];  // five times what any release needs
  if (start_message) {
    start_message(logger, where, severity, aborts);
  } else {
    start_message_in_file(logger, where.file, static_cast<int>(where.line), severity, aborts);
  }
  write_to_stringstream(message_stream(logger), text);
  finish_message(logger);
}

int& log_level() {
  static int without_torch = kWarning;
  return least_severity ? *least_severity : without_torch;
}

void log_api_usage(std::string_view event) {
  if (note_api_usage) {
    return note_api_usage(std::string(event));
  }
  const PythonCall call("settings.log_api_usage", {text_value(event)});
}

void alert_not_deterministic(std::string_view caller) {
  if (check_determinism) {
    return check_determinism(caller);
  }
  const PythonCall call("settings.alert_not_deterministic", {text_value(caller)});
}

}  // namespace torchwick::runtime
