#include "runtime/libtorch/generator_handles.h"

#include <atomic>
#include <map>

#include "runtime/cpython/gil.h"
#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

Export<PyObject*(const void* const*)> wrap_generator{"_Z17THPGenerator_WrapRKN2at9GeneratorE"};
Export<void(void*)> retain_python_generator{"_ZNK3c1013GeneratorImpl15incref_pyobjectEv",
                                            Expected::kSometimes};
Export<void(void*)> release_python_generator{"_ZNK3c1013GeneratorImpl15decref_pyobjectEv",
                                             Expected::kSometimes};

// A bit beside the counts. While C++ has a reference too, the Python object is kept alive.
constexpr uint64_t kHasPythonObject = uint64_t{1} << 63;

// The start of c10::GeneratorImpl.
struct RawGenerator {
  void* functions;
  std::atomic<uint64_t> references;  // the low half counts the strong ones
  TorchMutex mutex;
  RawDevice device;
};

bool has_generator_functions() {
  using namespace generators;
  const auto has = [](const Methods& each) {
    return each.seed && each.set_seed && each.offset && each.set_offset;
  };
  return has(of_cpu) && default_for_cpu && new_for_cpu && device && clone && generators::random &&
         random64 && state && set_state && wrap_generator &&
         (!libtorch->has_gpu_support || (has(of_cuda) && default_for_cuda && new_for_cuda));
}

bool generator_layout_holds() {
  if (!has_generator_functions() ||
      body_of<void*>(libtorch->default_generator) != *generators::default_for_cpu()) {
    return false;
  }
  const auto* usual = static_cast<const RawGenerator*>(*generators::default_for_cpu());
  if ((usual->references & kHasPythonObject) != 0 &&
      !(retain_python_generator && release_python_generator)) {
    return false;
  }
  auto* made = static_cast<RawGenerator*>(pointer_in(generators::new_for_cpu(0)));
  if (made->references != kOneStrongAndOneWeak || made->device.type != kCpu ||
      made->device.index != -1) {
    return false;  // and it cannot be freed
  }
  release_last_reference(made);
  return true;
}

void count_python_generator(void (*change)(PyObject*), void* generator) {
  if (Py_IsInitialized() != 0) {
    const Attached attached;
    change(static_cast<PyObject*>(generator));
  }
}

}  // namespace

const LayoutCheck generator_layout("generators", generator_layout_holds);

void retain_generator(void* generator) {
  if (generator == nullptr) {
    return;
  }
  if (!generator_layout.holds()) {
    return count_python_generator(Py_IncRef, generator);
  }
  const uint64_t before = static_cast<RawGenerator*>(generator)->references++;
  if ((before & kHasPythonObject) != 0 && static_cast<uint32_t>(before) == 1) {
    retain_python_generator(generator);
  }
}

void release_generator(void* generator) {
  if (generator == nullptr) {
    return;
  }
  if (!generator_layout.holds()) {
    return count_python_generator(Py_DecRef, generator);
  }
  std::atomic<uint64_t>& references = static_cast<RawGenerator*>(generator)->references;
  uint64_t before = references;
  do {
    if (static_cast<uint32_t>(before) == 1) {
      return release_last_reference(generator);
    }
  } while (!references.compare_exchange_weak(before, before - 1));
  if ((before & kHasPythonObject) != 0 && static_cast<uint32_t>(before) == 2) {
    release_python_generator(generator);
  }
}

std::unique_lock<TorchMutex> lock_in_sources_place(void* generator) {
  return kIsTorchsOwnAbi || generator == nullptr
             ? std::unique_lock<TorchMutex>()
             : std::unique_lock(static_cast<RawGenerator*>(generator)->mutex);
}

void* mutex_of(void* generator) {
  if (kIsTorchsOwnAbi && generator_layout.holds()) {
    return &static_cast<RawGenerator*>(generator)->mutex;
  }
  // Each action then takes the generator's own mutex, so source gets another.
  static std::mutex for_the_map;
  static auto& mutexes = *new std::map<void*, std::mutex>;
  const std::scoped_lock lock(for_the_map);
  return &mutexes[generator];
}

void* generator_in(PyObject* object) {
  if (!is_instance(object, type_of(libtorch->default_generator))) {
    return nullptr;
  }
  return generator_layout.holds() ? body_of<void*>(object) : object;
}

Reference generator_object(const void* generator) {
  if (generator == nullptr) {
    return shared(Py_None);
  }
  return generator_layout.holds() ? checked(wrap_generator(&generator))
                                  : shared(static_cast<PyObject*>(const_cast<void*>(generator)));
}

}  // namespace torchwick::runtime
