// libtorch's C++ functions that stand alone, each with the Python function that serves in its
// place. A method takes its object first. Those that rest on a layout are beside its check.
#pragma once

#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime::symbols {

// Tensors
inline Routed<bool(TensorImpl*)> is_like_channels_last{
    "_ZNK3c1010TensorImpl37compute_strides_like_channels_last_2dEv",
    "tensors.is_like_channels_last"};
inline Routed<bool(TensorImpl*)> is_like_channels_last_3d{
    "_ZNK3c1010TensorImpl37compute_strides_like_channels_last_3dEv",
    "tensors.is_like_channels_last"};
inline Routed<bool(TensorImpl*)> is_dense{
    "_ZNK3c1010TensorImpl33compute_non_overlapping_and_denseEv", "tensors.is_dense"};
inline Routed<bool(const RawTensor&)> is_conj{"_ZN2at6native7is_conjERKNS_6TensorE",
                                              "tensors.is_conj"};
inline Routed<bool(const RawTensor&)> is_neg{"_ZN2at6native6is_negERKNS_6TensorE",
                                             "tensors.is_neg"};
inline Routed<bool(const RawTensor&)> is_inference{"_ZN2at6native12is_inferenceERKNS_6TensorE",
                                                   "tensors.is_inference"};
inline Routed<bool(const RawTensor&, int64_t)> fits_32_bits{
    "_ZN2at6native20canUse32BitIndexMathERKNS_10TensorBaseEl", "tensors.fits_32_bits"};
inline Routed<void(TensorImpl*)> throw_no_storage{
    "_ZNK3c1010TensorImpl27throw_data_ptr_access_errorEv", "tensors.throw_no_storage"};
inline Routed<Returned(const RawTensor&)> wait_for_collectives{
    "_ZN4c10d11wait_tensorERKN2at6TensorE", "tensors.wait_for_collectives", Expected::kSometimes};

// Autograd
inline Routed<bool(TensorImpl*)> requires_grad{"_ZNK3c1010TensorImpl13requires_gradEv",
                                               "tensors.requires_grad"};
inline Routed<void(TensorImpl*, bool)> set_requires_grad{"_ZN3c1010TensorImpl17set_requires_gradEb",
                                                         "tensors.set_requires_grad"};
inline Export<const RawTensor*(TensorImpl*)> grad{"_ZNK3c1010TensorImpl4gradEv"};
inline Routed<Returned(const RawTensor&)> data{"_ZNK2at10TensorBase4dataEv", "tensors.data"};
inline Routed<Returned(const RawTensor&)> variable_data{"_ZNK2at10TensorBase13variable_dataEv",
                                                        "tensors.variable_data"};
inline Routed<Returned(const RawTensor&)> tensor_data{"_ZNK2at10TensorBase11tensor_dataEv",
                                                      "tensors.tensor_data"};
inline Routed<void(const RawTensor&, bool)> require_grad{"_ZNK2at10TensorBase14requires_grad_Eb",
                                                         "tensors.require_grad"};
inline Routed<void(const RawTensor&)> retain_grad{"_ZNK2at10TensorBase11retain_gradEv",
                                                  "tensors.retain_grad"};
inline Routed<bool(const RawTensor&)> is_leaf{"_ZNK2at10TensorBase7is_leafEv", "tensors.is_leaf"};
inline Routed<bool(const RawTensor&)> is_view{"_ZNK2at10TensorBase7is_viewEv", "tensors.is_view"};
inline Routed<bool(const RawTensor&)> retains_grad{"_ZNK2at10TensorBase12retains_gradEv",
                                                   "tensors.retains_grad"};
inline Routed<int64_t(const RawTensor&)> version{"_ZNK2at10TensorBase8_versionEv",
                                                 "tensors.version"};
inline Routed<void(const RawTensor&)> bump_version{
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE", "tensors.bump_version"};
inline Routed<void(const RawTensor&, const RawTensor&)> set_data{
    "_ZNK2at10TensorBase8set_dataERKS0_", "tensors.set_data"};
inline Routed<bool()> inference_enabled{"_ZN3c1013InferenceMode10is_enabledEv",
                                        "settings.inference_enabled"};

// Threads
inline Routed<void(int)> set_thread_count{"_ZN2at15set_num_threadsEi", "settings.set_thread_count"};
inline Routed<void()> initialise_threads{"_ZN2at16init_num_threadsEv",
                                         "settings.initialise_threads"};

// Settings
inline Export<Context*()> context{"_ZN2at13globalContextEv"};
inline Routed<bool(Context*)> is_deterministic{"_ZNK2at7Context23deterministicAlgorithmsEv",
                                               "settings.is_deterministic"};
inline Routed<bool(Context*)> determinism_only_warns{
    "_ZNK2at7Context31deterministicAlgorithmsWarnOnlyEv", "settings.determinism_only_warns"};
inline Routed<bool(Context*)> allows_cublas_tf32{"_ZNK2at7Context15allowTF32CuBLASEv",
                                                 "settings.allows_cublas_tf32"};
inline Routed<bool(Context*)> is_cudnn_enabled{"_ZNK2at7Context16userEnabledCuDNNEv",
                                               "settings.is_cudnn_enabled"};
inline Routed<bool()> warns_always{"_ZN3c1012WarningUtils14get_warnAlwaysEv",
                                   "settings.warns_always"};
inline Routed<int8_t()> default_dtype{"_ZN3c1031get_default_dtype_as_scalartypeEv",
                                      "values.default_dtype"};
inline Routed<int8_t(uint8_t, uint8_t)> promote_types{"_ZN3c1012promoteTypesENS_10ScalarTypeES0_",
                                                      "values.promote_types"};

// torch::cuda, which a torch without CUDA has too
inline Routed<uint8_t()> cuda_device_count{"_ZN5torch4cuda12device_countEv", "cuda.device_count"};
inline Routed<void(int64_t)> cuda_synchronize{"_ZN5torch4cuda11synchronizeEl", "cuda.synchronize"};
inline Routed<void(int64_t)> cuda_seed{"_ZN5torch4cuda11manual_seedEm", "cuda.seed"};
inline Routed<void(int64_t)> cuda_seed_all{"_ZN5torch4cuda15manual_seed_allEm", "cuda.seed_all"};

inline bool read_setting(const Routed<bool(Context*)>& method) {
  return context ? method(context()) : method.through_python(nullptr);
}

}  // namespace torchwick::runtime::symbols
