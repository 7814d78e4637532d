// Runs commands side by side, within what the machine can bear.
#pragma once

#include <functional>

#include "engine/exec/resource_pool.h"
#include "support/machine.h"
#include "support/process.h"

namespace torchwick {

struct Job {
  // May give more jobs.
  using Callback = std::function<std::vector<Job>(const Outcome&)>;

  std::string label;
  Command command;
  uint64_t expected_memory = 0;  // of one thread; a guess until a job has been measured
  int64_t threads = 1;
  Callback on_success;
  // The positions, in this job's own list, of jobs that must finish first.
  std::vector<size_t> after = {};
  bool has_launcher = false;  // the first word is a compiler cache, which the job can do without
  Callback on_failure = nullptr;  // if set, this takes the place of a JobFailure
};

// What one build may use, over all of its runs of jobs.
struct Allowance {
  ResourcePool* share = nullptr;  // null for a build that has the machine to itself
  double seconds = 0;             // during which its commands run; zero for no limit
  double seconds_used = 0;
};

// The least of MAX_JOBS, TORCHWICK_MAX_MEMORY and what the machine has.
Limits find_limits(const Environment& environment, const Resources& resources);

// A command failed because of what it was given.
struct JobFailure {
  std::string label;
  std::string report;
};

// A job that is killed or cannot fork is tried again with fewer beside it, and if it fails so even
// alone, that is an Error. The first JobFailure stops all other jobs.
void run_jobs(const std::vector<Job>& jobs, Limits limits, Observer& observer,
              Allowance& allowance);

}  // namespace torchwick
