// ATen's and c10's helpers, built with lean and with full headers; test_differential_helpers.py
// compares the two. No stream is named here, so messages take the lean headers' own way.
#include <ATen/AccumulateType.h>
#include <ATen/EmptyTensor.h>
#include <ATen/NumericUtils.h>
#include <ATen/OpMathType.h>
#include <c10/core/CPUAllocator.h>
#include <c10/util/accumulate.h>
#include <c10/util/bit_cast.h>
#include <torch/csrc/autograd/VariableTypeUtils.h>
#include <torch/csrc/utils/tensor_flatten.h>
#include <torch/extension.h>

using torch::Tensor;
using Outcome = std::pair<std::vector<Tensor>, std::string>;
using Cases = std::map<std::string, Outcome (*)(Tensor, Tensor)>;

#define STEPS(name, ...)                                                               \
  cases[#name] = []([[maybe_unused]] Tensor x, [[maybe_unused]] Tensor y) -> Outcome { \
    __VA_ARGS__;                                                                       \
  }
#define TENSORS(name, ...) STEPS(name, return Outcome(std::vector<Tensor>{__VA_ARGS__}, ""))
#define TEXT(name, ...) STEPS(name, return Outcome({}, c10::str(__VA_ARGS__)))
#define DOES(name, ...) STEPS(name, __VA_ARGS__; return {})

#include "checks.h"
#include "functional.h"
#include "memory.h"
#include "names.h"

// In streams.cpp.
void log_to_stream(int count);
std::string class_thrown_by(void (*action)());

static void log_plainly(const Tensor& x, int way) {
  LOG(WARNING) << "sizes " << x.sizes() << ' ' << 1.5 << ' ' << true << ' ' << x.sizes().vec();
  LOG(INFO) << "not shown at first";
  LOG_IF(ERROR, way == 0) << x.scalar_type() << x.device();
  VLOG(1) << "never shown";
  DLOG(WARNING) << VLOG_IS_ON(2);
  C10_LOG_API_USAGE_ONCE("helpers.log");
  log_to_stream(101);
  if (way == 1) {
    c10::ShowLogInfoToStderr();
    LOG(INFO) << "shown now, at " << FLAGS_caffe2_log_level;
    FLAGS_caffe2_log_level = 2;
    LOG(WARNING) << "hidden now";
  }
  CHECK(way != 2) << "with " << way;
  DCHECK(way != 3);
  TORCH_DCHECK_LT(way, 4) << "more";
}

static std::string class_of(int which) {
  void (*const actions[])() = {
      [] { static_cast<void>(at::ones({2}).size(3)); },
      [] { static_cast<void>(at::linalg_inv(at::zeros({2, 2}))); },
      [] { at::ones({2}).split(1).at(2).zero_(); },
      [] { static_cast<void>(at::tensor_split(at::ones({2}), int64_t{1} << 61)); },
      [] { static_cast<void>(at::tensor_split(at::ones({2}), int64_t{1} << 58)); }};
  try {
    actions[which]();
  } catch (const c10::LinAlgError& error) {
    return c10::str("LinAlgError ", error.what_without_backtrace());
  } catch (const c10::Error& error) {
    return c10::str("Error ", error.what_without_backtrace());
  } catch (const std::exception&) {
    return class_thrown_by(actions[which]);
  }
  return "none";
}

static Cases& all_cases() {
  static Cases cases;
  return cases;
}

static Outcome run(const std::string& name, Tensor x, Tensor y) {
  return all_cases().at(name)(std::move(x), std::move(y));
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  Cases& cases = all_cases();
  add_checks(cases);
  add_functional(cases);
  add_transforms(cases);
  add_memory(cases);
  add_names(cases);
  m.def("names", [] {
    std::vector<std::string> names;
    for (const auto& entry : all_cases()) {
      names.push_back(entry.first);
    }
    return names;
  });
  m.def("run", torch::wrap_pybind_function(run));
  m.def("interpolate", torch::wrap_pybind_function(interpolate));
  m.def("owned", owned);
  m.def("released", [] { return std::exchange(released, 0); });
  m.def("log", log_plainly);
  m.def("class_of", class_of);
  m.def("too_long", [] { return at::tensor_split(at::ones({2}), int64_t{1} << 61); });
}
