// c10's log, and the notices that torch gives about its own use.
#pragma once

#include <torchwick/abi.h>

#include <string_view>

namespace torchwick::runtime {

// A fatal message aborts the process if `aborts`, and otherwise throws.
void log_message(int32_t severity, bool aborts, const tw_location& where, std::string_view text);
// The least severity that is shown.
int& log_level();

void log_api_usage(std::string_view event);
// Throws or warns if deterministic algorithms were asked for.
void alert_not_deterministic(std::string_view caller);

}  // namespace torchwick::runtime
