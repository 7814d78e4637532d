// The objects behind a Generator, torch's default ones, and the Philox state that a kernel takes.
#pragma once

#include <torchwick_lean/call.h>
#include <torchwick_lean/generator.h>

namespace at {
inline namespace torchwick_v1 {

inline Tensor Generator::get_state() const {
  return Tensor::torchwick_adopt(torchwick::lean::ask(handle_, TW_GENERATOR_GET_STATE).tensor);
}
inline void Generator::set_state(const Tensor& state) {
  torchwick::lean::ask(handle_, TW_GENERATOR_SET_STATE,
                       reinterpret_cast<uintptr_t>(state.torchwick_handle()));
}

// During graph capture the seed and the offset are read from device memory at each replay.
struct PhiloxCudaState {
  PhiloxCudaState() = default;
  PhiloxCudaState(uint64_t seed, uint64_t offset) : seed_{seed}, offset_{offset} {}

  union Payload {
    uint64_t val;
    int64_t* ptr;
  };
  Payload seed_{};
  Payload offset_{};
  uint64_t offset_intragraph_ = 0;
  bool captured_ = false;
};

struct CPUGeneratorImpl : torchwick::lean::GeneratorMethods {
  explicit CPUGeneratorImpl(tw_generator handle) : GeneratorMethods(handle) {}
  static DeviceType device_type() { return kCPU; }
  uint32_t random() { return static_cast<uint32_t>(number(TW_GENERATOR_RANDOM)); }
  uint64_t random64() { return number(TW_GENERATOR_RANDOM64); }

  std::mutex& mutex_ = find_mutex();
};

struct CUDAGeneratorImpl : torchwick::lean::GeneratorMethods {
  explicit CUDAGeneratorImpl(tw_generator handle) : GeneratorMethods(handle) {}
  static DeviceType device_type() { return kCUDA; }
  std::pair<uint64_t, uint64_t> philox_engine_inputs(uint64_t increment) {
    const tw_value inputs = torchwick::lean::ask(handle_, TW_GENERATOR_PHILOX_INPUTS, increment);
    return {inputs.i, inputs.size};
  }
  PhiloxCudaState philox_cuda_state(uint64_t increment) {
    tw_value graph;
    const tw_value inputs =
        torchwick::lean::ask(handle_, TW_GENERATOR_PHILOX_STATE, increment, &graph);
    PhiloxCudaState state(static_cast<uint64_t>(inputs.i), static_cast<uint64_t>(inputs.size));
    state.offset_intragraph_ = static_cast<uint64_t>(graph.i);
    state.captured_ = graph.size != 0;
    return state;
  }

  std::mutex& mutex_ = find_mutex();
};

template <class Impl>
Impl* check_generator(const std::optional<Generator>& generator) {
  TORCH_CHECK(generator.has_value(), "Expected Generator but received nullopt");
  TORCH_CHECK(generator->defined(), "Generator with undefined implementation is not allowed");
  const DeviceType type = generator->device().type();
  TORCH_CHECK(type == Impl::device_type(), "Expected a '", Impl::device_type(),
              "' device type for generator but found '", type, "'");
  return generator->template get<Impl>();
}

template <class Impl>
Impl* get_generator_or_default(const std::optional<Generator>& given, const Generator& fallback) {
  return check_generator<Impl>(given && given->defined() ? *given : fallback);
}

}  // namespace torchwick_v1
}  // namespace at

namespace torchwick::lean {

constexpr int kCpuGenerator = -2;

inline at::Generator obtain_generator(tw_generator_action action, int device) {
  return at::Generator::torchwick_adopt(
      ask(nullptr, action, static_cast<uint64_t>(int64_t{device})).p);
}

// torch gives these by reference, and keeps them until the process ends.
inline const at::Generator& default_generator(int device) {
  static at::Generator* kept[128 - kCpuGenerator];
  static std::mutex mutex;
  at::Generator generator = obtain_generator(TW_GENERATOR_DEFAULT, device);
  const int index = device == kCpuGenerator ? device : generator.device().index();
  const std::scoped_lock lock(mutex);
  at::Generator*& slot = kept[index - kCpuGenerator];
  slot = slot != nullptr ? slot : new at::Generator(std::move(generator));
  return *slot;
}

}  // namespace torchwick::lean

namespace at {
namespace detail {
inline namespace torchwick_v1 {
inline const Generator& getDefaultCPUGenerator() {
  return torchwick::lean::default_generator(torchwick::lean::kCpuGenerator);
}
inline Generator createCPUGenerator(uint64_t seed = 67280421310721) {
  Generator generator =
      torchwick::lean::obtain_generator(TW_GENERATOR_NEW, torchwick::lean::kCpuGenerator);
  generator.set_current_seed(seed);
  return generator;
}
}  // namespace torchwick_v1
}  // namespace detail

inline namespace torchwick_v1 {
inline void manual_seed(uint64_t seed) {
  Generator generator = detail::getDefaultCPUGenerator();
  {
    const std::scoped_lock lock(generator.mutex());
    generator.set_current_seed(seed);
  }
  torchwick::lean::torch_state(TW_CUDA_SEED_ALL, static_cast<int64_t>(seed));
}
}  // namespace torchwick_v1
}  // namespace at
