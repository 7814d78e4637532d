// What the parts of torch::nn::functional share.
#pragma once

#include <torchwick_lean/aten_table.h>
#include <torchwick_lean/enum_tags.h>
#include <torchwick_lean/tensor_operators.h>

#include <vector>

namespace torch {
inline namespace torchwick_v1 {

// `Count` values, or one that stands for all.
template <size_t Count, class T = int64_t>
class ExpandingArray {
 public:
  ExpandingArray(int64_t each) {
    for (T& value : values_) {
      value = each;
    }
  }
  ExpandingArray(std::initializer_list<T> values) { assign(values); }
  ExpandingArray(IntArrayRef values) { assign(values); }
  ExpandingArray(const std::vector<int64_t>& values) { assign(values); }

  operator ArrayRef<T>() const { return values_; }
  size_t size() const { return Count; }
  tw_value torchwick_argument() const { return torchwick::lean::argument(IntArrayRef(values_)); }

 private:
  template <class Values>
  void assign(const Values& values) {
    TORCH_CHECK(values.size() == Count, "Expected ", Count, " values, but instead got ",
                values.size());
    for (size_t i = 0; i < Count; ++i) {
      values_[i] = values.begin()[i];
    }
  }

  T values_[Count];
};

}  // namespace torchwick_v1
}  // namespace torch

namespace torchwick::lean {

// A call's arguments, each made into a value.
template <class... Arguments>
Results call_with(tw_operator& op, const Arguments&... arguments) {
  return call(op, {argument(arguments)...});
}

}  // namespace torchwick::lean

// An expression that calls an operator with C++ values. See TORCHWICK_CALL_WITH for the mark.
#define TORCHWICK_RESULTS(name, returns, ...)                                   \
  ::torchwick::lean::call_with(                                                 \
      []() -> tw_operator& {                                                    \
        static struct TorchwickCall {                                           \
          tw_operator op;                                                       \
          char torchwick_mark[sizeof("torchwick calls " name)];                 \
        } torchwick_call = {{name, returns, nullptr}, "torchwick calls " name}; \
        return torchwick_call.op;                                               \
      }(),                                                                      \
      __VA_ARGS__)
#define TORCHWICK_TENSOR(name, ...) TORCHWICK_RESULTS(name, "T", __VA_ARGS__).tensor()
// For an operator that may work in place on `input`. The rest are its other arguments, each after a
// comma.
#define TORCHWICK_MAYBE_IN_PLACE(name, ...)                                                       \
  (options.inplace_                                                                               \
       ? (TORCHWICK_RESULTS(name "_", "R", ::torchwick::lean::mutated(input) __VA_ARGS__), input) \
       : TORCHWICK_TENSOR(name, input __VA_ARGS__))
