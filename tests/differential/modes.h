// Gradient modes, device guards, threads and generators.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>

inline std::vector<Tensor> observed(const Tensor& x) {
  return {x * 2, x.view({-1}), torch::ones({1}),
          torch::tensor({at::GradMode::is_enabled(), c10::InferenceMode::is_enabled()})};
}

// What happens under the guard, and then after it.
template <class Guard, auto... Arguments>
std::vector<Tensor> under(const Tensor& x) {
  std::vector<Tensor> results;
  {
    const Guard guard{Arguments...};
    results = observed(x);
  }
  for (const Tensor& after : observed(x)) {
    results.push_back(after);
  }
  return results;
}

inline void define_modes(py::module_& m) {
  CASE(no_grad, under<torch::NoGradGuard>(x));
  CASE(with_grad, under<at::AutoGradMode, true>(x));
  CASE(inference, under<c10::InferenceMode>(x));
  CASE(no_inference, under<c10::InferenceMode, false>(x));
  CASE(below_autograd, under<at::AutoDispatchBelowAutograd>(x));
  CASE(below_views, under<at::AutoDispatchBelowADInplaceOrView>(x));
  STEPS(device_guards, c10::DeviceGuard guard(x.device()); guard.reset_device(y.device());
        const at::OptionalDeviceGuard optional(at::device_of(x)); return x.dim());
  m.def("settings", [] {
    return Numbers{at::globalContext().deterministicAlgorithms(),
                   at::globalContext().deterministicAlgorithmsWarnOnly(),
                   at::globalContext().allowTF32CuBLAS(),
                   torch::cuda::is_available(),
                   torch::cuda::device_count(),
                   at::get_num_threads()};
  });
}

inline void define_threads(py::module_& m) {
  m.def("shares", [](int threads, int64_t begin, int64_t end, int64_t grain) {
    const int before = at::get_num_threads();
    at::set_num_threads(threads);
    std::vector<Numbers> shares(threads);
    at::parallel_for(begin, end, grain, [&](int64_t first, int64_t last) {
      shares[at::get_thread_num()] = {first, last, at::in_parallel_region()};
    });
    const float sum = at::parallel_reduce(
        begin, end, grain, 0.0F,
        [](int64_t first, int64_t last, float total) {
          for (int64_t i = first; i < last; ++i) {
            total += 1.0F / (0.3F + static_cast<float>(i));
          }
          return total;
        },
        std::plus<>());
    at::set_num_threads(before);
    return std::pair(shares, sum);
  });
  STEPS(failure_in_a_thread, at::parallel_for(0, 2, 1, [&](int64_t, int64_t last) {
          TORCH_CHECK_INDEX(last < 2, "rank ", x.dim());
        }));
}

inline void define_generators(py::module_& m) {
  m.def("draw", [](std::optional<at::Generator> given) {
    auto* generator = at::get_generator_or_default<at::CPUGeneratorImpl>(
        given, at::detail::getDefaultCPUGenerator());
    const Tensor drawn = torch::randn({3}, given) + torch::empty({3}).uniform_(0, 1, given);
    const std::scoped_lock lock(generator->mutex_);
    const uint32_t narrow = generator->random();
    return std::tuple(drawn, narrow, generator->random64(), generator->current_seed());
  });
  STEPS(own_generator, at::Generator first = at::detail::createCPUGenerator(5);
        const Tensor state = first.get_state(); at::Generator second = first.clone();
        const Tensor a = at::rand({2}, first); first.set_state(state); second.set_current_seed(9);
        TORCH_CHECK(first != second && first.device().is_cpu());
        return std::vector<Tensor>{a, at::rand({2}, first), at::rand({2}, second),
                                   at::rand({2}, at::detail::createCPUGenerator())});
  CASE(seeded, (torch::manual_seed(3), at::randn_like(x)));
  CASE(generator_offset, at::detail::getDefaultCPUGenerator().get_offset());
}
