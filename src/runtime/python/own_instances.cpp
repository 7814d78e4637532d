// Instances that owe nothing to pybind11. A full build can take them, but cannot make them.
#include <map>
#include <mutex>

#include "runtime/python/instances.h"
#include "runtime/python/keep_alive.h"
#include "runtime/python/scope.h"

namespace torchwick::runtime {
namespace {

// A Python class may have several bound bases, each with its object.
struct OwnPart {
  Held held;
  const Class* of;
  OwnPart* next;
};

struct OwnInstance {
  OwnPart* first;
  PyObject* weak_references;
};

OwnInstance& own_instance(PyObject* object) { return body_of<OwnInstance>(object); }

template <class Test>
Held held_where(PyObject* instance, const Test& test) {
  const OwnPart* part = own_instance(instance).first;
  while (part != nullptr && !test(part->of->type)) {
    part = part->next;
  }
  return part != nullptr ? part->held : Held();
}

bool lacks_object_for(PyObject* instance, PyObject* type) {
  const auto is_derived = [&](PyObject* each) { return PyType_IsSubtype(each, type) != 0; };
  return held_where(instance, is_derived).object == nullptr &&
         latest_class([&](const Class& each) { return each.type == type; }) != nullptr;
}

int refuse_construction(PyObject* self, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyErr_Format(*PyExc_TypeError, "%s: No constructor defined!", type_name(type_of(self)));
  return -1;
}

class OwnInstances final : public Instances {
  using Key = std::pair<const void*, const Class*>;

 public:
  OwnInstances() {
    PySlot slots[] = {{Py_tp_call, reinterpret_cast<void*>(construct)}, {}};
    PyTypeSpec spec = {"torchwick.bound_type", 0, 0, Py_TPFLAGS_BASETYPE, slots};
    metaclass_ = checked(PyType_FromSpecWithBases(&spec, PyType_Type));

    static PyMemberDef members[] = {
        {"__weaklistoffset__", Py_T_PYSSIZET,
         static_cast<Py_ssize_t>(object_header_size + offsetof(OwnInstance, weak_references)),
         Py_READONLY, nullptr},
        {}};
    PySlot base_slots[] = {{Py_tp_new, reinterpret_cast<void*>(PyType_GenericNew)},
                           {Py_tp_init, reinterpret_cast<void*>(refuse_construction)},
                           {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                           {Py_tp_members, static_cast<void*>(members)},
                           {}};
    spec = {"torchwick.bound_object", static_cast<int>(object_header_size + sizeof(OwnInstance)), 0,
            Py_TPFLAGS_BASETYPE, base_slots};
    base_ = checked(PyType_FromSpecWithBases(&spec, nullptr));
  }

  PyObject* base() const override { return base_.get(); }

  Reference make_type(const Class& described, PyObject* bases) override {
    return make_heap_type(described, metaclass_.get(), bases, reinterpret_cast<void*>(deallocate));
  }

  void add_derived(const Class& /*base*/, const Derived& /*derived*/) override {}

  Held object_in(PyObject* instance, const Class& described) const override {
    return held_where(instance, [&](PyObject* each) { return each == described.type; });
  }

  void give_object(PyObject* instance, const Class& described, const Held& held) override {
    OwnPart*& first = own_instance(instance).first;
    first = new OwnPart{held, &described, first};
    exchange({held.object, &described}, checked(PyWeakref_NewRef(instance, nullptr)));
  }

  Reference holder_of(const void* object, const Class& described) override {
    std::unique_lock lock(mutex_);
    const auto found = holders_.find({object, &described});
    const Reference weak(found != holders_.end() ? new_reference(found->second.get()) : nullptr);
    lock.unlock();
    Reference holder = weak ? call_object(weak.get(), "") : Reference();
    return holder.get() != Py_None ? std::move(holder) : Reference();
  }

  bool publish(const std::type_info& /*cpp_type*/, const Class* /*described*/) override {
    return true;
  }

 private:
  static PyObject* construct(PyObject* type, PyObject* arguments, PyObject* keywords) {
    Reference self(slot_of<PyObject*(PyObject*, PyObject*, PyObject*)>(PyType_Type, Py_tp_call)(
        type, arguments, keywords));
    const Reference classes(self ? PyObject_GetAttrString(type_of(self.get()), "__mro__")
                                 : nullptr);
    if (!classes) {
      return nullptr;
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(classes.get()); ++i) {
      PyObject* each = PyTuple_GetItem(classes.get(), i);
      if (lacks_object_for(self.get(), each)) {
        return PyErr_Format(*PyExc_TypeError,
                            "%s.__init__() must be called when overriding __init__",
                            type_name(each));
      }
    }
    return self.release();
  }

  static void deallocate(PyObject* self) {
    OwnInstance& instance = own_instance(self);
    if (instance.weak_references != nullptr) {
      PyObject_ClearWeakRefs(self);
    }
    while (const std::unique_ptr<OwnPart> part{instance.first}) {
      instance.first = part->next;
      dynamic_cast<OwnInstances&>(instances()).exchange({part->held.object, part->of}, {});
      part->of->destroy(part->held);
    }
    drop_kept_by(self);
    PyObject* type = type_of(self);
    slot_of<void(void*)>(type, Py_tp_free)(self);
    Py_DecRef(type);
  }

  // Gives what was there, so that it is dropped outside the lock.
  Reference exchange(const Key& key, Reference weak) {
    const std::scoped_lock lock(mutex_);
    auto previous = holders_.extract(key);
    if (weak) {
      holders_.emplace(key, std::move(weak));
    }
    return previous ? std::move(previous.mapped()) : Reference();
  }

  Reference metaclass_;
  Reference base_;
  std::mutex mutex_;
  std::map<Key, Reference> holders_;  // weak references
};

}  // namespace

std::unique_ptr<Instances> own_instances() { return std::make_unique<OwnInstances>(); }

}  // namespace torchwick::runtime
