#include "engine/exec/nvcc_steps.h"

#include "support/paths.h"
#include "support/shell_words.h"
#include "toolchain/flags.h"

namespace torchwick {
namespace {

// Zero for a step that is not known.
uint64_t expected_memory(const Strings& words) {
  const std::string program = base_name(words[0]);
  if (is_one_of(program, {"cicc", "ptxas"})) {
    return (program == "cicc" ? 400 : 300) * kMegabyte;
  }
  if (program == "cudafe++" || (has_item(words, "-x") && has_item(words, "-c"))) {
    return 250 * kMegabyte;
  }
  return program == "fatbinary" || (has_item(words, "-x") && has_item(words, "-E")) ? 60 * kMegabyte
                                                                                    : 0;
}

std::string last_value(const Strings& words, Choices names) {
  const Strings values = option_values(words, names);
  return values.empty() ? "" : values.back();
}

// A step waits for those whose output it names.
void connect(std::vector<Job>& jobs) {
  for (size_t earlier = 0; earlier + 1 < jobs.size(); ++earlier) {
    const std::string output = last_value(jobs[earlier].command.words, {"-o"});
    for (size_t later = earlier + 1; later < jobs.size(); ++later) {
      const auto names_output = [&](const std::string& word) {
        return !output.empty() && word.ends_with(output);
      };
      if (later + 1 == jobs.size() ||
          std::ranges::any_of(jobs[later].command.words, names_output)) {
        jobs[later].after.push_back(earlier);
      }
    }
  }
}

// Every step but a preprocessor reads another's output, and only the last is a compile.
bool has_usual_shape(const NvccSteps& steps) {
  return !steps.module_id_file.empty() && std::ranges::all_of(steps.jobs, [&](const Job& job) {
    return job.after.empty() == has_item(job.command.words, "-E") &&
           has_item(job.command.words, "-c") == (&job == &steps.jobs.back());
  });
}

}  // namespace

bool can_split_nvcc(const Strings& words) {
  return std::ranges::all_of(words, [](const std::string& word) {
    return is_plain_word(replace_all(replace_all(word, "[", ""), "]", "")) &&
           !starts_with_any(word, {"-keep", "--keep", "-save-temps", "--save-temps", "-optf",
                                   "--options-file", "-M", "-time", "--time"});
  });
}

std::optional<NvccSteps> read_nvcc_steps(std::string_view listing, const Command& nvcc) {
  NvccSteps steps;
  Environment environment = nvcc.environment;
  for (const std::string& entry : split(listing, "\n")) {
    const bool is_step = entry.starts_with("#$ ");
    if (!is_step && !contains(entry, "warning")) {
      return std::nullopt;
    }
    if (!is_step || entry.starts_with("#$ rm ")) {
      continue;
    }
    std::string line = entry.substr(3);
    if (const size_t equals = line.find_first_of("= ");
        equals != std::string::npos && line[equals] == '=') {
      environment.variables[line.substr(0, equals)] = line.substr(equals + 1);
      continue;
    }
    line = replace_all(line, "$CICC_PATH", environment.get("CICC_PATH"));
    if (line.find_first_of("$`'\\<>|;&*?()") != std::string::npos ||
        std::ranges::count(line, '"') % 2 != 0) {
      return std::nullopt;
    }
    Strings words = split_words(line, "nvcc");
    const std::string program = words.empty() ? "" : find_program(words[0], environment);
    if (program.empty() || expected_memory(words) == 0) {
      return std::nullopt;
    }
    words[0] = program;
    if (std::erase(words, "--gen_module_id_file") != 0) {
      steps.module_id_file = last_value(words, {"--module_id_file_name"});
    }
    if (has_item(words, "-E")) {
      append(words, {"-MD", "-MF", steps.depfiles.emplace_back(last_value(words, {"-o"}) + ".d")});
    }
    steps.jobs.push_back({"", {words, environment, nvcc.folder}, expected_memory(words), 1, {}});
  }
  connect(steps.jobs);
  return has_usual_shape(steps) ? std::optional(std::move(steps)) : std::nullopt;
}

}  // namespace torchwick
