#include "engine/exec/later_steps.h"

#include "engine/exec/holding_jobs.h"
#include "engine/exec/kernel_jobs.h"

namespace torchwick {
namespace {

bool is_preprocessor(const Job& job) { return job.after.empty(); }

// nvcc's own, once its preprocessors have run.
std::vector<Job> remaining_steps(const NvccSteps& steps) {
  std::vector<Job> jobs = steps.jobs;
  for (Job& job : jobs) {
    if (is_preprocessor(job)) {
      job = job_giving(job.label, [] { return std::vector<Job>(); });
    }
  }
  return jobs;
}

std::vector<Job> shortened_steps(const PreprocessedFile& file) {
  std::vector<Job> jobs = remaining_steps(file.steps);
  jobs[file.steps.front_end] = file.front_end();
  const std::vector<Job> runs = file.cicc("", nullptr);
  for (size_t i = 0; i < runs.size(); ++i) {
    jobs[file.texts[i].pass.cicc] = runs[i];
  }
  return jobs;
}

}  // namespace

std::vector<Job> jobs_for_steps(Compilation& compilation, const NvccSteps& steps,
                                const std::string& folder) {
  const Unit& unit = compilation.unit;
  const bool is_on_demand = unit.device_steps == DeviceSteps::kOnDemand && can_add_assembly(steps);
  if (!is_on_demand && unit.device_steps == DeviceSteps::kOnDemand) {
    compilation.say_compiled_ahead();
  }
  if (!is_on_demand && !compilation.plan.is_lean()) {
    return steps.jobs;
  }
  const auto read = [&compilation, steps, folder](std::optional<Reach::Headers> headers) {
    auto file = std::make_shared<PreprocessedFile>(compilation, steps, folder);
    file->shorten(headers);
    return file;
  };
  Job later = on_own_thread(job_giving(unit.source.name, [read, is_on_demand] {
    const auto file = read(is_on_demand ? Reach::Headers::kAll : Reach::Headers::kSystem);
    return is_on_demand ? holding_jobs(file)
           : can_part_kernels(file->steps)
               ? std::vector{file->job_giving([file] { return kernel_jobs(file); })}
               : shortened_steps(*file);
  }));
  later.on_failure = [&compilation, steps, read, is_on_demand](const Outcome& outcome) {
    compilation.workspace.probes.observer.detail(
        compilation.unit.source.name +
        " is compiled again from its whole text, after: " + outcome.report().substr(0, 1000));
    return is_on_demand ? holding_jobs(read(std::nullopt)) : remaining_steps(steps);
  };
  std::vector<Job> preprocessors;
  std::ranges::copy_if(steps.jobs, std::back_inserter(preprocessors), is_preprocessor);
  return followed_by(preprocessors, later);
}

}  // namespace torchwick
