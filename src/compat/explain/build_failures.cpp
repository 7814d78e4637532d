#include "compat/explain/build_failures.h"

#include <functional>

#include "support/data_tables.h"

namespace torchwick {
namespace {

constexpr size_t kLongestQuote = 400;

struct Sighting {
  size_t offset = 0;
  std::string_view line;
  Strings values;  // for {1} and {2}
};
using SightingCheck = std::function<bool(Sighting&)>;

Strings items_in(const std::string& cell) { return split(replace_all(cell, " | ", "\n"), "\n"); }

Strings signs_in(const std::string& cell) {
  Strings signs;
  for (const std::string& sign : items_in(cell)) {
    if (sign.starts_with('<')) {
      const std::string header = sign.substr(1, sign.size() - 2);
      append(signs,
             {"error: " + header + ": No such file", "error: '" + header + "' file not found",
              "include file: '" + header + "'", "open source file \"" + header + "\""});
    } else {
      signs.push_back(sign.ends_with('$') ? sign.substr(0, sign.size() - 1) + "\n" : sign);
    }
  }
  return signs;
}

// What stands between the parts, if the line has them in this order.
std::optional<Strings> text_between(std::string_view line, const Strings& parts) {
  Strings between;
  size_t start = 0;
  for (const std::string& part : parts) {
    const size_t at = line.find(part, start);
    if (at == std::string_view::npos) {
      return std::nullopt;
    }
    if (start != 0) {
      between.push_back(printable(line.substr(start, std::min(at - start, kLongestQuote))));
    }
    start = at + part.size();
  }
  return between;
}

// A traceback shows the source that raises an error, and a warning stops nothing.
bool is_only_a_mention(std::string_view line) {
  return contains_any(line, {" raise ", "warning:", "Warning:", "WARNING", "warnings.warn"});
}

std::optional<Sighting> first_sighting(std::string_view log, const std::string& sign,
                                       const SightingCheck& accepts) {
  const Strings parts = split(sign, "*");
  const std::string& longest = *std::ranges::max_element(parts, {}, &std::string::size);
  const std::boyer_moore_horspool_searcher searcher(longest.begin(), longest.end());
  for (size_t end = 0; end < log.size();) {
    const size_t at = std::search(log.begin() + end, log.end(), searcher) - log.begin();
    if (at == log.size()) {
      break;
    }
    const size_t start = log.rfind('\n', at) + 1;
    end = std::min(log.find('\n', at), log.size() - 1) + 1;
    const std::string_view line = log.substr(start, end - start);
    if (const std::optional<Strings> values = text_between(line, parts)) {
      if (Sighting sighting = {start, line, *values};
          !is_only_a_mention(line) && accepts(sighting)) {
        return sighting;
      }
    }
  }
  return std::nullopt;
}

// Adds what to write today, if the name is one that torch has removed.
bool add_replacement(Sighting& sighting, const std::vector<Strings>& old_names) {
  const std::string name = sighting.values.at(0);
  const std::string listed = contains(sighting.line, " member ") ? "::" + name : name;
  const auto row = std::ranges::find_if(
      old_names, [&](const Strings& each) { return matches(each[0], listed); });
  if (row != old_names.end()) {
    sighting.values.push_back((*row)[1]);
  }
  return row != old_names.end();
}

Strings toolkits_for(const std::string& architecture) {
  const std::optional<int64_t> number = leading_number(line_after(architecture, "_"));
  for (const Strings& row : table_rows("gpu_architectures")) {
    if (number && leading_number(row[0]) == number) {
      const std::string& first = row[architecture.ends_with('a')   ? 3
                                     : architecture.ends_with('f') ? 4
                                                                   : 1];
      return first.empty()
                 ? Strings()
                 : Strings{"nvcc has " + architecture + " from CUDA " + first +
                           (row[2].empty() ? "" : ", and CUDA " + row[2] + " dropped it")};
    }
  }
  return {};
}

BuildFailure failure_from(const Strings& row, const Sighting& sighting) {
  Finding finding = {Level::kFault,
                     row[0],
                     row[3],
                     row[4],
                     {"the log says: " + printable(trim(sighting.line).substr(0, kLongestQuote))}};
  for (size_t i = 0; i < sighting.values.size(); ++i) {
    const std::string place = "{" + std::to_string(i + 1) + "}";
    finding.message = replace_all(finding.message, place, sighting.values[i]);
    finding.fix = replace_all(finding.fix, place, sighting.values[i]);
  }
  if (row[0] == "architecture" && !sighting.values.empty()) {
    append(finding.evidence, toolkits_for(sighting.values[0]));
  }
  return {finding, sighting.offset, row[0] != "unknown-error"};
}

}  // namespace

std::string plain_log(std::string_view text) {
  std::string log;
  log.reserve(text.size() + 1);
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\x1b[")) {
      i = std::min(text.find_first_not_of("0123456789;?", i + 2), text.size());
    } else if (starts_with_any(rest, {"\xE2\x80\x98", "\xE2\x80\x99"})) {
      log += '\'';
      i += 2;
    } else {
      log += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return log += '\n';
}

std::optional<BuildFailure> find_build_failure(std::string_view log,
                                               const std::string& lean_folder) {
  const std::vector<Strings> old_names = read_table(lean_folder + "/old_names.tsv");
  std::optional<BuildFailure> first;
  for (const Strings& row : table_rows("build_failures")) {
    const bool has_context =
        row[2].empty() || std::ranges::any_of(items_in(row[2]), [&](const std::string& item) {
          return contains(log, item);
        });
    if (!has_context || (first && row[0] == "unknown-error")) {
      continue;
    }
    const SightingCheck accepts = [&](Sighting& sighting) {
      return row[0] != "removed-name" || add_replacement(sighting, old_names);
    };
    for (const std::string& sign : signs_in(row[1])) {
      if (const std::optional<Sighting> sighting =
              first_sighting(log.substr(0, first ? first->offset : log.size()), sign, accepts)) {
        first = failure_from(row, *sighting);
      }
    }
  }
  return first;
}

}  // namespace torchwick
