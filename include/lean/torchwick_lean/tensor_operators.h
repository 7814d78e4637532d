// The parts of Tensor that have no operator schema of their own: C++ operators and shorthands.
// Each calls the operators that torch's version calls, so gradients and errors are the same.
#pragma once

#include <torchwick_lean/call.h>

// A function body that calls one operator. The results are in `results`.
//
// An audit looks for the mark in the binary's writable data. It shares an object with what the call
// passes, so compilers and linkers keep it exactly when they keep the call.
#define TORCHWICK_CALL_WITH(flags, name, returns, ...)                    \
  using namespace ::torchwick::lean;                                      \
  static struct TorchwickCall {                                           \
    tw_operator op;                                                       \
    char torchwick_mark[sizeof("torchwick calls " name)];                 \
  } torchwick_call = {{name, returns, nullptr}, "torchwick calls " name}; \
  [[maybe_unused]] const Results results = call(torchwick_call.op, {__VA_ARGS__}, flags)
#define TORCHWICK_CALL(...) TORCHWICK_CALL_WITH(0, __VA_ARGS__)
#define TORCHWICK_RETURN_TENSOR(name, ...) \
  TORCHWICK_CALL(name, "T", __VA_ARGS__);  \
  return results.tensor()

// Addition and subtraction take one more argument, alpha.
#define TORCHWICK_ALPHA , make_value(TW_INT, 1)

namespace torchwick::lean {

inline Tensor convert(const Tensor& tensor, const c10::TensorOptions& options) {
  TORCHWICK_RETURN_TENSOR("to.dtype_layout", argument(tensor), options.dtype_, options.layout_,
                          options.device_, options.pinned_memory_, argument(false), argument(false),
                          merged_format(options, make_value(TW_NONE)));
}

inline void fill(const Tensor& tensor, const c10::Scalar& number) {
  TORCHWICK_CALL("fill_.Scalar", "R", mutated(tensor), argument(number));
}

// The left operand of `number - tensor` and its like.
inline Tensor filled_like(const Tensor& tensor, const c10::Scalar& number) {
  const tw_value none = make_value(TW_NONE);
  TORCHWICK_CALL("empty_like", "T", argument(tensor), none, none, none, none,
                 argument(c10::MemoryFormat::Preserve));
  Tensor filled = results.tensor();
  fill(filled, number);
  return filled;
}

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

inline Tensor Tensor::contiguous(MemoryFormat format) const {
  if (is_contiguous(format)) {
    return *this;
  }
  TORCHWICK_RETURN_TENSOR("contiguous", argument(*this), argument(format));
}
inline Tensor Tensor::cpu() const {
  return torchwick::lean::convert(*this, options().device(kCPU));
}
inline Tensor Tensor::cuda() const {
  return torchwick::lean::convert(*this, options().device(kCUDA));
}
inline Tensor Tensor::toType(ScalarType type) const {
  return torchwick::lean::convert(*this, options().dtype(type));
}

inline Tensor& Tensor::operator=(const Tensor& other) && {
  TORCHWICK_CALL("copy_", "R", mutated(*this), argument(other), argument(false));
  return *this;
}
inline Tensor& Tensor::operator=(Tensor&& other) && { return static_cast<Tensor&&>(*this) = other; }
inline Tensor& Tensor::operator=(const Scalar& number) && {
  torchwick::lean::fill(*this, number);
  return *this;
}

inline Tensor Tensor::operator[](int64_t position) const {
  TORCHWICK_RETURN_TENSOR("select.int", argument(*this), make_value(TW_INT, 0), argument(position));
}
inline Tensor Tensor::operator[](const Scalar& position) const {
  TORCH_CHECK_INDEX(position.isIntegral(false), "Can only index tensors with integral scalars");
  return (*this)[position.toLong()];
}
inline Tensor Tensor::operator[](const Tensor& position) const {
  TORCH_CHECK_INDEX(position.defined(), "Can only index with tensors that are defined");
  TORCH_CHECK_INDEX(position.dim() == 0, "Can only index with tensors that are scalars (zero-dim)");
  TORCHWICK_CALL("item", "S", argument(position));
  return (*this)[Scalar(results.values[0])];
}

inline Tensor Tensor::operator-() const { TORCHWICK_RETURN_TENSOR("neg", argument(*this)); }
inline Tensor Tensor::operator~() const { TORCHWICK_RETURN_TENSOR("bitwise_not", argument(*this)); }

#define TORCHWICK_ASSIGN_FROM(Other, symbol, name, ...)                                 \
  inline Tensor& Tensor::operator symbol(const Other& other) {                          \
    TORCHWICK_CALL(name "_." #Other, "R", mutated(*this), argument(other) __VA_ARGS__); \
    return *this;                                                                       \
  }
#define TORCHWICK_ASSIGN(...) \
  TORCHWICK_ASSIGN_FROM(Tensor, __VA_ARGS__) TORCHWICK_ASSIGN_FROM(Scalar, __VA_ARGS__)
TORCHWICK_ASSIGN(+=, "add", TORCHWICK_ALPHA)
TORCHWICK_ASSIGN(-=, "sub", TORCHWICK_ALPHA)
TORCHWICK_ASSIGN(*=, "mul", )
TORCHWICK_ASSIGN(/=, "div", )
TORCHWICK_ASSIGN_FROM(Tensor, &=, "bitwise_and", )
TORCHWICK_ASSIGN_FROM(Tensor, |=, "bitwise_or", )
TORCHWICK_ASSIGN_FROM(Tensor, ^=, "bitwise_xor", )

#define TORCHWICK_BINARY_WITH(Other, symbol, name, ...)                             \
  inline Tensor operator symbol(const Tensor& x, const Other& y) {                  \
    TORCHWICK_RETURN_TENSOR(name "." #Other, argument(x), argument(y) __VA_ARGS__); \
  }
#define TORCHWICK_BINARY(...) \
  TORCHWICK_BINARY_WITH(Tensor, __VA_ARGS__) TORCHWICK_BINARY_WITH(Scalar, __VA_ARGS__)
TORCHWICK_BINARY(+, "add", TORCHWICK_ALPHA)
TORCHWICK_BINARY(-, "sub", TORCHWICK_ALPHA)
TORCHWICK_BINARY(*, "mul", )
TORCHWICK_BINARY(/, "div", )
TORCHWICK_BINARY(%, "remainder", )
TORCHWICK_BINARY(&, "bitwise_and", )
TORCHWICK_BINARY(|, "bitwise_or", )
TORCHWICK_BINARY(^, "bitwise_xor", )
TORCHWICK_BINARY(<, "lt", )
TORCHWICK_BINARY(<=, "le", )
TORCHWICK_BINARY(>, "gt", )
TORCHWICK_BINARY(>=, "ge", )
TORCHWICK_BINARY(==, "eq", )
TORCHWICK_BINARY(!=, "ne", )

#define TORCHWICK_MIRRORED(symbol, mirror) \
  inline Tensor operator symbol(const Scalar& x, const Tensor& y) { return y mirror x; }
TORCHWICK_MIRRORED(+, +)
TORCHWICK_MIRRORED(*, *)
TORCHWICK_MIRRORED(&, &)
TORCHWICK_MIRRORED(|, |)
TORCHWICK_MIRRORED(^, ^)
TORCHWICK_MIRRORED(<, >)
TORCHWICK_MIRRORED(<=, >=)
TORCHWICK_MIRRORED(>, <)
TORCHWICK_MIRRORED(>=, <=)
TORCHWICK_MIRRORED(==, ==)
TORCHWICK_MIRRORED(!=, !=)

// A template, so that nothing is converted just to be printed.
template <class T, class = std::enable_if_t<std::is_same_v<T, Tensor>>>
tw_value torchwick_printed(const T& tensor) {
  return torchwick::lean::argument(tensor);
}

#ifdef TORCHWICK_USES_STREAMS
// torch formats a tensor apart from the stream, whose settings neither count nor change.
template <class T, std::enable_if_t<std::is_same_v<T, Tensor>, int> = 0>
std::ostream& operator<<(std::ostream& stream, const T& tensor) {
  const tw_value part = torchwick_printed(tensor);
  const std::string text = torchwick::lean::to_text(&part, 1);
  return stream.write(text.data(), static_cast<std::streamsize>(text.size()));
}
#endif

inline Tensor operator-(const Scalar& x, const Tensor& y) {
  return torchwick::lean::filled_like(y, x) -= y;
}
inline Tensor operator/(const Scalar& x, const Tensor& y) {
  return torchwick::lean::filled_like(y, x) /= y;
}
inline Tensor operator%(const Scalar& x, const Tensor& y) {
  Tensor left = torchwick::lean::filled_like(y, x);
  TORCHWICK_CALL("remainder_.Tensor", "R", mutated(left), argument(y));
  return left;
}

}  // namespace torchwick_v1
}  // namespace at
