// c10::IValue. It holds its own copy of numbers, strings, lists and tuples, and refers to torch's
// value for any other kind.
#pragma once

#include <torchwick_lean/boxed_value.h>
#include <torchwick_lean/list.h>
#include <torchwick_lean/symbolic.h>

#include <string>
#include <tuple>

namespace torchwick::lean::boxing {

template <class T>
struct Boxed<T, IfOneOf<T, c10::IValue>> {
  static constexpr tw_type type = {TW_ANY, 0, 0, 0, nullptr};
  static T read(const tw_value& value) { return T::torchwick_read(value); }
  static void add(tw_result out, const T& item) { item.torchwick_add(out); }
};

}  // namespace torchwick::lean::boxing

namespace c10 {
inline namespace torchwick_v1 {

namespace ivalue {
struct Tuple;
}

class IValue {
  using Tensor = at::Tensor;
  using BoxedValue = torchwick::lean::boxing::BoxedValue;
  template <class T>
  using Boxed = torchwick::lean::boxing::Boxed<T>;
  template <class T>
  using IfCustom = std::enable_if_t<std::is_base_of_v<torch::CustomClassHolder, T>>;
  template <class T>
  using IfItem = std::enable_if_t<std::is_constructible_v<IValue, const T&>>;

  // What the copies of a string, a list or a tuple share.
  struct Shared {
    virtual ~Shared() = default;
  };
  struct SharedText : Shared {
    explicit SharedText(std::string given) : text(std::move(given)) {}
    std::string text;
  };
  struct AnyList : Shared {
    virtual std::vector<IValue> items() const = 0;
    virtual BoxedValue box() const = 0;
  };
  template <class T>
  struct SharedList : AnyList {
    explicit SharedList(const List<T>& given) : list(given) {}
    std::vector<IValue> items() const override {
      const std::vector<T> all = list.vec();
      return {all.begin(), all.end()};
    }
    BoxedValue box() const override {
      return BoxedValue::made_by(Boxed<List<T>>::type,
                                 [&](tw_result out) { Boxed<List<T>>::add(out, list); });
    }
    List<T> list;
  };
  struct SharedTuple;

 public:
  IValue() = default;
  IValue(std::nullopt_t) {}
  IValue(Tensor tensor) : number_(with_tag(TW_TENSOR)), tensor_(std::move(tensor)) {}
  IValue(bool flag) : IValue(Scalar(flag)) {}
  IValue(int32_t number) : IValue(Scalar(number)) {}
  IValue(int64_t number) : IValue(Scalar(number)) {}
  IValue(uint64_t number) : IValue(Scalar(number)) {}
  IValue(double number) : IValue(Scalar(number)) {}
  template <class T>
  IValue(complex<T> number) : IValue(Scalar(number)) {}
  IValue(const Scalar& number) : number_(shared(number.torchwick_value())) {}
  IValue(const SymInt& number) : number_(shared(number.operand())) {}
  IValue(const SymFloat& number) : number_(number) {}
  IValue(const SymBool& flag) : number_(flag) {}
  IValue(ScalarType type) : IValue(static_cast<int64_t>(type)) {}
  IValue(Layout layout) : IValue(static_cast<int64_t>(layout)) {}
  IValue(MemoryFormat format) : IValue(static_cast<int64_t>(format)) {}
  IValue(Device device) : number_(shared(torchwick_printed(device))) {}
  IValue(std::string text)
      : number_(with_tag(TW_STRING)), shared_(std::make_shared<SharedText>(std::move(text))) {}
  IValue(const char* text) : IValue(std::string(text)) {}
  IValue(std::string_view text) : IValue(std::string(text)) {}
  // Any other pointer would become a bool.
  template <class T, class = std::enable_if_t<!std::is_same_v<std::remove_cv_t<T>, char>>>
  IValue(T*) = delete;

  template <class T, class = IfItem<T>>
  IValue(const std::optional<T>& item) : IValue(item ? IValue(*item) : IValue()) {}
  IValue(OptionalIntArrayRef list) : IValue(list ? IValue(*list) : IValue()) {}
  template <class T>
  IValue(const List<T>& list)
      : number_(with_tag(TW_LIST)), shared_(std::make_shared<SharedList<T>>(list)) {}
  template <class T, class = IfItem<T>>
  IValue(ArrayRef<T> items) : IValue(list_of(items)) {}
  template <class T, class = IfItem<T>>
  IValue(const std::vector<T>& items) : IValue(list_of(items)) {}
#ifdef TORCHWICK_USES_ARRAY
  template <class T, size_t Count>
  IValue(const std::array<T, Count>& items) : IValue(list_of(items)) {}
#endif

  IValue(intrusive_ptr<ivalue::Tuple> tuple);
  template <class... Items, class = std::void_t<IfItem<Items>...>>
  IValue(const std::tuple<Items...>& items)
      : IValue(std::apply([](const Items&... each) { return tuple_of({each...}); }, items)) {}
  template <class T, class = IfCustom<T>>
  IValue(const intrusive_ptr<T>& object)
      : number_(with_tag(TW_OBJECT)), boxed_(torchwick::lean::boxing::Custom<T>::box(object)) {}

  std::string tagKind() const { return facts_of(torchwick_boxed()).kind; }
  bool isNone() const { return tag() == TW_NONE; }
  bool isTensor() const { return tag() == TW_TENSOR; }
  bool isBool() const { return tag() == TW_BOOL; }
  bool isInt() const { return tag() == TW_INT; }
  bool isDouble() const { return tag() == TW_DOUBLE; }
  bool isComplexDouble() const { return tag() == TW_COMPLEX; }
  bool isSymInt() const { return tag() == TW_SYMINT; }
  bool isSymFloat() const { return tag() == TW_SYMFLOAT; }
  bool isSymBool() const { return tag() == TW_SYMBOOL; }
  bool isScalar() const {
    return isBool() || isInt() || isDouble() || isComplexDouble() || tag() >= TW_SYMINT;
  }
  bool isString() const { return tag() == TW_STRING; }
  bool isDevice() const { return tag() == TW_DEVICE; }
  bool isList() const { return tag() == TW_LIST; }
  bool isTuple() const { return tag() == TW_TUPLE; }
  bool isObject() const { return tag() == TW_OBJECT && tagKind() == "Object"; }

  Tensor& toTensor() & { return expect(isTensor(), "Tensor"), tensor_; }
  const Tensor& toTensor() const& { return expect(isTensor(), "Tensor"), tensor_; }
  Tensor toTensor() && {
    expect(isTensor(), "Tensor");
    return std::exchange(*this, IValue()).tensor_;
  }
  bool toBool() const { return toSymBool().guard_bool(__FILE__, __LINE__); }
  int64_t toInt() const { return isInt() ? value().i : toSymInt().guard_int(__FILE__, __LINE__); }
  double toDouble() const { return toSymFloat().guard_float(__FILE__, __LINE__); }
  SymInt toSymInt() const { return symbolic<SymInt>(isInt() || isSymInt(), "Int"); }
  SymFloat toSymFloat() const { return symbolic<SymFloat>(isDouble() || isSymFloat(), "Double"); }
  SymBool toSymBool() const { return symbolic<SymBool>(isBool() || isSymBool(), "Bool"); }
  Scalar toScalar() const {
    TORCH_CHECK(isScalar() || tag() == TW_UINT, "IValue is not a Scalar");
    return Scalar::torchwick_holding(value());
  }
  ScalarType toScalarType() const { return static_cast<ScalarType>(toInt()); }
  Layout toLayout() const { return static_cast<Layout>(toInt()); }
  MemoryFormat toMemoryFormat() const { return static_cast<MemoryFormat>(toInt()); }
  Device toDevice() const {
    expect(isDevice(), "Device");
    return {static_cast<DeviceType>(value().i), static_cast<DeviceIndex>(value().size)};
  }
  const std::string& toStringRef() const {
    expect(isString(), "String");
    return static_cast<const SharedText&>(*shared_).text;
  }
  std::string_view toStringView() const { return toStringRef(); }

#define TORCHWICK_LIST_OF(name, ...)                                                         \
  bool is##name##List() const { return list_if<__VA_ARGS__>() != nullptr; }                  \
  List<__VA_ARGS__> to##name##List() const { return typed_list<__VA_ARGS__>(#name "List"); } \
  std::vector<__VA_ARGS__> to##name##Vector() const { return to##name##List().vec(); }
  TORCHWICK_LIST_OF(Int, int64_t)
  TORCHWICK_LIST_OF(SymInt, SymInt)
  TORCHWICK_LIST_OF(Double, double)
  TORCHWICK_LIST_OF(Bool, bool)
  TORCHWICK_LIST_OF(Tensor, Tensor)
  TORCHWICK_LIST_OF(OptionalTensor, std::optional<Tensor>)
#undef TORCHWICK_LIST_OF
  DimVector toDimVector() const { return DimVector(toIntVector()); }
  List<IValue> toList() const { return typed_list<IValue>("GenericList"); }

  intrusive_ptr<ivalue::Tuple> toTuple() const;
  ivalue::Tuple& toTupleRef() const;
  template <class T>
  intrusive_ptr<T> toCustomClass() const {
    return Boxed<intrusive_ptr<T>>::read(torchwick_boxed().value());
  }

  template <class T>
  T to() const {
    return convert(static_cast<T*>(nullptr));
  }
  template <class T>
  std::optional<T> toOptional() const {
    return isNone() ? std::nullopt : std::optional<T>(to<T>());
  }

  // Between this and the values of the type TW_ANY.
  static IValue torchwick_read(const tw_value& value);
  void torchwick_add(tw_result out) const;
  BoxedValue torchwick_boxed() const;

 private:
  using Value = torchwick::lean::SymbolicValue;

  static Value shared(const tw_value& value) { return {Value::Adopt(), Value::shared(value)}; }
  static Value with_tag(int64_t tag) { return shared(torchwick::lean::make_value(tag)); }
  tw_value value() const { return number_.torchwick_argument(); }
  int64_t tag() const { return value().tag; }

  static IValue tuple_of(std::vector<IValue> items);
  static IValue list_in(const BoxedValue& list, const tw_type& item);
  template <class T>
  static IValue frozen(const BoxedValue& boxed) {
    auto list = boxed.as<List<T>>();
    list.torchwick_freeze();
    return list;
  }
  static tw_boxed_facts facts_of(const BoxedValue& boxed) {
    tw_boxed_facts facts = {};
    torchwick::lean::check(torchwick::lean::boxing::boxed_table().describe(&boxed.value(), &facts));
    return facts;
  }

  static void expect(bool holds, const char* kind) {
    TORCH_CHECK(holds, "Expected ", kind, " but got an IValue of another kind");
  }
  template <class T>
  T symbolic(bool fits, const char* kind) const {
    expect(fits, kind);
    return {Value::Adopt(), Value::shared(value())};
  }

  // A list of SymInt in which none is symbolic becomes a list of integers.
  template <class Items, class T = typename Items::value_type>
  static IValue list_of(const Items& items) {
    if constexpr (std::is_same_v<T, SymInt>) {
      if (const std::optional<IntArrayRef> plain = asIntArrayRefSlowOpt(items)) {
        return *plain;
      }
    }
    return List<T>::torchwick_adopt({items.begin(), items.end()});
  }
  template <class T>
  const List<T>* list_if() const {
    const auto* found = dynamic_cast<const SharedList<T>*>(shared_.get());
    return found != nullptr ? &found->list : nullptr;
  }
  // Seen as a list of another type, it is a copy, in which a change would be lost.
  template <class T>
  List<T> typed_list(const char* kind) const {
    if (const List<T>* same = list_if<T>()) {
      return *same;
    }
    expect(std::is_same_v<T, IValue> ? isList() : std::is_same_v<T, SymInt> && isIntList(), kind);
    List<T> list;
    for (const IValue& item : static_cast<const AnyList&>(*shared_).items()) {
      list.push_back(item.to<T>());
    }
    list.torchwick_freeze();
    return list;
  }

#define TORCHWICK_CONVERTS(Type, method) \
  Type convert(Type*) const { return Type(method()); }
  TORCHWICK_CONVERTS(Tensor, toTensor)
  TORCHWICK_CONVERTS(bool, toBool)
  TORCHWICK_CONVERTS(int, toInt)
  TORCHWICK_CONVERTS(int64_t, toInt)
  TORCHWICK_CONVERTS(float, toDouble)
  TORCHWICK_CONVERTS(double, toDouble)
  TORCHWICK_CONVERTS(SymInt, toSymInt)
  TORCHWICK_CONVERTS(SymFloat, toSymFloat)
  TORCHWICK_CONVERTS(SymBool, toSymBool)
  TORCHWICK_CONVERTS(Scalar, toScalar)
  TORCHWICK_CONVERTS(ScalarType, toScalarType)
  TORCHWICK_CONVERTS(Layout, toLayout)
  TORCHWICK_CONVERTS(MemoryFormat, toMemoryFormat)
  TORCHWICK_CONVERTS(Device, toDevice)
  TORCHWICK_CONVERTS(std::string, toStringRef)
#undef TORCHWICK_CONVERTS
  IValue convert(IValue*) const { return *this; }
  template <class T>
  std::optional<T> convert(std::optional<T>*) const {
    return toOptional<T>();
  }
  template <class T>
  List<T> convert(List<T>*) const {
    return typed_list<T>("a list of this type");
  }
  template <class T>
  std::vector<T> convert(std::vector<T>*) const {
    return to<List<T>>().vec();
  }
  template <class T>
  intrusive_ptr<T> convert(intrusive_ptr<T>*) const {
    return toCustomClass<T>();
  }

  Value number_ = with_tag(TW_NONE);  // or only the tag of another kind
  Tensor tensor_;
  std::shared_ptr<Shared> shared_;
  BoxedValue boxed_;  // if it came from torch, or is an object
};

}  // namespace torchwick_v1
}  // namespace c10

#include <torchwick_lean/ivalue_boxing.h>
