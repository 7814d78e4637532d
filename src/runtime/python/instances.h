// How Python objects hold the C++ objects of bound classes.
#pragma once

#include <memory>

#include "runtime/python/bound_class.h"

namespace torchwick::runtime {

class Instances {
 public:
  Instances() = default;
  Instances(const Instances&) = delete;
  Instances& operator=(const Instances&) = delete;
  virtual ~Instances() = default;

  // What every bound class derives from.
  virtual PyObject* base() const = 0;
  virtual Reference make_type(const Class& described, PyObject* bases) = 0;
  virtual void add_derived(const Class& base, const Derived& derived) = 0;

  // These take an instance of the class. The first finds only an object of exactly that class.
  virtual Held object_in(PyObject* instance, const Class& described) const = 0;
  virtual void give_object(PyObject* instance, const Class& described, const Held& held) = 0;

  // The instance that already holds this object, if there is one.
  virtual Reference holder_of(const void* object, const Class& described) = 0;

  // Makes `described` the type that full builds find for `cpp_type`, or with null, no lean class.
  // False if a full build has bound that type itself.
  virtual bool publish(const std::type_info& cpp_type, const Class* described) = 0;
};

// Real pybind11 objects, in the registry that torch and full builds share. Null unless that has a
// layout which this runtime knows.
std::unique_ptr<Instances> pybind_instances();
std::unique_ptr<Instances> own_instances();

// The first of those two that this process allows.
Instances& instances();

// With a holder, if the class has one of its own.
Held hold(const Class& described, void* object, bool is_owned);

// The instance's object as that class, of which its own may be a derived one.
Held held_as(PyObject* instance, const Class& wanted);

// A heap type that adds no field to its bases, for `Instances`.
Reference make_heap_type(const Class& described, PyObject* metaclass, PyObject* bases,
                         void* deallocate);

}  // namespace torchwick::runtime
