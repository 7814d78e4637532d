#include "engine/exec/preprocessed_file.h"

#include <array>
#include <future>

#include "toolchain/flags.h"

namespace torchwick {
namespace {

// nvcc's code for the host includes crt/math_functions.hpp again, which calls these.
constexpr std::array kUsedByStub = {"__isinf", "__isnan", "__signbit", "copysign", "cos", "erfc",
                                    "exp",     "exp2",    "fabs",      "floor",    "log", "log1p",
                                    "log2",    "round",   "sin",       "sqrt"};

std::string stub_of(const Job& job) {
  return option_values(job.command.words, {"--stub_file_name"}).at(0);
}

// The one whose cicc writes the code that the host's side includes.
size_t host_pass(const NvccSteps& steps) {
  size_t pass = steps.passes.size() - 1;
  while (pass > 0 && base_name(stub_of(steps.jobs[steps.passes[pass].cicc])) !=
                         stub_of(steps.jobs[steps.front_end])) {
    --pass;
  }
  return pass;
}

Job without_waits(Job job) {
  job.after.clear();
  return job;
}

}  // namespace

DeviceText::DeviceText(const NvccSteps& steps, NvccPass pass)
    : pass(std::move(pass)),
      cicc_flags(own_flags(steps.jobs[this->pass.cicc].command)),
      outline(read_file(input_of(steps.jobs[this->pass.cicc].command))),
      keys(outline, reach,
           has_item(cicc_flags, "-generate-line-info") || has_item(cicc_flags, "-g")) {}

PreprocessedFile::PreprocessedFile(Compilation& compilation, NvccSteps listed, std::string folder)
    : compilation(compilation), steps(std::move(listed)), folder(std::move(folder)) {
  auto host = std::async(std::launch::async | std::launch::deferred, [&] {
    return std::make_unique<const Outline>(
        read_file(input_of(steps.jobs[steps.front_end].command)));
  });
  for (const NvccPass& pass : steps.passes) {
    texts.emplace_back(steps, pass);
  }
  host_ = host.get();
}

void PreprocessedFile::shorten(std::optional<Reach::Headers> headers) {
  reached_.clear();
  NameList for_host(kUsedByStub.begin(), kUsedByStub.end());
  for (const DeviceText& text : texts) {
    reached_.push_back(headers ? text.reach.of_file(*headers) : all_of(text.outline));
    append(for_host, device_variables(text.outline));
  }
  host_reached_ = headers ? Reach(*host_).of_file(*headers, for_host) : all_of(*host_);
}

Job PreprocessedFile::front_end() const {
  Job job = without_waits(steps.jobs[steps.front_end]);
  write_file(input_of(job.command) = folder + "/host.ii", shortened(*host_, host_reached_));
  return job;
}

Job PreprocessedFile::cicc_job(size_t text, const std::string& name,
                               const std::vector<KernelMark>* kept) const {
  const Outline& outline = texts[text].outline;
  Job job = without_waits(steps.jobs[texts[text].pass.cicc]);
  const std::string stem = join({folder, "/", name, texts[text].pass.architecture}, "");
  write_file(input_of(job.command) = stem + ".ii",
             kept != nullptr ? with_only_kernels(outline, reached_[text], *kept)
                             : shortened(outline, reached_[text]));
  if (!name.empty()) {
    job.command.words = with_outputs_at(job.command.words, stem);
  }
  // Without the other bodies, much is declared and never used.
  if (kept != nullptr) {
    job.command.words.emplace_back(kept->empty() ? "-w" : "--diag_suppress=177,550");
  }
  return job;
}

std::vector<Job> PreprocessedFile::cicc(const std::string& name,
                                        const std::vector<KernelMark>* kept) const {
  std::vector<Job> jobs;
  jobs.reserve(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    jobs.push_back(cicc_job(i, name, kept));
  }
  return jobs;
}

Job PreprocessedFile::cicc_for_host(const std::vector<KernelMark>* kept) const {
  return cicc_job(host_pass(steps), "", kept);
}

PtxFile PreprocessedFile::ptx_for_host() const {
  return PtxFile::parse(
      read_file(output_of(steps.jobs[steps.passes[host_pass(steps)].cicc].command)));
}

std::vector<PtxFile> PreprocessedFile::ptx_of(const std::string& name) const {
  std::vector<PtxFile> files;
  files.reserve(texts.size());
  for (const DeviceText& text : texts) {
    files.push_back(PtxFile::parse(
        read_file(name.empty() ? output_of(steps.jobs[text.pass.cicc].command)
                               : join({folder, "/", name, text.pass.architecture, ".ptx"}, ""))));
  }
  return files;
}

Strings PreprocessedFile::registered_kernels() const {
  const std::string stub = read_file(stub_of(steps.jobs[steps.passes[host_pass(steps)].cicc]));
  const std::vector<Token> all = tokenize(stub);
  const Tokens tokens(all);
  Strings names;
  // As in __cudaRegisterEntry(handle, (address), name, limit).
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "__cudaRegisterEntry") {
      const size_t name = tokens.closer(i + 4) + 2;
      if (tokens[i + 4] != "(" || !tokens.is_name(name) || tokens[name + 1] != ",") {
        give_up("cicc registers its kernels in a way that is not known");
      }
      names.emplace_back(tokens[name]);
    }
  }
  return names;
}

Job PreprocessedFile::host_compile(const char* header) const {
  write_file(steps.embedded_fatbin, "#pragma GCC system_header\n" +
                                        read_file(compilation.workspace.tools.python.own_headers +
                                                  "/torchwick/glue/" + header));
  Job job = without_waits(steps.jobs.back());
  *std::ranges::find(job.command.words, "-c") = "-S";
  output_of(job.command) = folder + "/host.s";
  job.on_success = steps.jobs[steps.front_end].on_success;
  return job;
}

Job PreprocessedFile::assembler(const std::string& more) const {
  append_to_file(folder + "/host.s", more);
  Job job = without_waits(steps.jobs.back());
  Strings& words = job.command.words;
  input_of(job.command) = folder + "/host.s";
  *(std::ranges::find(words, "-x") + 1) = "assembler";
  // The assembly has its own debugging information, and most flags mean nothing here.
  append(words, {"-g0", "-w"});
  job.expected_memory = 50 * kMegabyte;
  return job;
}

void PreprocessedFile::give_up(const std::string& reason) const {
  throw JobFailure{steps.jobs[0].label, reason};
}

}  // namespace torchwick
