// SymBool and SymFloat, and what they share with SymInt. Each is a plain number, or a handle to a
// symbol while torch.compile traces. Only the runtime can do arithmetic on a symbol.
#pragma once

#include <torchwick_lean/request.h>

namespace torchwick::lean {

// Calls a method of the first symbol's node.
template <class... Operands>
tw_value ask_symbol(const char* method, const Operands&... operands) {
  return request(TW_REQUEST_SYMBOLIC, {Text(method).value, operands...}, TW_SCALAR);
}

// A number or a symbol, whose references it counts.
class SymbolicValue {
 public:
  // It takes over a handle. The tag keeps a braced number from ever matching.
  struct Adopt {
    explicit Adopt() = default;
  };
  SymbolicValue(Adopt, const tw_value& value) : value_(value) {}
  SymbolicValue(const SymbolicValue& other) : value_(shared(other.value_)) {}
  SymbolicValue& operator=(SymbolicValue other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~SymbolicValue() {
    if (holds_handle(value_)) {
      torchwick_table->operators->handle_release(value_.p);
    }
  }

  bool has_hint() const { return !holds_handle(value_) || ask_symbol("has_hint", value_).i != 0; }
  tw_value torchwick_argument() const { return value_; }

  static tw_value shared(const tw_value& value) {
    if (holds_handle(value)) {
      operators().handle_retain(value.p);
    }
    return value;
  }

 protected:
  // A plain number is its own answer.
  tw_value decide(const char* method, const char* file, int64_t line) const {
    return holds_handle(value_) ? ask_symbol(method, value_, Text(file).value, make_number(line))
                                : value_;
  }

  tw_value value_;
};

using AdoptSymbol = SymbolicValue::Adopt;

}  // namespace torchwick::lean

// The six comparisons, as X(operator, name).
#define TORCHWICK_COMPARISONS(X) X(==, eq) X(!=, ne) X(<, lt) X(<=, le) X(>, gt) X(>=, ge)

namespace c10 {
inline namespace torchwick_v1 {

class SymBool : public torchwick::lean::SymbolicValue {
 public:
  using SymbolicValue::SymbolicValue;
  SymBool(bool flag = false) : SymbolicValue(Adopt(), torchwick::lean::make_value(TW_BOOL, flag)) {}

  bool is_heap_allocated() const { return torchwick::lean::holds_handle(value_); }
  bool as_bool_unchecked() const { return !is_heap_allocated() && value_.i != 0; }
  // torch knows the value of no symbol here, not even of one that has become a constant.
  std::optional<bool> maybe_as_bool() const {
    return is_heap_allocated() ? std::nullopt : std::optional<bool>(value_.i != 0);
  }

  SymBool sym_and(const SymBool& other) const {
    return combined("sym_and", other, value_.i != 0 && other.value_.i != 0);
  }
  SymBool sym_or(const SymBool& other) const {
    return combined("sym_or", other, value_.i != 0 || other.value_.i != 0);
  }
  SymBool sym_not() const {
    return is_heap_allocated() ? SymBool(Adopt(), torchwick::lean::ask_symbol("sym_not", value_))
                               : SymBool(value_.i == 0);
  }
  SymBool operator&(const SymBool& other) const { return sym_and(other); }
  SymBool operator|(const SymBool& other) const { return sym_or(other); }
  SymBool operator~() const { return sym_not(); }

#define TORCHWICK_DECISION(name) \
  bool name(const char* file, int64_t line) const { return decide(#name, file, line).i != 0; }
  TORCHWICK_DECISION(guard_bool)
  TORCHWICK_DECISION(expect_true)
  TORCHWICK_DECISION(guard_or_false)
  TORCHWICK_DECISION(guard_or_true)
  TORCHWICK_DECISION(statically_known_true)
#undef TORCHWICK_DECISION

 private:
  SymBool combined(const char* method, const SymBool& other, bool if_plain) const {
    return is_heap_allocated() || other.is_heap_allocated()
               ? SymBool(Adopt(), torchwick::lean::ask_symbol(method, value_, other.value_))
               : SymBool(if_plain);
  }
};

inline bool guard_or_false(const SymBool& flag, const char* file, int64_t line) {
  return flag.guard_or_false(file, line);
}
inline bool guard_or_true(const SymBool& flag, const char* file, int64_t line) {
  return flag.guard_or_true(file, line);
}
inline bool statically_known_true(const SymBool& flag, const char* file, int64_t line) {
  return flag.statically_known_true(file, line);
}

class SymFloat : public torchwick::lean::SymbolicValue {
 public:
  using SymbolicValue::SymbolicValue;
  SymFloat(double number = 0) : SymbolicValue(Adopt(), torchwick::lean::make_number(number)) {}

  bool is_symbolic() const { return torchwick::lean::holds_handle(value_); }
  double as_float_unchecked() const { return is_symbolic() ? std::nan("") : value_.d; }
  double expect_float() const {
    TORCH_CHECK(!is_symbolic());
    return value_.d;
  }
  double guard_float(const char* file, int64_t line) const {
    return decide("guard_float", file, line).d;
  }

#define TORCHWICK_OF_FLOATS(Result, function, method, plain)                                \
  Result function(const SymFloat& other) const {                                            \
    const double a = value_.d;                                                              \
    const double b = other.value_.d;                                                        \
    return is_symbolic() || other.is_symbolic()                                             \
               ? Result(Adopt(), torchwick::lean::ask_symbol(method, value_, other.value_)) \
               : Result(plain);                                                             \
  }
#define TORCHWICK_COMPARISON(sign, name)                     \
  TORCHWICK_OF_FLOATS(SymBool, sym_##name, #name, a sign b)  \
  bool operator sign(const SymFloat& other) const {          \
    return sym_##name(other).guard_bool(__FILE__, __LINE__); \
  }
  TORCHWICK_OF_FLOATS(SymFloat, operator+, "add", a + b)
  TORCHWICK_OF_FLOATS(SymFloat, operator-, "sub", a - b)
  TORCHWICK_OF_FLOATS(SymFloat, operator*, "mul", (a * b))
  TORCHWICK_OF_FLOATS(SymFloat, operator/, "truediv", a / b)
  TORCHWICK_OF_FLOATS(SymFloat, min, "sym_min", b < a ? b : a)
  TORCHWICK_OF_FLOATS(SymFloat, max, "sym_max", a < b ? b : a)
  TORCHWICK_COMPARISONS(TORCHWICK_COMPARISON)
#undef TORCHWICK_COMPARISON
#undef TORCHWICK_OF_FLOATS
};

}  // namespace torchwick_v1
}  // namespace c10

#define TORCH_SYM_CHECK(condition, ...) \
  TORCH_CHECK((condition).expect_true(__FILE__, __LINE__), __VA_ARGS__)
#define TORCH_SYM_INTERNAL_ASSERT(condition, ...) \
  TORCH_INTERNAL_ASSERT((condition).expect_true(__FILE__, __LINE__), __VA_ARGS__)
#define TORCH_GUARD_OR_FALSE(condition) ::c10::guard_or_false((condition), __FILE__, __LINE__)
#define TORCH_GUARD_OR_TRUE(condition) ::c10::guard_or_true((condition), __FILE__, __LINE__)
#define TORCH_STATICALLY_KNOWN_TRUE(condition) \
  ::c10::statically_known_true((condition), __FILE__, __LINE__)
