// Who owns a bound object: policies, holders and keep_alive. Then bases, pickling and operators.
#pragma once

// Each build has its own of these types, and its own log.
namespace {

std::vector<std::string> events;

struct Part {
  explicit Part(int id = 0) : id(id) {}
  Part(const Part& other) : id(other.id) { events.push_back("copy " + std::to_string(id)); }
  Part(Part&& other) noexcept : id(std::exchange(other.id, -1)) {}
  Part& operator=(const Part&) = default;
  ~Part() {
    if (id >= 0) {
      events.push_back("end " + std::to_string(id));
    }
  }
  int id;
};

struct Whole {
  Whole() { parts.emplace_back(2); }
  explicit Whole(Part* used) : used(used) {}
  ~Whole() { events.push_back("whole " + std::to_string(used != nullptr ? used->id : 0)); }
  Part first{1};
  std::vector<Part> parts;
  Part* used = nullptr;
};

struct Shared : std::enable_shared_from_this<Shared> {
  explicit Shared(int id) : part(id) {}
  Part part;
};
struct Plainly {
  Part part{7};
  std::vector<std::unique_ptr<int>> only_seems_copyable;
};
struct Unowned {};
struct Lasting {
 private:
  ~Lasting() = default;
};

struct Named {
  std::string name = "named";
};
struct Animal {
  virtual ~Animal() = default;
  virtual std::string sound() const = 0;
  Part part{3};
};
struct Dog : Named, Animal {
  std::string sound() const override { return "woof"; }
};
struct Puppy : Dog {
  std::string sound() const override { return "yip"; }
};
struct Stray : Dog {};
struct Unlisted : Dog {};
struct Label {
  int id = 2;
};
struct Tag : Label {};

struct Money {
  int cents;
  Money operator+(const Money& other) const { return {cents + other.cents}; }
  Money operator*(int times) const { return {cents * times}; }
  friend Money operator-(int from, const Money& money) { return {from - money.cents}; }
  Money& operator+=(const Money& other) { return cents += other.cents, *this; }
  Money operator-() const { return {-cents}; }
  bool operator==(const Money& other) const { return cents == other.cents; }
  friend bool operator<(int limit, const Money& money) { return limit < money.cents; }
};

}  // namespace

inline void define_ownership(py::module_& m) {
  using Policy = py::return_value_policy;
  m.def("events", [] { return std::exchange(events, {}); });
  py::class_<Part>(m, "Part").def(py::init<int>()).def_readwrite("id", &Part::id);
  py::class_<Whole> whole(m, "Whole");
  whole.def(py::init<>())
      .def(py::init<Part*>(), py::keep_alive<1, 2>())
      .def(py::init([](int id) { return id != 0 ? new Whole() : nullptr; }))
      .def(py::init([](const std::string&) { return std::make_unique<Whole>(); }))
      .def_readwrite("first", &Whole::first)
      .def_readonly("parts", &Whole::parts)
      .def_property_readonly(
          "copied", [](Whole& self) -> Part& { return self.first; }, Policy::copy)
      .def_property(
          "id", [](Whole& self) { return self.first.id; },
          [](Whole& self, int id) -> Whole& { return self.first.id = id, self; }, "Its id.")
      .def(
          "use", [](Whole& self, Part& part) { self.used = &part; }, py::keep_alive<1, 2>())
      .def(
          "used", [](Whole& self) { return self.used; }, Policy::reference)
      .def(
          "listed", [](Whole& self) { return std::set<int>{self.first.id}; },
          py::keep_alive<0, 1>());
  for (const Policy policy : {Policy::automatic, Policy::automatic_reference, Policy::copy,
                              Policy::move, Policy::reference, Policy::reference_internal}) {
    const std::string name = "first_" + std::to_string(static_cast<int>(policy));
    whole.def(name.c_str(), [](Whole& self) -> Part& { return self.first; }, policy);
  }
  m.def("new_part", [](int id) { return id != 0 ? new Part(id) : nullptr; });
  m.def("unique_part", [] { return std::make_unique<Part>(5); });
  m.def(
      "const_parts", []() -> const std::vector<Part> { return std::vector<Part>(1); },
      Policy::reference);
  GIVES(cast_pointer, py::cast(&x.cast<Whole&>().first));
  GIVES(cast_reference, py::cast(x.cast<Whole*>()->first));
  GIVES(cast_owned, py::cast(new Part(6), Policy::take_ownership));
  ALL(of_type, py::isinstance<Part>(x), py::type::of<Part>());

  py::class_<Shared, std::shared_ptr<Shared>>(m, "Shared")
      .def(py::init<int>())
      .def(py::init([] { return std::make_shared<Shared>(9); }))
      .def("owners", [](Shared& self) { return self.shared_from_this().use_count(); });
  py::class_<Plainly, std::shared_ptr<Plainly>>(m, "Plainly", py::is_final()).def(py::init<>());
  static std::shared_ptr<Shared> kept;
  m.def("keep", [](std::shared_ptr<Shared> given) { kept = std::move(given); });
  m.def("kept", [] { return kept; });
  m.def("kept_by_pointer", [] { return kept.get(); });
  m.def("share_plainly",
        [](const std::shared_ptr<const Plainly>& given) { return given.use_count() > 1; });
  py::class_<Unowned, std::shared_ptr<Unowned>>(m, "Unowned")
      .def("share", [](const std::shared_ptr<Unowned>&) {});
  m.def(
      "unowned",
      [] {
        static Unowned one;
        return &one;
      },
      Policy::reference);
  m.def("share_part", [](const std::shared_ptr<Part>&) {});
  const py::class_<Lasting, std::unique_ptr<Lasting, py::nodelete>> lasting(m, "Lasting");
  m.def("lasting", [] {
    static auto* one = new Lasting();
    return one;
  });
}

inline void define_families(py::module_& m) {
  py::class_<Named>(m, "Named").def(py::init<>()).def_readwrite("name", &Named::name);
  py::class_<Animal>(m, "Animal").def("sound", &Animal::sound).def_readonly("part", &Animal::part);
  py::class_<Dog, Named, Animal>(m, "Dog").def(py::init<>());
  py::class_<Puppy, Dog>(m, "Puppy").def(py::init<>());
  const py::class_<Stray, Dog> stray(m, "Stray");
  py::class_<Label> label(m, "Label");
  label.def_readonly("id", &Label::id);
  py::class_<Tag>(m, "Tag", label).def(py::init<>());
  m.def("animal", [](int kind) -> std::unique_ptr<Animal> {
    return kind == 0 ? std::unique_ptr<Animal>(new Puppy())
                     : std::unique_ptr<Animal>(new Unlisted());
  });
  m.def("same_animal", [](Animal& animal) -> Animal& { return animal; });
  m.def("name_of", [](const Named* given) { return given->name; });
  m.def("as_label", [](Tag& tag) -> Label& { return tag; });
}

inline void define_operators(py::module_& m) {
  py::class_<Money>(m, "Money")
      .def(py::init<int>())
      .def(py::self + py::self)
      .def(py::self * int())
      .def(int() - py::self)
      .def(py::self += py::self)
      .def(-py::self)
      .def(py::self == py::self)  // NOLINT(misc-redundant-expression)
      .def(int() < py::self)
      .def(
          "__and__", [](const Money& a, const Money& b) { return a.cents & b.cents; },
          py::is_operator())
      .def("__repr__", [](const Money& self) { return std::to_string(self.cents); })
      .def(py::pickle([](const Money& self) { return py::make_tuple(self.cents); },
                      [](const py::tuple& state) { return Money{state[0].cast<int>()}; }));
}
