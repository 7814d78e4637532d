#include "engine/exec/scheduler.h"
#include "scratch.h"

namespace torchwick {
namespace {

constexpr uint64_t kMegabyte = 1 << 20;
constexpr const char* kAllocate40M = "dd if=/dev/zero of=/dev/null bs=40M count=1 2> /dev/null";

// Runs shell jobs that each count how many run beside them.
class SchedulerTest : public testing::Test {
 protected:
  int64_t most_at_once(const std::string& code, Limits limits, uint64_t guess = 0,
                       int64_t threads = 1) {
    int64_t most = 0;
    const std::string counted =
        "mkdir $$; sleep 0.15; n=$(ls | wc -l); trap 'rmdir $$' EXIT; " + code + "; echo $n";
    const Job job = {"job",
                     {{"/bin/sh", "-c", counted}, Environment::current(), scratch.path()},
                     guess,
                     threads,
                     [&](const Outcome& outcome) {
                       most = std::max(most, leading_number(outcome.out).value_or(0));
                       ++finished;
                       return std::vector<Job>();
                     },
                     {}};
    run_jobs(std::vector<Job>(6, job), limits, observer, allowance);
    return most;
  }

  Scratch scratch;
  Observer observer;
  Allowance allowance;
  int finished = 0;
};

TEST_F(SchedulerTest, AJobWaitsForAllThatAnotherLedToAndAFailureStopsTheRest) {
  const auto shell = [&](const std::string& code) {
    return Job{"job",
               {{"/bin/sh", "-c", code}, Environment::current(), scratch.path()},
               0,
               1,
               [](const Outcome&) { return std::vector<Job>(); }};
  };
  Job attempt = on_own_thread(job_giving("job", [&] {
    return followed_by({shell("sleep 60"), shell("exit 1")}, shell("echo never >> log"));
  }));
  attempt.on_failure = [&](const Outcome&) {
    return std::vector{shell("sleep 0.1; echo again >> log")};
  };
  allowance.seconds = 30;
  run_jobs(followed_by({attempt}, shell("echo last >> log")), {4, 100}, observer, allowance);
  EXPECT_EQ(read_file(scratch.path() + "/log"), "again\nlast\n");
}

TEST_F(SchedulerTest, KeepsToTheJobCount) {
  EXPECT_THAT(most_at_once("true", {3, 100}), testing::AnyOf(2, 3));
}

TEST_F(SchedulerTest, CountsMemoryForEachThread) {
  EXPECT_EQ(most_at_once(kAllocate40M, {6, 100 * kMegabyte}, 30 * kMegabyte, 2), 1);
}

TEST_F(SchedulerTest, AdmitsByMeasuredMemory) {
  EXPECT_EQ(most_at_once(kAllocate40M, {6, 100 * kMegabyte}, 1000 * kMegabyte), 2);
}

TEST_F(SchedulerTest, RetriesKilledJobsWithFewer) {
  EXPECT_LE(most_at_once("[ $n -le 2 ] || { rmdir $$; kill -9 $$; }", {6, 100}), 2);
  EXPECT_EQ(finished, 6);
}

TEST_F(SchedulerTest, ASourceThatMentionsMemoryIsNotAShortage) {
  EXPECT_THROW(
      most_at_once("printf 'k.cpp:1:2: error: out of memory\\n 1 | Killed signal\\n' >&2; exit 1",
                   {1, 100}),
      JobFailure);
}

TEST_F(SchedulerTest, RunsFollowingJobsInTheirOrder) {
  const auto step = [&](const std::string& code, const std::vector<Job>& next,
                        std::vector<size_t> after) {
    return Job{"job",
               {{"/bin/sh", "-c", code}, Environment::current(), scratch.path()},
               0,
               1,
               [next](const Outcome&) { return next; },
               std::move(after)};
  };
  const std::vector<Job> next = {step("echo c >> log", {}, {1}),
                                 step("sleep 0.1; echo b >> log", {}, {})};
  run_jobs({step("echo a >> log", next, {})}, {4, 100 * kMegabyte}, observer, allowance);
  EXPECT_EQ(read_file(scratch.path() + "/log"), "a\nb\nc\n");
}

TEST(Limits, ComeFromCgroupsOfEitherVersion) {
  const Scratch root;
  root.write("proc/meminfo", "MemAvailable: 1000000 kB\n");
  root.write("proc/self/cgroup", "0::/user/job\n");
  root.write("sys/fs/cgroup/user/pids.max", "100\n");
  root.write("sys/fs/cgroup/user/pids.current", "88\n");
  root.write("sys/fs/cgroup/user/job/pids.max", "max\n");
  root.write("sys/fs/cgroup/user/job/cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/user/job/memory.max", "5000\n");
  root.write("sys/fs/cgroup/user/job/memory.current", "3000\n");
  root.write("sys/fs/cgroup/user/job/memory.stat", "anon 1\ninactive_file 1000\n");
  Resources found = available_resources(root.path());
  EXPECT_EQ(std::tuple(found.cores, found.memory, found.processes), std::tuple(1, 3000, 12));

  root.write("proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "700\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100\n");
  found = available_resources(root.path());
  EXPECT_EQ(std::pair(found.cores, found.memory), std::pair(int64_t{1}, int64_t{700}));
}

TEST(Limits, AreTheLeastOfAll) {
  const auto jobs = [](const char* setting, Resources resources) {
    return find_limits(Environment().with("MAX_JOBS", setting), resources).jobs;
  };
  EXPECT_EQ(jobs("", {96, 1, 12}), 2);
  EXPECT_EQ(jobs("", {96, 1, 0}), 1);
  EXPECT_EQ(jobs(" 4", {96, 1, 1000}), 4);
  EXPECT_EQ(jobs("64", {8, 1, 1000}), 8);
  EXPECT_EQ(jobs("0", {8, 1, 1000}), 8);
  EXPECT_THAT([&] { jobs("many", {}); }, fails_with("MAX_JOBS is \"many\""));
}

}  // namespace
}  // namespace torchwick
