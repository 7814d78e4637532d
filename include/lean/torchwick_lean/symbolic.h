// SymInt and its lists. It comes before Scalar and Tensor, which take and give them.
#pragma once

#include <torchwick_lean/array_ref.h>
#include <torchwick_lean/symbolic_numbers.h>

namespace c10 {
inline namespace torchwick_v1 {

// It is one of abi_operators.h's words, so a list of plain integers is also a list of these.
class SymInt {
  using Adopt = torchwick::lean::AdoptSymbol;

 public:
  SymInt() = default;
  SymInt(int64_t number) : word_(number) {
    if (is_heap_allocated()) {
      word_ = INT64_MIN | torchwick::lean::request(
                              TW_REQUEST_HANDLE, {torchwick::lean::make_number(number)}, TW_HANDLE)
                              .i;
    }
  }
  SymInt(Adopt, const tw_value& value)
      : SymInt(torchwick::lean::holds_handle(value) ? int64_t{0} : value.i) {
    word_ = torchwick::lean::holds_handle(value) ? INT64_MIN | value.i : word_;
  }
  SymInt(const SymInt& other) : word_(other.word_) {
    torchwick::lean::SymbolicValue::shared(torchwick_argument());
  }
  SymInt(SymInt&& other) noexcept : word_(std::exchange(other.word_, 0)) {}
  SymInt& operator=(SymInt other) noexcept {
    std::swap(word_, other.word_);
    return *this;
  }
  ~SymInt() {
    if (is_heap_allocated()) {
      torchwick_table->operators->handle_release(torchwick_argument().p);
    }
  }

  static bool check_range(int64_t number) { return number > TORCHWICK_LARGEST_HANDLE_WORD; }
  bool is_heap_allocated() const { return !check_range(word_); }
  bool is_symbolic() const { return is_heap_allocated() && ask("is_int").tag == TW_BOOL; }
  bool has_hint() const { return maybe_as_int() || ask("has_hint").i != 0; }
  int64_t as_int_unchecked() const { return word_; }
  std::optional<int64_t> maybe_as_int() const {
    const tw_value number = is_heap_allocated() ? ask("maybe_as_int") : torchwick_argument();
    return number.tag != TW_NONE ? std::optional<int64_t>(number.i) : std::nullopt;
  }
  int64_t expect_int() const {
    const std::optional<int64_t> number = maybe_as_int();
    if (!number) {
      const tw_location where = TORCHWICK_HERE;
      const tw_value parts[] = {
          torchwick::lean::Text("when unpacking SymInt, expected int but got ").value,
          torchwick_argument()};
      torchwick::lean::rethrow(torchwick_table->error_new(TW_ERROR, &where, parts, 2));
    }
    return *number;
  }
  int64_t guard_int(const char* file, int64_t line) const {
    const std::optional<int64_t> number = maybe_as_int();
    return number ? *number
                  : ask("guard_int", torchwick::lean::Text(file).value,
                        torchwick::lean::make_number(line))
                        .i;
  }
  operator SymFloat() const {
    const std::optional<int64_t> number = maybe_as_int();
    return number ? SymFloat(static_cast<double>(*number)) : SymFloat(Adopt(), ask("sym_float"));
  }

#define TORCHWICK_OF_INTEGERS(Result, function, method, plain)                      \
  Result function(const SymInt& other) const {                                      \
    const tw_value left = operand();                                                \
    const tw_value right = other.operand();                                         \
    const int64_t a = left.i;                                                       \
    const int64_t b = right.i;                                                      \
    return left.tag == TW_INT && right.tag == TW_INT                                \
               ? Result(plain)                                                      \
               : Result(Adopt(), torchwick::lean::ask_symbol(method, left, right)); \
  }
#define TORCHWICK_COMPARISON(sign, name)                      \
  TORCHWICK_OF_INTEGERS(SymBool, sym_##name, #name, a sign b) \
  bool operator sign(const SymInt& other) const {             \
    return sym_##name(other).guard_bool(__FILE__, __LINE__);  \
  }
  TORCHWICK_OF_INTEGERS(SymInt, operator+, "add", a + b)
  TORCHWICK_OF_INTEGERS(SymInt, operator-, "sub", a - b)
  TORCHWICK_OF_INTEGERS(SymInt, operator*, "mul", (a * b))
  TORCHWICK_OF_INTEGERS(SymInt, operator/, "floordiv", a / b)
  TORCHWICK_OF_INTEGERS(SymInt, operator%, "mod", a % b)
  TORCHWICK_OF_INTEGERS(SymInt, min, "sym_min", b < a ? b : a)
  TORCHWICK_OF_INTEGERS(SymInt, max, "sym_max", a < b ? b : a)
  TORCHWICK_COMPARISONS(TORCHWICK_COMPARISON)
#undef TORCHWICK_COMPARISON
#undef TORCHWICK_OF_INTEGERS
  void operator+=(const SymInt& other) { *this = *this + other; }
  void operator*=(const SymInt& other) { *this = *this * other; }
  void operator/=(const SymInt& other) { *this = *this / other; }
  // As in torch, the lowest integer is its own negation.
  SymInt operator-() const {
    const tw_value number = operand();
    return number.tag != TW_INT ? SymInt(Adopt(), ask("neg"))
                                : SymInt(static_cast<int64_t>(0 - static_cast<uint64_t>(number.i)));
  }

  tw_value torchwick_argument() const {
    return is_heap_allocated() ? torchwick::lean::make_value(TW_SYMINT, word_ & INT64_MAX)
                               : torchwick::lean::make_value(TW_INT, word_);
  }
  // The same, but plain if the symbol has become a constant.
  tw_value operand() const {
    const std::optional<int64_t> number = maybe_as_int();
    return number ? torchwick::lean::make_value(TW_INT, *number) : torchwick_argument();
  }

 private:
  template <class... Rest>
  tw_value ask(const char* method, const Rest&... rest) const {
    return torchwick::lean::ask_symbol(method, torchwick_argument(), rest...);
  }

  int64_t word_ = 0;
};

// What a SymInt and a number of this type both become.
template <class Symbol, class Number>
using TorchwickCommon =
    std::enable_if_t<std::is_same_v<Symbol, SymInt> && std::is_arithmetic_v<Number>,
                     std::conditional_t<std::is_integral_v<Number>, SymInt, SymFloat>>;

#define TORCHWICK_WITH_NUMBER(sign, unused)                                                      \
  template <class Symbol, class Number, class Common = TorchwickCommon<Symbol, Number>>          \
  auto operator sign(const Symbol& a, Number b) {                                                \
    return static_cast<Common>(a).operator sign(Common(b));                                      \
  }                                                                                              \
  template <class Number, class Symbol, class Common = TorchwickCommon<Symbol, Number>, int = 0> \
  auto operator sign(Number a, const Symbol& b) {                                                \
    return Common(a).operator sign(static_cast<Common>(b));                                      \
  }
TORCHWICK_WITH_NUMBER(+, )
TORCHWICK_WITH_NUMBER(-, )
TORCHWICK_WITH_NUMBER(*, )
TORCHWICK_WITH_NUMBER(/, )
TORCHWICK_WITH_NUMBER(%, )
TORCHWICK_COMPARISONS(TORCHWICK_WITH_NUMBER)
#undef TORCHWICK_WITH_NUMBER

#define TORCHWICK_COMPARISON(sign, name)                            \
  inline bool sym_##name(int64_t a, int64_t b) { return a sign b; } \
  inline SymBool sym_##name(const SymInt& a, const SymInt& b) { return a.sym_##name(b); }
TORCHWICK_COMPARISONS(TORCHWICK_COMPARISON)
#undef TORCHWICK_COMPARISON

using SymIntArrayRef = ArrayRef<SymInt>;

template <class T>
constexpr bool torchwick_is_symbolic =
    std::is_same_v<T, SymInt> || std::is_same_v<T, SymFloat> || std::is_same_v<T, SymBool>;

template <class T, std::enable_if_t<torchwick_is_symbolic<T>, long> = 0>
tw_value torchwick_printed(const T& number) {
  return number.torchwick_argument();
}
template <class T, std::enable_if_t<std::is_same_v<T, SymInt>, int> = 0>
tw_value torchwick_printed(ArrayRef<T> list) {
  bool is_plain = true;
  for (const SymInt& item : list) {
    is_plain = is_plain && !item.is_heap_allocated();
  }
  return torchwick::lean::make_span(is_plain ? int64_t{TW_INTS} : int64_t{TW_SYMINTS}, list.data(),
                                    static_cast<int64_t>(list.size()));
}
#ifdef TORCHWICK_USES_STREAMS
template <class T, std::enable_if_t<torchwick_is_symbolic<T>, long> = 0>
std::ostream& operator<<(std::ostream& stream, const T& number) {
  const tw_value value = number.torchwick_argument();
  if (torchwick::lean::holds_handle(value)) {
    return stream << torchwick::lean::to_text(&value, 1);
  }
  if (value.tag == TW_BOOL) {
    return stream << (value.i != 0);
  }
  return value.tag == TW_DOUBLE ? stream << value.d : stream << value.i;
}
#endif

inline IntArrayRef asIntArrayRefUnchecked(SymIntArrayRef list) {
  return {reinterpret_cast<const int64_t*>(list.data()), list.size()};
}
inline std::optional<IntArrayRef> asIntArrayRefSlowOpt(SymIntArrayRef list) {
  return torchwick_printed(list).tag == TW_INTS ? std::optional(asIntArrayRefUnchecked(list))
                                                : std::nullopt;
}
inline IntArrayRef asIntArrayRefSlow(SymIntArrayRef list, const char* file, int64_t line) {
  TORCH_CHECK(asIntArrayRefSlowOpt(list), file, ":", line,
              ": SymIntArrayRef expected to contain only concrete integers");
  return asIntArrayRefUnchecked(list);
}
inline SymIntArrayRef fromIntArrayRefUnchecked(IntArrayRef list) {
  return {reinterpret_cast<const SymInt*>(list.data()), list.size()};
}
inline SymIntArrayRef fromIntArrayRefKnownNonNegative(IntArrayRef list) {
  return fromIntArrayRefUnchecked(list);
}
inline SymIntArrayRef fromIntArrayRefSlow(IntArrayRef list) {
  for (const int64_t number : list) {
    TORCH_CHECK(SymInt::check_range(number),
                "IntArrayRef contains an int that cannot be represented as a SymInt: ", number);
  }
  return fromIntArrayRefUnchecked(list);
}

class OptionalSymIntArrayRef : public std::optional<SymIntArrayRef> {
 public:
  OptionalSymIntArrayRef() = default;
  OptionalSymIntArrayRef(std::nullopt_t) {}
  OptionalSymIntArrayRef(const std::initializer_list<SymInt>& items)
      : optional(SymIntArrayRef(items)) {}
  template <class Items, class = std::enable_if_t<std::is_convertible_v<const Items&, optional>>>
  OptionalSymIntArrayRef(const Items& items) : optional(items) {}
};

}  // namespace torchwick_v1
}  // namespace c10

#define C10_AS_INTARRAYREF_SLOW(list) ::c10::asIntArrayRefSlow(list, __FILE__, __LINE__)

namespace torchwick::lean {

inline tw_value argument(const c10::SymIntArrayRef& list) { return torchwick_printed(list); }
inline tw_value argument(const c10::OptionalSymIntArrayRef& list) {
  return list ? argument(*list) : make_value(TW_NONE);
}

inline c10::SymInt symbolic_extent(tw_tensor tensor, tw_property property, const char* method,
                                   std::optional<int64_t> dimension = std::nullopt) {
  tw_value extent;
  check(operators().plain_extent(tensor, property, dimension.value_or(0), &extent));
  if (extent.tag == TW_NONE && tensor == nullptr) {
    check(runtime()->tensor_property(tensor, property, dimension.value_or(0), &extent.i));
  } else if (extent.tag == TW_NONE) {
    const tw_value self = make_span(TW_TENSOR, tensor, 0);
    extent = dimension ? request(TW_REQUEST_EXTENT,
                                 {self, Text(method).value, make_number(*dimension)}, TW_SYMINT)
                       : request(TW_REQUEST_EXTENT, {self, Text(method).value}, TW_SYMINT);
  }
  return {AdoptSymbol(), extent};
}

inline c10::SymIntArrayRef symbolic_extents(tw_tensor tensor, tw_property property) {
  tw_value list;
  check(operators().plain_extents(tensor, property, &list));
  if (list.tag == TW_NONE && tensor == nullptr) {
    check(
        (property == TW_SIZE ? runtime()->tensor_sizes : runtime()->tensor_strides)(tensor, &list));
  } else if (list.tag == TW_NONE) {
    const Text method = property == TW_SIZE ? "size" : "stride";
    list = request(TW_REQUEST_EXTENTS, {make_span(TW_TENSOR, tensor, 0), method.value}, TW_INT);
    check(runtime()->tensor_property(tensor, TW_DIM, 0, &list.size));
  }
  return {static_cast<const c10::SymInt*>(list.p), static_cast<size_t>(list.size)};
}

}  // namespace torchwick::lean
