#include "compat/rules/operator_releases.h"

#include "support/files.h"
#include "toolchain/supported.h"

namespace torchwick {
namespace {

// engine/lean/operator_table.h describes the columns.
std::map<std::string, std::vector<ReleaseRange>> read_forms(const std::string& path) {
  std::map<std::string, std::vector<ReleaseRange>> forms;
  const std::string table = read_file(path);
  for (std::string_view rest = table; !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    std::array<std::string_view, 6> columns;
    for (std::string_view& column : columns) {
      column = line.substr(0, line.find('\t'));
      line.remove_prefix(std::min(column.size() + 1, line.size()));
    }
    ReleaseRange range;
    if (const Strings minors = split(columns[3], "* "); !minors.empty()) {
      const Version newest = Version::parse("2." + minors.back());
      range = {Version::parse("2." + minors.front()),
               newest < newest_tested_torch() ? newest : Version()};
    }
    forms[std::string(columns[5])].push_back(range);
  }
  return forms;
}

}  // namespace

void ReleaseRange::narrow(const ReleaseRange& other) {
  oldest = std::max(oldest, other.oldest);
  newest = !newest || (other.newest && other.newest < newest) ? other.newest : newest;
}

std::string ReleaseRange::requirement() const {
  Strings bounds = oldest ? Strings{">=" + oldest.text()} : Strings();
  append(bounds, newest ? Strings{"<" + newest.next_series().text()} : Strings());
  return bounds.empty() ? "" : "torch" + join(bounds, ",");
}

const std::vector<ReleaseRange>& OperatorReleases::forms_of(const std::string& name) const {
  static const std::vector<ReleaseRange> unknown(1);
  if (!forms_) {
    forms_ = read_forms(path_);
  }
  const auto found = forms_->find(name);
  return found != forms_->end() ? found->second : unknown;
}

ReleaseRange OperatorReleases::having(const std::string& name) const {
  ReleaseRange all = forms_of(name).front();
  for (const ReleaseRange& form : forms_of(name)) {
    all = {std::min(all.oldest, form.oldest),
           all.newest && form.newest ? std::max(all.newest, form.newest) : Version()};
  }
  return all;
}

ReleaseRange OperatorReleases::serving(const std::string& name, const Version& release) const {
  ReleaseRange range = having(name);
  for (const ReleaseRange& form : forms_of(name)) {
    range.narrow({form.has(release) ? form.oldest : Version(), {}});
  }
  return range;
}

}  // namespace torchwick
