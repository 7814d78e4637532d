// Writes the declarations of the ATen operators that a source names, from
// include/lean/operators.tsv.
//
// That table is sorted and has one overload a line, with these columns:
//   name
//   place       m a Tensor method; f a function in `at`; F a factory, which `torch` wraps as well
//   parameters  `type` or `type=default`, joined by `;`
//   result, schema name, result letters (see tw_operator) and the call
// An overload without the last four is declared as deleted. The call lists the schema's arguments:
//   aN  parameter N          mN  parameter N, which is written to      (N is s for *this)
//   oN  the dtype, layout, device and pin_memory of TensorOptions N
//   fN  memory format N, merged with the one in the options
#pragma once

#include "build/lean/scanner.h"

namespace torchwick {

struct OperatorCode {
  std::string methods;    // goes inside class Tensor
  std::string functions;  // goes after all else
  bool needs_tuple = false;
  bool needs_vector = false;
};

class OperatorTable {
 public:
  explicit OperatorTable(const std::string& path);

  OperatorCode generate(const Names& names) const;

 private:
  Strings lines_;
};

}  // namespace torchwick
