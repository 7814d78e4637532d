// Results as Python objects.
#pragma once

#include <torchwick/abi.h>

#include <vector>

#include "runtime/python/bound_objects.h"
#include "runtime/table/run_function.h"

namespace torchwick::runtime {

class PythonResult final : public tw_result_object {
 public:
  // A constructor's result goes into `constructed`, an instance of `described`.
  explicit PythonResult(Policy policy, PyObject* constructed = nullptr,
                        const Class* described = nullptr)
      : policy_(policy), constructed_(constructed), described_(described) {}

  Policy policy() const { return policy_; }
  // Whether `add` has thrown for a value with no Python form. An exception may be set that says
  // why.
  bool has_failed() const { return has_failed_; }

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

  Policy policy_;
  bool has_failed_ = false;
  PyObject* constructed_;
  const Class* described_;
  Reference root_;
  std::vector<Unfinished> unfinished_;
};

// For a default argument or an attribute.
Reference to_python(const tw_value& value);

}  // namespace torchwick::runtime
