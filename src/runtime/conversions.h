// Python objects to values and back, by the rules of pybind11's and torch's casters.
#pragma once

#include <torchwick/abi.h>

#include <forward_list>
#include <string>
#include <vector>

#include "runtime/python.h"

// Builds a bound function's result from the values that it adds.
struct tw_result_object {
  void add(const tw_value& value);

  torchwick::runtime::Reference root;

 private:
  struct Unfinished {
    PyObject* container;
    Py_ssize_t filled;
  };
  std::vector<Unfinished> unfinished_;
};

namespace torchwick::runtime {

// Where a torch.Tensor object keeps its at::Tensor. Checked when the runtime attaches.
inline void* tensor_impl_of(PyObject* tensor) { return *reinterpret_cast<void**>(tensor + 1); }

// Reads arguments, and keeps alive what their values point at.
class ArgumentReader {
 public:
  // pybind11 tries overloads twice, the first time without `convert`.
  explicit ArgumentReader(bool convert) : convert_(convert) {}

  // False if the object does not fit the type.
  bool read(const tw_type& type, PyObject* object, tw_value& out);

 private:
  bool read_sequence(const tw_type& type, PyObject* object, tw_value& out);
  bool read_int_array(PyObject* object, tw_value& out);

  bool convert_;
  std::forward_list<Reference> objects_;
  std::forward_list<std::vector<tw_value>> lists_;
  std::forward_list<std::vector<int64_t>> arrays_;
};

// For anything but a list or a tuple.
Reference to_python(const tw_value& value);

// A type as pybind11 writes it in a signature.
std::string annotation(const tw_type& type, bool is_result);

}  // namespace torchwick::runtime
