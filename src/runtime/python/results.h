// Results as Python objects.
#pragma once

#include <torchwick/abi.h>

#include <vector>

#include "runtime/cpython/objects.h"
#include "runtime/table/run_function.h"

namespace torchwick::runtime {

struct Class;

class PythonResult final : public tw_result_object {
 public:
  // A constructor's result goes into `constructed`, an instance of `described`.
  explicit PythonResult(PyObject* constructed = nullptr, const Class* described = nullptr)
      : constructed_(constructed), described_(described) {}

  void add(const tw_value& value) override;
  // None if nothing was added.
  Reference take() { return root_ ? std::move(root_) : shared(Py_None); }

 private:
  struct Unfinished {
    Reference container;
    Py_ssize_t filled;
    Py_ssize_t size;
    int64_t tag;  // a dictionary's keys and values are first gathered in a list
  };

  void add_attached(const tw_value& value);

  PyObject* constructed_;
  const Class* described_;
  Reference root_;
  std::vector<Unfinished> unfinished_;
};

// For anything but a container.
Reference to_python(const tw_value& value);

}  // namespace torchwick::runtime
