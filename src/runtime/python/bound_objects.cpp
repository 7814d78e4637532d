#include "runtime/python/bound_objects.h"

#include "runtime/loader/loader.h"
#include "runtime/python/classes.h"
#include "runtime/python/enumerators.h"
#include "runtime/python/keep_alive.h"
#include "runtime/python/shared_classes.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

// Every kind of value as a tw_referred.
tw_referred referred_in(const tw_value& value, const Class& described) {
  if (value.tag == TW_REFERRED) {
    return *static_cast<const tw_referred*>(value.p);
  }
  return {value.tag == TW_OBJECT ? TW_BY_REFERENCE : TW_BY_OWNER,
          value.tag == TW_ENUM ? new_enumerator(*value.bound, value.i) : const_cast<void*>(value.p),
          nullptr,
          nullptr,
          nullptr,
          described.definition.copy,
          nullptr};
}

int32_t settled_policy(int32_t how, int32_t policy) {
  if (how == TW_BY_OWNER) {
    return TW_POLICY_TAKE_OWNERSHIP;
  }
  if (policy > TW_POLICY_AUTOMATIC_REFERENCE) {
    return policy;
  }
  if (how == TW_BY_REFERENCE) {
    return TW_POLICY_COPY;
  }
  return policy == TW_POLICY_AUTOMATIC ? TW_POLICY_TAKE_OWNERSHIP : TW_POLICY_REFERENCE;
}

bool is_duplicated(int32_t policy) { return policy == TW_POLICY_COPY || policy == TW_POLICY_MOVE; }

void* duplicate(const Class& described, const tw_referred& referred, bool may_move) {
  void* made = nullptr;
  if (may_move && referred.move != nullptr) {
    throw_if(referred.move(referred.object, &made));
  } else if (referred.copy != nullptr) {
    throw_if(referred.copy(referred.object, &made));
  } else {
    throw std::runtime_error(std::string("return_value_policy = ") + (may_move ? "move" : "copy") +
                             ", but type " + demangle(described.cpp_type.name()) + " is " +
                             (may_move ? "neither movable nor copyable!" : "non-copyable!"));
  }
  return made;
}

Held take(const Class& described, const tw_referred& referred, int32_t policy) {
  if (referred.holder != nullptr) {
    return {referred.object, referred.holder};
  }
  return hold(described,
              is_duplicated(policy) ? duplicate(described, referred, policy == TW_POLICY_MOVE)
                                    : referred.object,
              policy < TW_POLICY_REFERENCE);
}

// The most derived type of the object, if that is bound. Its own extension's binding comes first.
const Class* dynamic_class(const Class& declared, std::string_view name) {
  const Class* own = latest_class([&](const Class& each) {
    return each.extension_scope == declared.extension_scope && each.cpp_type.name() == name;
  });
  return own != nullptr ? own : latest_class([&](const Class& each) {
    return each.cpp_type.name() == name && PyType_IsSubtype(each.type, declared.type) != 0;
  });
}

}  // namespace

bool read_bound(const tw_class& bound, PyObject* object, tw_value& out) {
  const Class* own = own_class(bound);
  const void* held = own != nullptr && own->is_of(object) ? held_as(object, *own).object : nullptr;
  if (held == nullptr && (own != nullptr || is_borrowed(bound))) {
    held = foreign_object_in(object, bound, own);
  }
  out.p = held;
  if (held != nullptr && bound.type.tag == TW_ENUM) {
    out.i = load_enumerator(bound, held);
  }
  return held != nullptr;
}

Reference bound_to_python(const tw_value& value, Policy policy) {
  const Class* declared = find_class(*value.bound);
  if (declared == nullptr) {
    PyErr_Format(*PyExc_TypeError, "Unregistered type : %s", name_of(*value.bound).c_str());
    return {};
  }
  tw_referred referred = referred_in(value, *declared);
  if (referred.object == nullptr) {
    return shared(Py_None);
  }
  const Class* derived =
      referred.dynamic_name != nullptr ? dynamic_class(*declared, referred.dynamic_name) : nullptr;
  const bool is_new = value.tag == TW_ENUM || value.tag == TW_NEW_OBJECT;
  Reference instance = is_new               ? Reference()
                       : derived != nullptr ? instances().holder_of(referred.whole, *derived)
                                            : instances().holder_of(referred.object, *declared);
  if (instance) {
    if (referred.holder != nullptr) {
      referred.holder->release(referred.holder);
    }
    return instance;
  }
  const int32_t kind = settled_policy(referred.how, policy.kind);
  const Class* described = declared;
  if (derived != nullptr && !is_duplicated(kind)) {
    described = derived;
    referred.object = referred.whole;
  }
  const Held held = take(*described, referred, kind);
  // As in pybind11, a __new__ that Python has put on the class is not called.
  auto* allocate =
      slot_of<PyObject*(PyObject*, PyObject*, PyObject*)>(instances().base(), Py_tp_new);
  instance = checked(allocate(described->type, checked(PyTuple_New(0)).get(), nullptr));
  instances().give_object(instance.get(), *described, held);
  if (kind == TW_POLICY_REFERENCE_INTERNAL) {
    keep_alive(instance.get(), policy.parent);
  }
  return instance;
}

void construct(PyObject* instance, const Class& described, const tw_value& value) {
  instances().give_object(instance, described,
                          take(described, referred_in(value, described), TW_POLICY_TAKE_OWNERSHIP));
}

}  // namespace torchwick::runtime
