// A CUDA file that nvcc's first steps have preprocessed, and the later steps for other texts of it.
#pragma once

#include <deque>

#include "engine/exec/compilation.h"
#include "engine/exec/nvcc_steps.h"
#include "engine/kernels/kernel_keys.h"
#include "engine/kernels/ptx.h"

namespace torchwick {

// The text for one virtual architecture.
struct DeviceText {
  DeviceText(const NvccSteps& steps, NvccPass pass);

  NvccPass pass;
  Strings cicc_flags;
  Outline outline;
  Reach reach{outline};
  KernelKeys keys;
};

class PreprocessedFile {
 public:
  // The steps have their labels and callbacks.
  PreprocessedFile(Compilation& compilation, NvccSteps steps, std::string folder);

  // Which declarations the jobs below are given. With nothing, they get all.
  void shorten(std::optional<Reach::Headers> headers);

  Job front_end() const;
  // A job for each text. With `kept`, only those kernels have their bodies. The first run, which
  // has no `name`, also writes the code that launches and registers the kernels.
  std::vector<Job> cicc(const std::string& name, const std::vector<KernelMark>* kept) const;
  // Only the job that writes that code.
  Job cicc_for_host(const std::vector<KernelMark>* kept) const;
  std::vector<PtxFile> ptx_of(const std::string& name) const;
  PtxFile ptx_for_host() const;
  // The mangled names, in the order in which the first run's code lists them.
  Strings registered_kernels() const;

  // Compiles the host's side to assembly, with a header of the glue in place of its fatbin.
  Job host_compile(const char* header) const;
  // Adds to that assembly, and makes the object.
  Job assembler(const std::string& more) const;

  Job job_giving(std::function<std::vector<Job>()> next, std::vector<size_t> after = {}) const {
    return torchwick::job_giving(steps.jobs[0].label, std::move(next), std::move(after));
  }
  // For output that is not as expected.
  [[noreturn]] void give_up(const std::string& reason) const;

  Compilation& compilation;
  const NvccSteps steps;
  const std::string folder;
  std::deque<DeviceText> texts;

 private:
  Job cicc_job(size_t text, const std::string& name, const std::vector<KernelMark>* kept) const;

  std::unique_ptr<const Outline> host_;
  Reached host_reached_;
  std::vector<Reached> reached_;
};

}  // namespace torchwick
