// torch::nn::functional::pad.
#pragma once

#include <torchwick_lean/enum_tags.h>
#include <torchwick_lean/tensor_operators.h>

#include <vector>

namespace torch::nn::functional {
inline namespace torchwick_v1 {

struct PadFuncOptions {
  // In the order of the numbers that the _pad_enum operator takes.
  using mode_t = torchwick::lean::OneOf<enumtype::kReflect, enumtype::kReplicate,
                                        enumtype::kCircular, enumtype::kConstant>;

  PadFuncOptions(std::vector<int64_t> widths) : pad_(std::move(widths)) {}
  TORCHWICK_OPTION(pad, std::vector<int64_t>);
  TORCHWICK_OPTION(mode, mode_t) = kConstant;
  TORCHWICK_OPTION(value, double) = 0;
};

inline Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  TORCHWICK_RETURN_TENSOR("_pad_enum", argument(input), argument(IntArrayRef(options.pad_)),
                          argument(options.mode_.position),
                          options.value_ != 0 ? argument(options.value_) : make_value(TW_NONE));
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
