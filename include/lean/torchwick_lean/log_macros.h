// LOG, CHECK and their kin. Much source has macros of these names, and the later definition wins,
// so this comes only with those of torch's headers that bring c10/util/Logging.h.
#pragma once

#include <torchwick_lean/logging.h>

#ifndef CAFFE2_LOG_THRESHOLD
#define CAFFE2_LOG_THRESHOLD INT32_MIN
#endif

// A bare `if`, as torch's is, which matters to an `else` that follows.
#define TORCHWICK_LOG_IF(severity, condition)            \
  if ((severity) >= CAFFE2_LOG_THRESHOLD && (condition)) \
  ::torchwick::lean::LogMessage(severity, TORCHWICK_HERE).stream()

#undef LOG
#undef LOG_IF
#undef VLOG
#undef VLOG_IF
#undef VLOG_IS_ON
#undef DLOG
#undef CHECK
#undef DCHECK
#define LOG(level) TORCHWICK_LOG_IF(::c10::GLOG_##level, true)
#define LOG_IF(level, condition) TORCHWICK_LOG_IF(::c10::GLOG_##level, condition)
#define VLOG(level) TORCHWICK_LOG_IF(-level, true)
#define VLOG_IF(level, condition) TORCHWICK_LOG_IF(-level, condition)
#define VLOG_IS_ON(level) (CAFFE2_LOG_THRESHOLD <= -(level))
#define CHECK(condition) \
  TORCHWICK_LOG_UNLESS(condition, ::c10::GLOG_FATAL, true) << "Check failed: " #condition " "
#ifdef NDEBUG
#define DLOG(level) TORCHWICK_LOG_UNLESS(true, ::c10::GLOG_##level, true)
#define DCHECK(condition) \
  while (false)           \
  CHECK(condition)
#else
#define DLOG(level) LOG(level)
#define DCHECK(condition) \
  TORCHWICK_LOG_UNLESS(condition, ::c10::GLOG_FATAL, true) << "Check failed: " #condition " "
#endif

#define C10_LOG_EVERY_MS(level, milliseconds) LOG(level)
#define C10_LOG_EVERY_N(level, count) LOG(level)
#define C10_LOG_FIRST_N(level, count) LOG(level)

#if defined(TORCHWICK_USES_STREAMS) && defined(TORCHWICK_USES_VECTOR)
// torch puts this in std too, which is the only place where every caller finds it.
namespace std {
template <class... Parts>
ostream& operator<<(ostream& stream, const vector<Parts...>& items) {
  ::torchwick::lean::print_sequence(stream, items);
  return stream;
}
}  // namespace std
#endif
