// pybind11/functional.h: Python's callables as std::function, and the other way round.
#pragma once

#include <torchwick_lean/py_function.h>

#include <functional>

namespace torchwick::lean {

// It may be called, copied and dropped in any thread.
template <class Result, class... Parameters>
class Callback {
 public:
  explicit Callback(handle function) : function_(function.inc_ref()) {}
  Callback(const Callback& other) : function_(other.function_) {
    const Guard gil(TW_GUARD_ACQUIRE_GIL);
    function_.inc_ref();
  }
  Callback& operator=(const Callback&) = delete;
  ~Callback() {
    if (Py_IsInitialized() != 0) {
      const Guard gil(TW_GUARD_ACQUIRE_GIL);
      function_.dec_ref();
    }
  }

  Result operator()(Parameters... arguments) const {
    const Guard gil(TW_GUARD_ACQUIRE_GIL);
    return from_python<Result>(function_(static_cast<Parameters&&>(arguments)...));
  }

 private:
  handle function_;
};

}  // namespace torchwick::lean

template <class Result, class... Parameters>
class pybind11::detail::type_caster<std::function<Result(Parameters...)>> {
  using Function = std::function<Result(Parameters...)>;
  PYBIND11_TYPE_CASTER(
      Function,
      const_name("collections.abc.Callable[[") +
          torchwick::lean::joined(", ", torchwick::lean::AnnotationOf<Parameters, true>()...) +
          const_name("], ") + torchwick::lean::AnnotationOf<Result>() + const_name("]"));

  bool load(handle source, bool convert) {
    if (function::check_(source)) {
      value = torchwick::lean::Callback<Result, Parameters...>(source);
    }
    return value || (convert && source.is_none());
  }
  static handle cast(Function given, return_value_policy policy, handle) {
    return given ? cpp_function(std::move(given), policy).release() : none().release();
  }
};
