// torch::class_, and IValue as a kernel's type, built with lean and with full headers.
// test_differential_classes.py compares the two.
#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/custom_class.h>
#include <torch/library.h>

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

namespace {

using at::Tensor;
using c10::IValue;

int64_t living = 0;

struct Pile : torch::CustomClassHolder {
  Pile(std::string given, std::vector<int64_t> first)
      : label(std::move(given)), items(std::move(first)) {
    ++living;
  }
  Pile(const Pile&) = delete;
  Pile& operator=(const Pile&) = delete;
  ~Pile() override { --living; }

  void push(int64_t item, int64_t times) { items.insert(items.end(), times, item); }
  int64_t top() const {
    TORCH_CHECK_INDEX(!items.empty(), label, " is empty");
    return items.back();
  }

  std::string label;
  std::vector<int64_t> items;
  Tensor weights = at::ones({2});
};
using PilePointer = c10::intrusive_ptr<Pile>;
using PileState = std::tuple<std::string, std::vector<int64_t>>;

struct Anything : torch::jit::CustomClassHolder {
  explicit Anything(IValue given) : held(std::move(given)) {}
  IValue held;
};
using AnythingPointer = c10::intrusive_ptr<Anything>;

std::string described(const IValue& value) {
  std::string text = value.tagKind();
  if (value.isTuple()) {
    for (const IValue& item : value.toTuple()->elements()) {
      text += " " + described(item);
    }
  } else if (value.isList()) {
    text += c10::str(value.isIntList(), value.isDoubleList(), value.isTensorList());
    for (const IValue& item : value.toList().vec()) {
      text += " " + described(item);
    }
  } else if (value.isObject()) {
    text += value.toCustomClass<Pile>()->label;
  } else if (value.isScalar()) {
    text += c10::str(value.toScalar());
  }
  return "<" + text + ">";
}

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how it is used
const auto registered =
    torch::class_<Anything>(C10_STRINGIZE(TORCH_EXTENSION_NAME), "Anything")
        .def(torch::init([](const IValue& held) { return c10::make_intrusive<Anything>(held); }),
             "", {torch::arg("held") = std::vector<double>{0.5}})
        .def_readwrite("held", &Anything::held)
        .def_pickle(
            [](const AnythingPointer& self) -> IValue {
              return c10::ivalue::Tuple::create({IValue(1), self->held});
            },
            [](const IValue& state) {
              return c10::make_intrusive<Anything>(state.toTupleRef().elements()[1]);
            });

void define_pile(torch::Library& m) {
  m.class_<Pile>("Pile")
      .def(torch::init<std::string, std::vector<int64_t>>(), "Makes one.")
      .def("push", &Pile::push, "Adds.", {torch::arg("item"), torch::arg("times") = 1})
      .def("top", &Pile::top)
      .def("if", [](const PilePointer& self) { return self; })
      .def("owners", [](const PilePointer& self) { return int64_t{self.use_count()}; })
      .def("split",
           [](const PilePointer& self, at::ScalarType type) {
             return std::tuple(self->weights.to(type),
                               c10::make_intrusive<Pile>("half", self->items));
           })
      .def("by_name",
           [](const PilePointer& self, const c10::Dict<std::string, PilePointer>& others) {
             others.insert(self->label, self);
             return others;
           })
      .def_static("living", [] { return living; })
      .def_readonly("items", &Pile::items)
      .def_readwrite("weights", &Pile::weights)
      .def_property(
          "label", [](const PilePointer& self) { return self->label; },
          [](const PilePointer& self, const std::string& label) { self->label = label + "!"; })
      .def_pickle([](const PilePointer& self) { return PileState(self->label, self->items); },
                  [](PileState state) {
                    return c10::make_intrusive<Pile>(std::get<0>(state), std::get<1>(state));
                  });
}

// It calls the operator of that name with a list and a dictionary that it keeps.
std::string after_changes(const std::string& name, bool fails) {
  const auto op = c10::Dispatcher::singleton()
                      .findSchemaOrThrow(name.c_str(), "")
                      .typed<void(const c10::List<int64_t>&,
                                  const std::optional<c10::Dict<std::string, int64_t>>&, bool)>();
  const c10::List<int64_t> list = {1, 2};
  const c10::Dict<std::string, int64_t> dict;
  dict.insert("a", 1);
  std::string text;
  try {
    op.call(list, dict, fails);
  } catch (const c10::Error&) {
    text = "failed ";
  }
  for (const auto& entry : dict) {
    text += c10::str(entry.key(), entry.value());
  }
  return c10::str(text, at::IntArrayRef(list.vec()));
}

}  // namespace

#define FRAGMENT(name, m) TORCH_LIBRARY_FRAGMENT(name, m)
FRAGMENT(TORCH_EXTENSION_NAME, m) {
  define_pile(m);
  m.def("weigh", [](const Tensor& x, const PilePointer& pile) { return x * pile->weights; });
  m.def("labels",
        [](const std::vector<PilePointer>& piles, const std::optional<PilePointer>& more) {
          std::string text = more ? (*more)->label : "";
          for (const PilePointer& pile : piles) {
            text += pile->label;
          }
          return text;
        });
  m.def("made", [] { return torch::make_custom_class<Pile>("made", std::vector<int64_t>{4}); });
  m.def("described", described);
  m.def("same", [](const IValue& value) { return value; });
  m.def("as_pile", [](const IValue& value) { return value.toCustomClass<Pile>(); });
  m.def("assorted", [](const Tensor& x) -> IValue {
    return std::tuple(x, 1.5, std::string("a"), std::vector<std::vector<int64_t>>{{1}, {}},
                      std::tuple(true, IValue()), x.device());
  });
  m.def("waited", [](const Tensor& x) { return c10d::wait_tensor(x); });
  m.def("change", [](const c10::List<int64_t>& list,
                     const std::optional<c10::Dict<std::string, int64_t>>& dict, bool fails) {
    list.push_back(3);
    list.set(0, 7);
    if (dict) {
      dict->insert("b", 2);
      dict->erase("a");
    }
    TORCH_CHECK(!fails, "it fails");
  });
  m.def("after_changes", after_changes);
}
