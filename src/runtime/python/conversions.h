// Python objects as arguments, by the rules of pybind11's and torch's casters.
#pragma once

#include <torchwick/abi_python.h>

#include <forward_list>
#include <memory>
#include <string>
#include <vector>

#include "runtime/cpython/objects.h"

namespace torchwick::runtime {

// For a TW_PYTHON.
inline const tw_converter& converter_of(const tw_type& type) {
  return *reinterpret_cast<const tw_converter*>(type.items[0]);
}

// Reads arguments, and keeps alive what their values point at.
class ArgumentReader {
 public:
  // pybind11 tries overloads twice, the first time without `convert`.
  void allow_conversion(bool convert) { convert_ = convert; }

  // False if the object does not fit the type.
  bool read(const tw_type& type, PyObject* object, tw_value& out);

 private:
  bool read_sequence(const tw_type& type, PyObject* object, tw_value& out);
  bool read_array(const tw_type& type, PyObject* object, tw_value& out);
  bool read_dictionary(const tw_type& type, PyObject* object, tw_value& out);
  bool read_int_array(PyObject* object, tw_value& out);
  bool read_converted(const tw_type& type, PyObject* object, tw_value& out);

  struct Release {
    void operator()(tw_holder* holder) const { holder->release(holder); }
  };

  bool convert_ = true;
  std::forward_list<Reference> objects_;
  std::forward_list<std::unique_ptr<tw_holder, Release>> holders_;
  std::forward_list<std::vector<tw_value>> lists_;
  std::forward_list<std::vector<int64_t>> arrays_;
};

}  // namespace torchwick::runtime
