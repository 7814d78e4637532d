// c10::ivalue::Tuple, and how an IValue crosses torch's dispatcher. ivalue.h ends with this.
#pragma once

#include <torchwick_lean/ivalue.h>

namespace c10 {
inline namespace torchwick_v1 {
namespace ivalue {

class TupleElements : std::vector<IValue> {
 public:
  explicit TupleElements(std::vector<IValue> items) : vector(std::move(items)) {}
  using vector::begin;
  using vector::empty;
  using vector::end;
  using vector::size;
  using vector::operator[];
  std::vector<IValue> vec() const { return {begin(), end()}; }
};

struct Tuple : intrusive_ptr_target {
  explicit Tuple(std::vector<IValue> items) : elements_(std::move(items)) {}
  static intrusive_ptr<Tuple> create(std::vector<IValue> items) {
    return make_intrusive<Tuple>(std::move(items));
  }
  static intrusive_ptr<Tuple> create(std::initializer_list<IValue> items) {
    return make_intrusive<Tuple>(items);
  }
  template <class... Items, class = std::enable_if_t<(sizeof...(Items) > 1)>>
  static intrusive_ptr<Tuple> create(const Items&... items) {
    return create({IValue(items)...});
  }

  const TupleElements& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  TupleElements elements_;
};

}  // namespace ivalue

struct IValue::SharedTuple : Shared {
  explicit SharedTuple(intrusive_ptr<ivalue::Tuple> given) : tuple(std::move(given)) {}
  intrusive_ptr<ivalue::Tuple> tuple;
};

inline IValue::IValue(intrusive_ptr<ivalue::Tuple> tuple)
    : number_(with_tag(TW_TUPLE)), shared_(std::make_shared<SharedTuple>(std::move(tuple))) {}

inline IValue IValue::tuple_of(std::vector<IValue> items) {
  return ivalue::Tuple::create(std::move(items));
}

inline intrusive_ptr<ivalue::Tuple> IValue::toTuple() const {
  expect(isTuple(), "Tuple");
  return static_cast<const SharedTuple&>(*shared_).tuple;
}

inline ivalue::Tuple& IValue::toTupleRef() const { return *toTuple(); }

inline IValue IValue::list_in(const BoxedValue& list, const tw_type& item) {
  switch (item.tag) {
    case TW_INT:
      return frozen<int64_t>(list);
    case TW_SYMINT:
      return frozen<SymInt>(list);
    case TW_DOUBLE:
      return frozen<double>(list);
    case TW_BOOL:
      return frozen<bool>(list);
    case TW_STRING:
      return frozen<std::string>(list);
    case TW_TENSOR:
      return item.optional != 0 ? frozen<std::optional<Tensor>>(list) : frozen<Tensor>(list);
    default:
      return frozen<IValue>(list);
  }
}

inline IValue IValue::torchwick_read(const tw_value& value) {
  IValue made;
  if (value.tag == TW_TENSOR) {
    made = Boxed<Tensor>::read(value);
  } else if (value.tag == TW_STRING) {
    made = Boxed<std::string>::read(value);
  } else if (value.tag != TW_BOXED) {
    made.number_ = shared(value);
  } else {
    const BoxedValue boxed(value);
    const tw_boxed_facts facts = facts_of(boxed);
    made.number_ = with_tag(TW_OBJECT);
    if (std::string_view(facts.kind) == "Tuple") {
      made = tuple_of(boxed.as<std::vector<IValue>>());
    } else if (std::string_view(facts.kind) == "GenericList") {
      made = list_in(boxed, facts.item);
    }
    made.boxed_ = boxed;
  }
  return made;
}

inline void IValue::torchwick_add(tw_result out) const {
  using torchwick::lean::add_value;
  if (boxed_) {
    add_value(out, boxed_.value());
  } else if (isTensor()) {
    Boxed<Tensor>::add(out, tensor_);
  } else if (isString()) {
    Boxed<std::string>::add(out, toStringRef());
  } else if (isList()) {
    add_value(out, static_cast<const AnyList&>(*shared_).box().value());
  } else if (isTuple()) {
    const ivalue::Tuple& tuple = toTupleRef();
    add_value(out, torchwick::lean::make_value(TW_TUPLE, 0, static_cast<int64_t>(tuple.size())));
    for (const IValue& item : tuple.elements()) {
      item.torchwick_add(out);
    }
  } else {
    add_value(out, value());
  }
}

inline IValue::BoxedValue IValue::torchwick_boxed() const {
  return boxed_
             ? boxed_
             : BoxedValue::made_by(Boxed<IValue>::type, [&](tw_result out) { torchwick_add(out); });
}

}  // namespace torchwick_v1
}  // namespace c10
