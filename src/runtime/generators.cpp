#include "runtime/generators.h"

#include <atomic>
#include <cstring>
#include <mutex>

#include "runtime/cuda.h"
#include "runtime/tensors.h"

namespace torchwick::runtime {
namespace {

// A bit beside the counts. While C++ has a reference too, the Python object is kept alive.
constexpr uint64_t kHasPythonObject = uint64_t{1} << 63;

// The start of c10::GeneratorImpl.
struct RawGenerator {
  void* functions;
  std::atomic<uint64_t> references;  // the low half counts the strong ones
  std::mutex mutex;
  RawDevice device;
};

struct RawPhilox {
  int64_t seed;
  int64_t offset;
  int64_t offset_within_graph;
  bool captured;
};

RawDevice device_of(void* generator) {
  return TORCHWICK_FUNCTION("_ZNK3c1013GeneratorImpl6deviceEv", RawDevice(void*))(generator);
}

// The order of the virtual functions is not relied on, so the class's own function is called.
#define TORCHWICK_METHOD(generator, qualifier, method, ...)                               \
  (is_cuda(generator)                                                                     \
       ? TORCHWICK_FUNCTION("_ZN" qualifier "2at17CUDAGeneratorImpl" method, __VA_ARGS__) \
       : TORCHWICK_FUNCTION("_ZN" qualifier "2at16CPUGeneratorImpl" method, __VA_ARGS__))

bool is_cuda(void* generator) {
  const int8_t type = device_of(generator).type;
  if (type != kCpu && type != kCuda) {
    throw_torch_error(
        "a lean extension can use only CPU and CUDA generators; rebuild it with headers=\"full\"");
  }
  return type == kCuda;
}

void* obtain(bool is_default, int64_t device) {
  using Reference = void* const*;
  const auto index = static_cast<int8_t>(device);
  if (is_default) {
    void* generator =
        device < -1 ? *TORCHWICK_FUNCTION("_ZN2at6detail22getDefaultCPUGeneratorEv", Reference())()
                    : *cuda_function<Reference(int8_t)>(
                          "_ZN2at4cuda6detail23getDefaultCUDAGeneratorEa")(index);
    retain_generator(generator);
    return generator;
  }
  const Returned made =
      device < -1
          ? TORCHWICK_FUNCTION("_ZN2at6detail18createCPUGeneratorEm", Returned(uint64_t))(0)
          : cuda_function<Returned(int8_t)>("_ZN2at4cuda6detail19createCUDAGeneratorEa")(index);
  return pointer_in(made);
}

std::mutex* mutex_of(void* generator) {
  auto* raw = static_cast<RawGenerator*>(generator);
  const RawDevice device = device_of(generator);
  if (std::memcmp(&raw->device, &device, sizeof(device)) != 0) {
    throw_torch_error("torch " + libtorch->version +
                      " has generators that this torchwick does not know");
  }
  return &raw->mutex;
}

void take_philox(void* generator, bool for_graphs, int64_t increment, tw_value* out) {
  if (for_graphs) {
    const RawPhilox state = TORCHWICK_FUNCTION("_ZN2at17CUDAGeneratorImpl17philox_cuda_stateEm",
                                               RawPhilox(void*, int64_t))(generator, increment);
    out[0] = {TW_INT, {state.seed}, {state.offset}};
    out[1] = {TW_INT, {state.offset_within_graph}, {state.captured ? 1 : 0}};
  } else {
    using Pair = std::pair<int64_t, int64_t>;
    const auto [seed, offset] =
        TORCHWICK_FUNCTION("_ZN2at17CUDAGeneratorImpl20philox_engine_inputsEm",
                           Pair(void*, int64_t))(generator, increment);
    out[0] = {TW_INT, {seed}, {offset}};
  }
}

void act(void* generator, int32_t action, int64_t argument, tw_value* out) {
  if (action == TW_GENERATOR_DEFAULT || action == TW_GENERATOR_NEW) {
    out->p = obtain(action == TW_GENERATOR_DEFAULT, argument);
    return;
  }
  if (generator == nullptr) {
    throw_torch_error("Generator with undefined implementation is not allowed");
  }
  switch (action) {
    case TW_GENERATOR_DEVICE:
      *out = {TW_DEVICE, {device_of(generator).type}, {device_of(generator).index}};
      return;
    case TW_GENERATOR_MUTEX:
      out->p = mutex_of(generator);
      return;
    case TW_GENERATOR_SEED:
      out->i = TORCHWICK_METHOD(generator, "K", "12current_seedEv", int64_t(void*))(generator);
      return;
    case TW_GENERATOR_SET_SEED:
      return TORCHWICK_METHOD(generator, "", "16set_current_seedEm", void(void*, int64_t))(
          generator, argument);
    case TW_GENERATOR_OFFSET:
      out->i = TORCHWICK_METHOD(generator, "K", "10get_offsetEv", int64_t(void*))(generator);
      return;
    case TW_GENERATOR_SET_OFFSET:
      return TORCHWICK_METHOD(generator, "", "10set_offsetEm", void(void*, int64_t))(generator,
                                                                                     argument);
    case TW_GENERATOR_RANDOM:
      out->i = TORCHWICK_FUNCTION("_ZN2at16CPUGeneratorImpl6randomEv", uint32_t(void*))(generator);
      return;
    case TW_GENERATOR_RANDOM64:
      out->i = TORCHWICK_FUNCTION("_ZN2at16CPUGeneratorImpl8random64Ev", int64_t(void*))(generator);
      return;
    case TW_GENERATOR_PHILOX_INPUTS:
    case TW_GENERATOR_PHILOX_STATE:
      return take_philox(generator, action == TW_GENERATOR_PHILOX_STATE, argument, out);
    case TW_GENERATOR_GET_STATE:
      out->tensor = libtorch->handle(pointer_in(
          TORCHWICK_FUNCTION("_ZNK2at9Generator9get_stateEv", Returned(void**))(&generator)));
      return;
    case TW_GENERATOR_SET_STATE:
      return TORCHWICK_FUNCTION("_ZN2at9Generator9set_stateERKNS_6TensorE",
                                void(void**, const RawTensor&))(
          &generator, libtorch->raw(std::bit_cast<tw_tensor>(argument)));
    case TW_GENERATOR_CLONE:
      out->p = pointer_in(
          TORCHWICK_FUNCTION("_ZNK3c1013GeneratorImpl5cloneEv", Returned(void*))(generator));
      return;
    default:
      throw std::logic_error("unknown generator action " + std::to_string(action));
  }
}

}  // namespace

void retain_generator(void* generator) {
  if (generator == nullptr) {
    return;
  }
  const uint64_t before = static_cast<RawGenerator*>(generator)->references++;
  if ((before & kHasPythonObject) != 0 && static_cast<uint32_t>(before) == 1) {
    TORCHWICK_FUNCTION("_ZNK3c1013GeneratorImpl15incref_pyobjectEv", void(void*))(generator);
  }
}

void release_generator(void* generator) {
  if (generator == nullptr) {
    return;
  }
  std::atomic<uint64_t>& references = static_cast<RawGenerator*>(generator)->references;
  uint64_t before = references;
  do {
    if (static_cast<uint32_t>(before) == 1) {
      return release_last_reference(generator);
    }
  } while (!references.compare_exchange_weak(before, before - 1));
  if ((before & kHasPythonObject) != 0 && static_cast<uint32_t>(before) == 2) {
    TORCHWICK_FUNCTION("_ZNK3c1013GeneratorImpl15decref_pyobjectEv", void(void*))(generator);
  }
}

void add_generator_entries(tw_table& table) {
  table.generator_retain = [](tw_generator generator) { retain_generator(generator); };
  table.generator_release = [](tw_generator generator) { release_generator(generator); };
  table.generator_action = [](tw_generator generator, int32_t action, int64_t argument,
                              tw_value* out) {
    return guarded([&] { act(generator, action, argument, out); });
  };
}

}  // namespace torchwick::runtime
