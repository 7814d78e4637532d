// Lean classes as members of pybind11's registry. They derive from its base class, so its own code
// in libtorch checks and frees their instances, and a full build can take, make and extend them.
#include <algorithm>

#include "runtime/cpython/embedded.h"
#include "runtime/libtorch/exports.h"
#include "runtime/libtorch/pybind_layouts.h"
#include "runtime/python/instances.h"
#include "runtime/python/keep_alive.h"

namespace torchwick::runtime {
namespace {

// The registry's key gives its version, which pybind_instances reads.
const LayoutCheck pybind_layout("pybind11", [] { return true; });

// Such a class has a real std::shared_ptr after its object. Any other has its Held::owner there,
// which pybind11 takes for a std::unique_ptr.
bool holds_shared_pointer(const Class& described) {
  return described.rules.is_shared != 0 && described.suits_pybind();
}

using SharedPointer = std::shared_ptr<void>;

SharedPointer& shared_pointer_in(void** slots) {
  return *reinterpret_cast<SharedPointer*>(slots + 1);
}

template <class End>
class PybindInstances final : public Instances {
  struct Info : pybind::TypeInfo {
    End end;
    const Class* described;
  };

 public:
  PybindInstances(pybind::Registry& registry, pybind::TypesByAddress* by_address, PyObject* base)
      : registry_(registry), by_address_(by_address), base_(base) {}

  PyObject* base() const override { return base_; }

  Reference make_type(const Class& described, PyObject* bases) override {
    Reference type =
        make_heap_type(described, type_of(base_), bases, PyType_GetSlot(base_, Py_tp_dealloc));
    auto* python = type.get();
    Info& info = infos_.emplace_front(Info{
        {python, &described.cpp_type, 0, 0, 1, refuse_allocation, adopt, destroy}, {}, &described});
    if (holds_shared_pointer(described)) {
      info.holder_words = 2;
      info.end.holder = pybind::kSharedPointer;
    }
    info.direct_conversions = &no_conversions_;
    registry_.bases[python] = {&info};
    return type;
  }

  // A base may be anywhere within a derived object, so pybind11 must use the conversions.
  void add_derived(const Class& base, const Derived& derived) override {
    auto& info = static_cast<Info&>(*registry_.bases.at(base.type).front());
    info.end.bits = pybind::kSimpleAncestors;
    info.casts_from_derived.emplace_back(&derived.described->cpp_type,
                                         reinterpret_cast<void*>(derived.to_base));
  }

  Held object_in(PyObject* instance, const Class& described) const override {
    void** slots = part_of(instance, described).slots;
    if (slots == nullptr || slots[0] == nullptr) {
      return {};
    }
    return holds_shared_pointer(described)
               ? Held{slots[0], nullptr, slots[1] != nullptr ? &shared_pointer_in(slots) : nullptr}
               : Held{slots[0], slots[1]};
  }

  void give_object(PyObject* instance, const Class& described, const Held& held) override {
    const pybind::Part part = part_of(instance, described);
    if (part.slots == nullptr) {
      described.destroy(held);
      throw std::runtime_error(described.name +
                               ".__init__ cannot make an object of a derived C++ class");
    }
    record(part, described, held);
  }

  Reference holder_of(const void* object, const Class& described) override {
    for (auto [entry, end] = registry_.instances.equal_range(object); entry != end; ++entry) {
      auto* instance = reinterpret_cast<PyObject*>(entry->second);
      if (described.is_of(instance) && object_in(instance, described).object == object) {
        return shared(instance);
      }
    }
    return {};
  }

  bool publish(const std::type_info& cpp_type, const Class* described) override {
    if (const auto found = registry_.types.find(cpp_type); found != registry_.types.end()) {
      const pybind::TypeInfo* earlier = found->second;
      if (earlier->adopt != adopt) {
        return false;
      }
      registry_.types.erase(found);
      if (by_address_ != nullptr) {
        std::erase_if(*by_address_, [&](const auto& entry) { return entry.second == earlier; });
      }
    }
    if (described != nullptr) {
      registry_.types[described->cpp_type] = registry_.bases.at(described->type).front();
    }
    return true;
  }

 private:
  // Without slots if the class is not itself one of the instance's bound bases.
  pybind::Part part_of(PyObject* object, const Class& described) const {
    auto* instance = reinterpret_cast<pybind::Instance*>(object);
    if (type_of(object) == described.type) {
      return {instance, 0, nullptr, instance->slots};
    }
    if (const auto bases = registry_.bases.find(type_of(object)); bases != registry_.bases.end()) {
      void** slots =
          instance->has_one_base ? instance->slots : static_cast<void**>(instance->slots[0]);
      for (size_t i = 0; i < bases->second.size(); ++i) {
        if (bases->second[i]->type == described.type) {
          return {instance, i, nullptr, slots};
        }
        slots += 1 + bases->second[i]->holder_words;
      }
    }
    return {};
  }

  void record(const pybind::Part& part, const Class& described, const Held& held) {
    pybind::Instance& instance = *part.instance;
    registry_.instances.emplace(held.object, &instance);
    part.slots[0] = held.object;
    part.slots[1] = held.owner;
    if (holds_shared_pointer(described)) {
      tw_holder* holder = held.holder();
      const void* shared = holder != nullptr ? holder->shared : held.shared;
      new (static_cast<void*>(part.slots + 1)) SharedPointer(
          shared != nullptr ? SharedPointer(*static_cast<const SharedPointer*>(shared), held.object)
                            : nullptr);
      if (holder != nullptr) {
        holder->release(holder);
      }
    }
    const bool has_holder = part.slots[1] != nullptr;
    if (instance.has_one_base) {
      instance.has_holder = has_holder;
      instance.is_registered = true;
    } else {
      static_cast<uint8_t*>(instance.slots[1])[part.index] =
          pybind::kRegistered | (has_holder ? pybind::kHeld : 0);
    }
  }

  // What a full build gets from an instance whose __init__ has not run.
  [[noreturn]] static void* refuse_allocation(size_t /*size*/) {
    throw std::runtime_error("this object's __init__ has not been called");
  }

  // For an instance that a full build has made, perhaps from a holder of the class's kind.
  static void adopt(pybind::Instance* instance, const void* holder) {
    auto& self = dynamic_cast<PybindInstances&>(instances());
    const auto& bases = self.registry_.bases.at(type_of(reinterpret_cast<PyObject*>(instance)));
    const Class& described = *static_cast<const Info*>(bases.front())->described;
    void* object = instance->slots[0];
    const bool is_shared = holder != nullptr && described.rules.is_shared != 0;
    self.record(
        {instance, 0, nullptr, instance->slots}, described,
        is_shared ? Held{object, nullptr, holder} : hold(described, object, instance->owns));
    if (holder != nullptr && !is_shared) {
      *static_cast<void**>(const_cast<void*>(holder)) = nullptr;
    }
  }

  static void destroy(pybind::Part& part) {
    const ExceptionAside pending;  // a destructor may run Python
    const Class& described = *static_cast<const Info*>(part.type)->described;
    void* object = std::exchange(part.slots[0], nullptr);
    if (holds_shared_pointer(described)) {
      const InBinary in_binary(described.is_thread_safe);
      shared_pointer_in(part.slots).reset();
    } else {
      described.destroy({object, part.slots[1]});
    }
    drop_kept_by(reinterpret_cast<PyObject*>(part.instance));
  }

  pybind::Registry& registry_;
  pybind::TypesByAddress* by_address_;
  PyObject* base_;
  std::forward_list<Info> infos_;
  std::vector<void*> no_conversions_;
};

}  // namespace

std::unique_ptr<Instances> pybind_instances() {
  // A free-threaded pybind11 guards its registry with locks of its own.
  if (is_free_threaded() || !pybind_layout.holds()) {
    return nullptr;
  }
  const Reference known = call_embedded("torch_facts.pybind_class", "");
  if (known.get() == Py_None) {
    return nullptr;
  }
  auto* type = known.get();
  auto* base = slot_of<PyObject>(type, Py_tp_base);
  PyObject* state = PyInterpreterState_GetDict(PyInterpreterState_Get());
  PyObject* key = nullptr;
  PyObject* capsule = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(state, &position, &key, &capsule) != 0;) {
    const std::string name = is_instance(key, PyUnicode_Type) ? to_string(key) : "";
    const bool is_12 = name.starts_with("__pybind11_internals_v12_");
    if (!(is_12 || name.starts_with("__pybind11_internals_v11_")) ||
        !name.ends_with("_libstdcpp_gxx_abi_1xxx_use_cxx11_abi_1__") ||
        PyCapsule_IsValid(capsule, nullptr) == 0) {
      continue;
    }
    auto* start = *static_cast<pybind::TypesByAddress**>(PyCapsule_GetPointer(capsule, nullptr));
    auto* registry =
        reinterpret_cast<pybind::Registry*>(is_12 && start != nullptr ? start + 1 : start);
    if (registry == nullptr || !registry->bases.contains(type)) {
      continue;  // not torch's
    }
    if (is_12) {
      return std::make_unique<PybindInstances<pybind::TypeInfoEnd12>>(*registry, start, base);
    }
    return std::make_unique<PybindInstances<pybind::TypeInfoEnd11>>(*registry, nullptr, base);
  }
  return nullptr;
}

}  // namespace torchwick::runtime
