// What a tw_generator is: a c10::GeneratorImpl if `generator_layout` holds, and otherwise the
// torch.Generator object.
#pragma once

#include <mutex>

#include "runtime/cpython/objects.h"
#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

namespace generators {

// A method takes its object first. The order of the virtual functions is not relied on, so each
// class's own is called.
struct Methods {
  Export<int64_t(void*)> seed;
  Export<void(void*, int64_t)> set_seed;
  Export<int64_t(void*)> offset;
  Export<void(void*, int64_t)> set_offset;
};
inline Methods of_cpu = {
    Export<int64_t(void*)>("_ZNK2at16CPUGeneratorImpl12current_seedEv"),
    Export<void(void*, int64_t)>("_ZN2at16CPUGeneratorImpl16set_current_seedEm"),
    Export<int64_t(void*)>("_ZNK2at16CPUGeneratorImpl10get_offsetEv"),
    Export<void(void*, int64_t)>("_ZN2at16CPUGeneratorImpl10set_offsetEm")};
inline Methods of_cuda = {
    Export<int64_t(void*)>("_ZNK2at17CUDAGeneratorImpl12current_seedEv", Expected::kWithGpu),
    Export<void(void*, int64_t)>("_ZN2at17CUDAGeneratorImpl16set_current_seedEm",
                                 Expected::kWithGpu),
    Export<int64_t(void*)>("_ZNK2at17CUDAGeneratorImpl10get_offsetEv", Expected::kWithGpu),
    Export<void(void*, int64_t)>("_ZN2at17CUDAGeneratorImpl10set_offsetEm", Expected::kWithGpu)};

inline Export<void* const*()> default_for_cpu{"_ZN2at6detail22getDefaultCPUGeneratorEv"};
inline Export<Returned(uint64_t)> new_for_cpu{"_ZN2at6detail18createCPUGeneratorEm"};
inline Export<void* const*(int8_t)> default_for_cuda{
    "_ZN2at4cuda6detail23getDefaultCUDAGeneratorEa", Expected::kWithGpu};
inline Export<Returned(int8_t)> new_for_cuda{"_ZN2at4cuda6detail19createCUDAGeneratorEa",
                                             Expected::kWithGpu};

inline Export<RawDevice(void*)> device{"_ZNK3c1013GeneratorImpl6deviceEv"};
inline Export<Returned(void*)> clone{"_ZNK3c1013GeneratorImpl5cloneEv"};
inline Export<uint32_t(void*)> random{"_ZN2at16CPUGeneratorImpl6randomEv"};
inline Export<int64_t(void*)> random64{"_ZN2at16CPUGeneratorImpl8random64Ev"};
inline Export<Returned(void**)> state{"_ZNK2at9Generator9get_stateEv"};
inline Export<void(void**, const RawTensor&)> set_state{"_ZN2at9Generator9set_stateERKNS_6TensorE"};

}  // namespace generators

// It includes having all of the functions above.
extern const LayoutCheck generator_layout;

// Both accept null.
void retain_generator(void* generator);
void release_generator(void* generator);

// The std::mutex that source locks.
void* mutex_of(void* generator);
// The generator's own, if source cannot lock that. It rests on the layout, and accepts null.
std::unique_lock<TorchMutex> lock_in_sources_place(void* generator);

// These need the GIL. The first gives null for another type, and otherwise a borrowed generator.
void* generator_in(PyObject* object);
Reference generator_object(const void* generator);

}  // namespace torchwick::runtime
