// Python's own objects. Built with lean and with full headers; test_differential_objects.py
// compares the two. torch's types are left to ../bindings.h, so that the full build is short.
#define PY_SSIZE_T_CLEAN
#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/operators.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <thread>
#include <variant>

namespace pybind11 {
class function;
}
namespace py = pybind11;
using namespace py::literals;

// All share one instantiation.
#define ON(name, ...) \
  m.def(#name, +[]([[maybe_unused]] py::object x) -> py::object { __VA_ARGS__; })
#define GIVES(name, ...) ON(name, return __VA_ARGS__)
#define ALL(name, ...) ON(name, return py::make_tuple(__VA_ARGS__))

template <class T>
T echo(T value) {
  return value;
}

#include "arrays.h"
#include "builtins.h"
#include "casters.h"
#include "cpython.h"
#include "ownership.h"

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  define_builtins(m);
  define_calls(m);
  define_exceptions(m);
  define_casters(m);
  define_parameters(m);
  define_ownership(m);
  define_families(m);
  define_operators(m);
  define_buffers(m);
  define_arrays(m);
  define_cpython(m);
}
