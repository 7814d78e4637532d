#include "runtime/libtorch/guards.h"

#include <bit>

#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbols.h"

namespace torchwick::runtime {
namespace {

Export<void(void*, uint64_t keys)> begin_excluding{
    "_ZN3c104impl23ExcludeDispatchKeyGuardC1ENS_14DispatchKeySetE"};
Export<void(void*)> end_excluding{"_ZN3c104impl23ExcludeDispatchKeyGuardD1Ev"};

bool key_guard_layout_holds() {
  if (!begin_excluding || !end_excluding || libtorch->autograd_keys == 0) {
    return false;
  }
  MarkedMemory memory;
  begin_excluding(memory.bytes.data(), libtorch->view_key);
  end_excluding(memory.bytes.data());
  return memory.is_untouched_from(sizeof(WithoutKeys::Memory));
}

const LayoutCheck key_guard_layout("key-guards", key_guard_layout_holds);

Export<uint8_t*()> autograd_state{"_ZN3c1013AutogradState13get_tls_stateEv"};

// It is thread-local, so its address is never kept.
InferenceGuard::Keys* local_keys() {
  if (kIsTorchsOwnAbi) {
    return static_cast<InferenceGuard::Keys*>(
        find_export("_ZN3c104impl26raw_local_dispatch_key_setE"));
  }
  // A guard starts with that address. Keys in its place would differ between these two.
  WithoutKeys::Memory outer = {};
  WithoutKeys::Memory inner = {};
  begin_excluding(static_cast<void*>(outer), libtorch->mode_keys);
  begin_excluding(static_cast<void*>(inner), 0);
  end_excluding(static_cast<void*>(inner));
  end_excluding(static_cast<void*>(outer));
  return outer[0] == inner[0] ? std::bit_cast<InferenceGuard::Keys*>(outer[0]) : nullptr;
}

// The lowest bits of autograd's flags: gradients, inference, forward gradients, threads, replay.
constexpr uint8_t kGradFlag = 0b00001;
constexpr uint8_t kInferenceFlag = 0b00010;
constexpr uint8_t kTrainingFlags = 0b01101;
constexpr uint8_t kAllFlags = 0b11111;

std::atomic<ptrdiff_t> flags_offset = 0;

// Releases put the flags at different places. They are the byte that follows the gradient mode.
bool find_autograd_flags() {
  uint8_t* const start = autograd_state();
  const bool grad = shim::grad_enabled();
  for (uint8_t* byte = start; byte != start + 64; ++byte) {
    shim::set_grad_enabled(!grad);
    const uint8_t flipped = *byte;
    shim::set_grad_enabled(grad);
    if ((flipped ^ *byte) == kGradFlag) {
      flags_offset = byte - start;
      const bool inference = symbols::inference_enabled();
      *byte ^= kInferenceFlag;
      const bool follows = symbols::inference_enabled() != inference;
      *byte ^= kInferenceFlag;
      return follows;
    }
  }
  return false;
}

bool inference_layout_holds() {
  InferenceGuard::Keys* keys = local_keys();
  if (keys == nullptr || !symbols::inference_enabled || !key_guard_layout.holds()) {
    return false;
  }
  // torch's own guard must set the bits that it is given in the second word.
  const InferenceGuard::Keys before = std::exchange(*keys, {});
  WithoutKeys::Memory guard;
  begin_excluding(static_cast<void*>(guard), libtorch->view_key);
  const bool holds = keys->included == 0 && keys->excluded == libtorch->view_key;
  end_excluding(static_cast<void*>(guard));
  *keys = before;
  return holds && find_autograd_flags();
}

const LayoutCheck inference_layout("inference-mode", inference_layout_holds);

Export<void(int)> set_thread_number{"_ZN2at8internal14set_thread_numEi"};
Export<void(void*, bool)> begin_parallel{"_ZN3c1013ParallelGuardC1Eb"};
Export<void(void*)> end_parallel{"_ZN3c1013ParallelGuardD1Ev"};
Export<bool()> torch_in_parallel{"_ZN2at18in_parallel_regionEv"};
Export<int()> openmp_in_parallel{"omp_in_parallel", Expected::kSometimes};

bool parallel_guard_layout_holds() {
  if (!set_thread_number || !begin_parallel || !end_parallel) {
    return false;
  }
  MarkedMemory memory;
  begin_parallel(memory.bytes.data(), true);
  end_parallel(memory.bytes.data());
  return memory.is_untouched_from(sizeof(uint64_t));
}

const LayoutCheck parallel_guard_layout("parallel-guard", parallel_guard_layout_holds);

// Without torch's guard the runtime keeps the number itself. Negative outside a guard.
thread_local int own_thread_number = -1;

}  // namespace

void PythonGuard::enter(const char* function, const tw_value& argument) {
  manager_ = new_reference(PythonCall(function, {argument}).result());
}

void PythonGuard::leave() noexcept {
  const Attached attached;
  const ExceptionAside pending;
  const Reference manager(manager_);
  try {
    call_method(manager_, "__exit__", "OOO", Py_None, Py_None, Py_None);
  } catch (const PythonError& error) {
    error.restore();
    PyErr_Print();
  }
}

WithoutKeys::WithoutKeys(Keys keys) {
  const struct {
    uint64_t bits;
    const char* in_python;
  } kinds[] = {{libtorch->autograd_keys & ~libtorch->view_key, "guards.below_autograd"},
               {libtorch->autograd_keys, "guards.below_views"},
               {libtorch->autograd_keys, "guards.for_factories"},
               {libtorch->mode_keys, "guards.unobserved"}};
  key_guard_layout.holds() ? begin_excluding(static_cast<void*>(guard_), kinds[keys].bits)
                           : in_python_.enter(kinds[keys].in_python, {});
}

WithoutKeys::WithoutKeys(uint64_t bits) {
  key_guard_layout.holds()
      ? begin_excluding(static_cast<void*>(guard_), bits)
      : in_python_.enter("guards.without_keys", {TW_UINT, {static_cast<int64_t>(bits)}, {0}});
}

// NOLINTNEXTLINE(bugprone-exception-escape): the check has found the function.
WithoutKeys::~WithoutKeys() {
  if (!in_python_) {
    end_excluding(static_cast<void*>(guard_));
  }
}

InferenceGuard::InferenceGuard(bool on) {
  if (!inference_layout.holds()) {
    in_python_.enter("guards.inference", routed(on));
    return;
  }
  flags_ = autograd_state() + flags_offset;
  keys_ = local_keys();
  previous_flags_ = *flags_;
  previous_keys_ = *keys_;
  const auto set = [on](uint64_t& bits, uint64_t keys) { bits = on ? bits | keys : bits & ~keys; };
  *flags_ = static_cast<uint8_t>((*flags_ & ~kAllFlags) | (on ? kInferenceFlag : kTrainingFlags));
  set(keys_->included, libtorch->view_key);
  set(keys_->excluded, libtorch->autograd_keys & ~libtorch->view_key);
}

InferenceGuard::~InferenceGuard() {
  if (!in_python_) {
    *flags_ = previous_flags_;
    *keys_ = previous_keys_;
  }
}

ParallelGuard::ParallelGuard(int number) {
  if (!parallel_guard_layout.holds()) {
    previous_ = std::exchange(own_thread_number, number);
    return;
  }
  previous_ = thread_number();
  begin_parallel(&guard_, true);
  set_thread_number(number);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the check has found the functions.
ParallelGuard::~ParallelGuard() {
  if (parallel_guard_layout.holds()) {
    set_thread_number(previous_);
    end_parallel(&guard_);
  } else {
    own_thread_number = previous_;
  }
}

int thread_number() {
  uint32_t number = 0;
  shim::thread_number(&number);
  return own_thread_number >= 0 ? own_thread_number : static_cast<int>(number);
}

bool in_parallel_region() {
  return torch_in_parallel ? torch_in_parallel() : openmp_in_parallel() != 0;
}

}  // namespace torchwick::runtime
