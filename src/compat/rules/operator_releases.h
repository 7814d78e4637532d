// Which of torch's releases have an ATen operator, from include/lean/operators.tsv.
//
// The runtime gives an added argument its default and passes over an added result. So a call stays
// right in later releases for as long as its operator is there.
#pragma once

#include <map>
#include <optional>

#include "support/version.h"

namespace torchwick {

// Of series, such as 2.10. An end that is not set is open.
struct ReleaseRange {
  bool has(const Version& release) const {
    return release.series() >= oldest && (!newest || release.series() <= newest);
  }
  void narrow(const ReleaseRange& other);
  // Such as "torch>=2.10,<2.14"; nothing if both ends are open.
  std::string requirement() const;

  Version oldest;
  Version newest;
};

// The table is read at the first question. Not for use by two threads at once.
class OperatorReleases {
 public:
  explicit OperatorReleases(const std::string& lean_folder)
      : path_(lean_folder + "/operators.tsv") {}

  // `name` is as in the schema, such as add.Tensor. The range is open for one that every release
  // has, and for one that the table does not know.
  ReleaseRange having(const std::string& name) const;
  // Those in which a call is right that was compiled with the arguments that it has in `release`.
  ReleaseRange serving(const std::string& name, const Version& release) const;

 private:
  // One for each signature that the operator has had.
  const std::vector<ReleaseRange>& forms_of(const std::string& name) const;

  std::string path_;
  mutable std::optional<std::map<std::string, std::vector<ReleaseRange>>> forms_;
};

}  // namespace torchwick
