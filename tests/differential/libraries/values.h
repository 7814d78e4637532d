// c10::IValue, c10::List and c10::intrusive_ptr.
#pragma once

namespace {

std::string kinds_of(const c10::IValue& value) {
  return c10::str(value.isNone(), value.isTensor(), value.isBool(), value.isInt(), value.isDouble(),
                  value.isScalar(), value.isString(), value.isDevice(), value.isList(),
                  value.isIntList(), value.isSymIntList(), value.isDoubleList(), value.isBoolList(),
                  value.isTensorList(), value.isOptionalTensorList(), " ");
}

std::string stored_values(const Tensor& x) {
  using c10::IValue;
  const std::vector<IValue> values = {IValue(),
                                      std::nullopt,
                                      x,
                                      Tensor(),
                                      true,
                                      3,
                                      size_t{4},
                                      2.5F,
                                      "text",
                                      x.device(),
                                      at::kHalf,
                                      at::Scalar(1.5),
                                      SymInt(2),
                                      std::optional<int64_t>(5),
                                      std::optional<Tensor>(),
                                      x.sizes(),
                                      x.sym_sizes(),
                                      std::vector<double>{1, 2},
                                      std::vector<bool>{true},
                                      std::vector<Tensor>{x},
                                      std::vector<std::optional<Tensor>>{x},
                                      std::vector<std::string>{"a"},
                                      std::array<int64_t, 2>{6, 7}};
  std::string text;
  for (const IValue& value : values) {
    text += kinds_of(value);
  }
  c10::List<int64_t> shared = values[15].toIntList();
  shared.push_back(9);
  shared[0] = shared[1];
  return text + c10::str(values[2].toTensor().is_same(x), values[4].toBool(), values[6].to<int>(),
                         values[7].toDouble(), values[8].toStringRef(), values[9].toDevice(),
                         values[10].toScalarType(), values[11].toScalar(),
                         values[13].toOptional<int64_t>(),
                         values[14].toOptional<Tensor>().has_value(),
                         at::IntArrayRef(values[15].toIntVector()), values[16].toSymIntVector()[0],
                         values[17].toDoubleVector()[1], values[18].toBoolList().get(0),
                         values[19].toTensorVector().size(),
                         values[21].to<std::vector<std::string>>()[0], values[22].toDimVector()[1]);
}

struct Counted : c10::intrusive_ptr_target {
  explicit Counted(int* alive) : alive(alive) { ++*alive; }
  ~Counted() override { --*alive; }
  int* alive;
};
struct MoreCounted : Counted {
  using Counted::Counted;
};

std::string counted() {
  int alive = 0;
  c10::intrusive_ptr<Counted> first = c10::make_intrusive<MoreCounted>(&alive);
  auto second = c10::dynamic_intrusive_pointer_cast<MoreCounted>(first);
  std::string text = c10::str(alive, first.use_count(), first == second, first != nullptr);
  first.reset();
  first = c10::intrusive_ptr<Counted>::reclaim(second.release());
  text += c10::str(alive, first.unique(), second.defined());
  first = nullptr;
  return text + c10::str(alive);
}

}  // namespace

FRAGMENT(m) {
  m.def("stored_values", stored_values);
  m.def("counted", counted);
  m.def("past_the_end",
        [](const c10::List<int64_t>& list) -> int64_t { return list[list.size()]; });
  m.def("wrong_kind", [] { return c10::IValue(1).toDouble(); });
}
