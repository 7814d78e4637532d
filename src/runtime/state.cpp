#include "runtime/state.h"

#include <cstdlib>
#include <new>

#include "runtime/cuda.h"
#include "runtime/python.h"

namespace torchwick::runtime {
namespace {

bool grad_enabled() { return TORCHWICK_FUNCTION("_ZN3c108GradMode10is_enabledEv", bool())(); }
void set_grad_enabled(bool on) {
  TORCHWICK_FUNCTION("_ZN3c108GradMode11set_enabledEb", void(bool))(on);
}
bool inference_enabled() {
  return TORCHWICK_FUNCTION("_ZN3c1013InferenceMode10is_enabledEv", bool())();
}
int thread_number() { return TORCHWICK_FUNCTION("_ZN2at14get_thread_numEv", int())(); }
void set_thread_number(int number) {
  TORCHWICK_FUNCTION("_ZN2at8internal14set_thread_numEi", void(int))(number);
}
void* context() { return TORCHWICK_FUNCTION("_ZN2at13globalContextEv", void*())(); }

int64_t read_state(int32_t state, int64_t argument) {
  switch (state) {
    case TW_TORCH_MINOR:
      return std::strtol(libtorch->version.c_str() + 2, nullptr, 10);
    case TW_GRAD_ENABLED:
      return grad_enabled();
    case TW_INFERENCE_ENABLED:
      return inference_enabled();
    case TW_THREAD_COUNT:
      return TORCHWICK_FUNCTION("_ZN2at15get_num_threadsEv", int())();
    case TW_THREAD_NUMBER:
      return thread_number();
    case TW_IN_PARALLEL_REGION:
      return TORCHWICK_FUNCTION("_ZN2at18in_parallel_regionEv", bool())();
    case TW_DETERMINISTIC:
      return TORCHWICK_FUNCTION("_ZNK2at7Context23deterministicAlgorithmsEv",
                                bool(void*))(context());
    case TW_DETERMINISTIC_WARN_ONLY:
      return TORCHWICK_FUNCTION("_ZNK2at7Context31deterministicAlgorithmsWarnOnlyEv",
                                bool(void*))(context());
    case TW_CUBLAS_TF32:
      return TORCHWICK_FUNCTION("_ZNK2at7Context15allowTF32CuBLASEv", bool(void*))(context());
    case TW_CUDA_DEVICE_COUNT:
      return TORCHWICK_FUNCTION("_ZN5torch4cuda12device_countEv", uint8_t())();
    case TW_WARNS_ALWAYS:
      return TORCHWICK_FUNCTION("_ZN3c1012WarningUtils14get_warnAlwaysEv", bool())();
    case TW_PROMOTED_DTYPE: {
      const auto a = static_cast<uint8_t>(argument >> 8);
      const auto b = static_cast<uint8_t>(argument);
      return a == TW_DTYPE_UNDEFINED || b == TW_DTYPE_UNDEFINED
                 ? uint8_t{TW_DTYPE_UNDEFINED}
                 : TORCHWICK_FUNCTION("_ZN3c1012promoteTypesENS_10ScalarTypeES0_",
                                      uint8_t(uint8_t, uint8_t))(a, b);
    }
    default:
      throw std::logic_error("unknown state " + std::to_string(state));
  }
}

// False if `state` is one that is only read.
bool change_state(int32_t state, int64_t argument) {
  switch (state) {
    case TW_SET_GRAD_ENABLED:
      set_grad_enabled(argument != 0);
      return true;
    case TW_SET_THREAD_COUNT:
      TORCHWICK_FUNCTION("_ZN2at15set_num_threadsEi", void(int))(static_cast<int>(argument));
      return true;
    case TW_INITIALISE_THREADS:
      TORCHWICK_FUNCTION("_ZN2at16init_num_threadsEv", void())();
      return true;
    case TW_CUDA_SYNCHRONIZE:
      TORCHWICK_FUNCTION("_ZN5torch4cuda11synchronizeEl", void(int64_t))(argument);
      return true;
    case TW_CUDA_SEED:
      TORCHWICK_FUNCTION("_ZN5torch4cuda11manual_seedEm", void(int64_t))(argument);
      return true;
    case TW_CUDA_SEED_ALL:
      TORCHWICK_FUNCTION("_ZN5torch4cuda15manual_seed_allEm", void(int64_t))(argument);
      return true;
    case TW_CUDA_SET_DEVICE:
      cuda_function<void(int8_t, bool)>("_ZN3c104cuda10set_deviceEab")(
          static_cast<int8_t>(argument), false);
      return true;
    default:
      return false;
  }
}

// c10::InferenceMode is all inline, so its work on two thread-local objects is done here.
class InferenceGuard {
  // The lowest bits of autograd's flags: gradients, inference, forward gradients, threads, replay.
  static constexpr uint8_t kGrad = 0b00001;
  static constexpr uint8_t kInference = 0b00010;
  static constexpr uint8_t kTraining = 0b01101;
  static constexpr uint8_t kAll = 0b11111;

  // Each is stored as its difference from the default, in which views are tracked.
  struct Keys {
    uint64_t included;
    uint64_t excluded;
  };

 public:
  explicit InferenceGuard(bool on) {
    const auto set = [on](uint64_t& bits, uint64_t keys) {
      bits = on ? bits | keys : bits & ~keys;
    };
    flags_ = static_cast<uint8_t>((flags_ & ~kAll) | (on ? kInference : kTraining));
    set(keys_.included, libtorch->view_key);
    set(keys_.excluded, libtorch->autograd_keys & ~libtorch->view_key);
  }
  InferenceGuard(const InferenceGuard&) = delete;
  InferenceGuard& operator=(const InferenceGuard&) = delete;
  ~InferenceGuard() {
    flags_ = previous_flags_;
    keys_ = previous_keys_;
  }

 private:
  // Releases put the flags at different places. They are the byte that follows the gradient mode.
  static uint8_t& find_flags() {
    auto* byte = TORCHWICK_FUNCTION("_ZN3c1013AutogradState13get_tls_stateEv", uint8_t*())();
    const bool grad = grad_enabled();
    for (const uint8_t* end = byte + 64; byte != end; ++byte) {
      set_grad_enabled(!grad);
      const uint8_t flipped = *byte;
      set_grad_enabled(grad);
      if ((flipped ^ *byte) == kGrad && ((*byte & kInference) != 0) == inference_enabled()) {
        return *byte;
      }
    }
    throw_torch_error("torch " + libtorch->version +
                      " has an InferenceMode that this torchwick does not know");
  }

  uint8_t& flags_ = find_flags();
  Keys& keys_ = *libtorch->require<Keys>("_ZN3c104impl26raw_local_dispatch_key_setE");
  uint8_t previous_flags_ = flags_;
  Keys previous_keys_ = keys_;
};

class ParallelGuard {
 public:
  explicit ParallelGuard(int number) {
    TORCHWICK_FUNCTION("_ZN3c1013ParallelGuardC1Eb", void(uint64_t*, bool))(&guard_, true);
    set_thread_number(number);
  }
  ParallelGuard(const ParallelGuard&) = delete;
  ParallelGuard& operator=(const ParallelGuard&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the constructor has found the same function.
  ~ParallelGuard() {
    set_thread_number(previous_);
    end_(&guard_);
  }

 private:
  void (*end_)(uint64_t*) = TORCHWICK_FUNCTION("_ZN3c1013ParallelGuardD1Ev", void(uint64_t*));
  int previous_ = thread_number();
  uint64_t guard_ = 0;
};

class Detached {
 public:
  Detached() = default;
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() { PyEval_RestoreThread(thread_); }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

struct Reattached {
  Attached attached;
  InPlaceOfGil alone{true};
};

// The guard is made inside the caller's tw_guard, whose first word then says how to end it.
template <class Guard, class... Arguments>
void enter(tw_guard& place, Arguments... arguments) {
  static_assert(sizeof(Guard) <= sizeof(place.saved) && alignof(Guard) <= alignof(tw_guard));
  new (static_cast<void*>(place.saved)) Guard(arguments...);
  place.leave = [](void* saved) { static_cast<Guard*>(saved)->~Guard(); };
}

void enter_guard(int32_t kind, int64_t argument, tw_guard& place) {
  switch (kind) {
    case TW_GUARD_INFERENCE:
      return enter<InferenceGuard>(place, argument != 0);
    case TW_GUARD_BELOW_AUTOGRAD:
      return enter<WithoutKeys>(place, libtorch->autograd_keys & ~libtorch->view_key);
    case TW_GUARD_BELOW_VIEWS:
      return enter<WithoutKeys>(place, libtorch->autograd_keys);
    case TW_GUARD_PARALLEL:
      return enter<ParallelGuard>(place, static_cast<int>(argument));
    case TW_GUARD_RELEASE_GIL:
      return enter<Detached>(place);
    case TW_GUARD_ACQUIRE_GIL:
      return enter<Reattached>(place);
    default:
      throw std::logic_error("unknown guard " + std::to_string(kind));
  }
}

}  // namespace

void add_state_entries(tw_table& table) {
  table.torch_state = [](int32_t state, int64_t argument, int64_t* out) {
    return guarded([&] { *out = change_state(state, argument) ? 0 : read_state(state, argument); });
  };
  table.guard_enter = [](int32_t kind, int64_t argument, tw_guard* guard) {
    return guarded([&] { enter_guard(kind, argument, *guard); });
  };
  table.guard_leave = [](tw_guard* guard) { guard->leave(static_cast<void*>(guard->saved)); };
}

}  // namespace torchwick::runtime
