#include "runtime/libtorch/generators.h"

#include <bit>
#include <utility>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/generator_handles.h"
#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {
namespace {

// at::PhiloxCudaState
struct RawPhilox {
  int64_t seed;
  int64_t offset;
  int64_t offset_within_graph;
  uint8_t captured;
};

Export<InPlace(void*, int64_t)> philox_state{"_ZN2at17CUDAGeneratorImpl17philox_cuda_stateEm",
                                             Expected::kWithGpu};
Export<std::pair<int64_t, int64_t>(void*, int64_t)> philox_inputs{
    "_ZN2at17CUDAGeneratorImpl20philox_engine_inputsEm", Expected::kWithGpu};

// Only a real state shows the layout, so take_philox checks those that it gets.
bool has_philox_functions() { return philox_state && philox_inputs; }
const LayoutCheck philox_layout("philox", has_philox_functions, true);

const generators::Methods& methods_of(void* generator) {
  const int8_t type = generators::device(generator).type;
  if (type != kCpu && type != kCuda) {
    throw_torch_error(
        "a lean extension can use only CPU and CUDA generators; rebuild it with headers=\"full\"");
  }
  return type == kCuda ? generators::of_cuda : generators::of_cpu;
}

// The offset moves in steps of four numbers.
int64_t philox_advance(int64_t increment) { return (increment + 3) / 4 * 4; }

int64_t offset_outside_capture(void* generator) try {
  return generators::of_cuda.offset(generator);
} catch (const std::exception&) {
  throw_no_route("a Philox state during graph capture");
}

// The state for numbers that have just been taken.
void describe_taken(void* generator, int64_t increment, tw_value* out) {
  out[0] = {TW_INT,
            {generators::of_cuda.seed(generator)},
            {offset_outside_capture(generator) - philox_advance(increment)}};
  out[1] = {TW_INT, {0}, {0}};
}

void take_philox(void* generator, bool for_graphs, int64_t increment, tw_value* out) {
  if (!philox_layout.holds()) {
    generators::of_cuda.set_offset(generator,
                                   offset_outside_capture(generator) + philox_advance(increment));
    return describe_taken(generator, increment, out);
  }
  if (!for_graphs) {
    const auto [seed, offset] = philox_inputs(generator, increment);
    out[0] = {TW_INT, {seed}, {offset}};
    return;
  }
  MarkedMemory memory;
  philox_state.make_in(memory.bytes.data(), generator, increment);
  const auto* state = memory.as<RawPhilox>();
  out[0] = {TW_INT, {state->seed}, {state->offset}};
  out[1] = {TW_INT, {state->offset_within_graph}, {state->captured}};
  static std::atomic<bool> is_confirmed = false;
  if (is_confirmed || (state->captured == 1 && memory.is_untouched_from(sizeof(RawPhilox)))) {
    return;
  }
  describe_taken(generator, increment, out);
  is_confirmed = memory.is_untouched_from(sizeof(RawPhilox)) && state->seed == out[0].i &&
                 state->offset == out[0].size && state->offset_within_graph == 0 &&
                 state->captured == 0;
  if (!is_confirmed) {
    philox_layout.fail();
  }
}

void* obtain_generator(bool is_default, int64_t device) {
  const auto index = static_cast<int8_t>(device);
  if (!is_default) {
    return pointer_in(device < -1 ? generators::new_for_cpu(0) : generators::new_for_cuda(index));
  }
  void* generator =
      device < -1 ? *generators::default_for_cpu() : *generators::default_for_cuda(index);
  retain_generator(generator);
  return generator;
}

void act_directly(void* generator, int32_t action, int64_t argument, tw_value* out) {
  const auto lock = lock_in_sources_place(generator);
  switch (action) {
    case TW_GENERATOR_DEFAULT:
    case TW_GENERATOR_NEW:
      out->p = obtain_generator(action == TW_GENERATOR_DEFAULT, argument);
      return;
    case TW_GENERATOR_DEVICE: {
      const RawDevice device = generators::device(generator);
      *out = {TW_DEVICE, {device.type}, {device.index}};
      return;
    }
    case TW_GENERATOR_SEED:
      out->i = methods_of(generator).seed(generator);
      return;
    case TW_GENERATOR_SET_SEED:
      return methods_of(generator).set_seed(generator, argument);
    case TW_GENERATOR_OFFSET:
      out->i = methods_of(generator).offset(generator);
      return;
    case TW_GENERATOR_SET_OFFSET:
      return methods_of(generator).set_offset(generator, argument);
    case TW_GENERATOR_RANDOM:
      out->i = generators::random(generator);
      return;
    case TW_GENERATOR_RANDOM64:
      out->i = generators::random64(generator);
      return;
    case TW_GENERATOR_PHILOX_INPUTS:
    case TW_GENERATOR_PHILOX_STATE:
      return take_philox(generator, action == TW_GENERATOR_PHILOX_STATE, argument, out);
    case TW_GENERATOR_GET_STATE:
      out->tensor = libtorch->handle(pointer_in(generators::state(&generator)));
      return;
    case TW_GENERATOR_SET_STATE:
      return generators::set_state(&generator, libtorch->raw(std::bit_cast<tw_tensor>(argument)));
    case TW_GENERATOR_CLONE:
      out->p = pointer_in(generators::clone(generator));
      return;
    default:
      throw std::logic_error("unknown generator action " + std::to_string(action));
  }
}

void act_through_python(void* generator, int32_t action, int64_t argument, tw_value* out) {
  // By tw_generator_action.
  static constexpr std::array kFunctions = {
      "generators.default",   "generators.new",           "generators.device",
      "" /* the mutex */,     "generators.seed",          "generators.set_seed",
      "generators.offset",    "generators.set_offset",    "generators.random",
      "generators.random64",  "generators.philox_inputs", "generators.philox_state",
      "generators.get_state", "generators.set_state",     "generators.clone"};
  const PythonCall call(
      kFunctions.at(static_cast<size_t>(action)),
      {span_value(TW_GENERATOR, generator, 0),
       action == TW_GENERATOR_SET_STATE ? tensor_value(std::bit_cast<tw_tensor>(argument))
                                        : routed(argument)});
  if (action == TW_GENERATOR_GET_STATE) {
    out->tensor = owned_tensor(call.result());
  } else if (generator_in(call.result()) != nullptr) {
    out->p = new_reference(call.result());
  } else if (type_of(call.result()) == PyTuple_Type) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(call.result()); i += 2) {
      out[i / 2] = {TW_INT, {integer_of(call.item(i))}, {integer_of(call.item(i + 1))}};
    }
  } else if (call.result() != Py_None) {
    out->i = integer_of(call.result());
  }
}

}  // namespace

void act_on_generator(void* generator, int32_t action, int64_t argument, tw_value* out) {
  const bool is_obtained = action == TW_GENERATOR_DEFAULT || action == TW_GENERATOR_NEW;
  if (is_obtained && argument >= -1) {
    require_gpu_support();
  }
  if (!is_obtained && generator == nullptr) {
    throw_torch_error("Generator with undefined implementation is not allowed");
  }
  if (action == TW_GENERATOR_MUTEX) {
    out->p = mutex_of(generator);
  } else {
    (generator_layout.holds() ? act_directly : act_through_python)(generator, action, argument,
                                                                   out);
  }
}

}  // namespace torchwick::runtime
