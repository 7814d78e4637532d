// The one part of torch::nn that kernels' host code commonly uses: functional::pad.
#pragma once

#include <torchwick_lean/tensor_operators.h>

#include <vector>

namespace torchwick::lean {
// The numbers are those that the _pad_enum operator takes.
enum class PadMode : uint8_t { kReflect = 0, kReplicate = 1, kCircular = 2, kConstant = 3 };
}  // namespace torchwick::lean

namespace torch {
inline namespace torchwick_v1 {
constexpr auto kReflect = torchwick::lean::PadMode::kReflect;
constexpr auto kReplicate = torchwick::lean::PadMode::kReplicate;
constexpr auto kCircular = torchwick::lean::PadMode::kCircular;
constexpr auto kConstant = torchwick::lean::PadMode::kConstant;
}  // namespace torchwick_v1
}  // namespace torch

namespace torch::nn::functional {
inline namespace torchwick_v1 {

class PadFuncOptions {
 public:
  PadFuncOptions(std::vector<int64_t> widths) : widths_(std::move(widths)) {}
  PadFuncOptions& mode(torchwick::lean::PadMode mode) {
    mode_ = mode;
    return *this;
  }
  PadFuncOptions& value(double value) {
    value_ = value;
    return *this;
  }

  Tensor torchwick_apply(const Tensor& input) const {
    TORCHWICK_RETURN_TENSOR("_pad_enum", argument(input), argument(IntArrayRef(widths_)),
                            argument(static_cast<int64_t>(mode_)),
                            value_ != 0 ? argument(value_) : make_value(TW_NONE));
  }

 private:
  std::vector<int64_t> widths_;
  torchwick::lean::PadMode mode_ = kConstant;
  double value_ = 0;
};

inline Tensor pad(const Tensor& input, const PadFuncOptions& options) {
  return options.torchwick_apply(input);
}

}  // namespace torchwick_v1
}  // namespace torch::nn::functional
