// The functions of torch's stable C shim. One that gives an int32_t gives 0 on success.
#pragma once

#include <cstdint>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {
// A value on the stack of a kernel; see kernel_stack.h.
using Slot = uint64_t;
}  // namespace torchwick::runtime

namespace torchwick::runtime::shim {

template <class T>
using Getter = Export<int32_t(const RawTensor&, T*)>;
using ExtentGetter = Export<int32_t(const RawTensor&, int64_t, int64_t*)>;

inline Export<int32_t(const RawTensor& from, RawTensor& to)> assign{"aoti_torch_assign_tensors"};
inline Getter<int64_t> get_dim{"aoti_torch_get_dim"};
inline Getter<int64_t> get_numel{"aoti_torch_get_numel"};
inline ExtentGetter get_size{"aoti_torch_get_size"};
inline ExtentGetter get_stride{"aoti_torch_get_stride"};
inline Getter<int64_t*> get_sizes{"aoti_torch_get_sizes"};
inline Getter<int64_t*> get_strides{"aoti_torch_get_strides"};
inline Getter<int64_t> get_storage_offset{"aoti_torch_get_storage_offset"};
inline Getter<int64_t> get_storage_size{"aoti_torch_get_storage_size"};
inline Getter<int32_t> get_dtype{"aoti_torch_get_dtype"};
inline Getter<int32_t> get_layout{"aoti_torch_get_layout"};
inline Getter<int32_t> get_device_type{"aoti_torch_get_device_type"};
inline Getter<int32_t> get_device_index{"aoti_torch_get_device_index"};
inline Getter<bool> is_contiguous{"aoti_torch_is_contiguous"};
inline Getter<void*> get_mutable_data{"torch_get_mutable_data_ptr"};
inline Getter<void*> get_const_data{"torch_get_const_data_ptr"};
inline Export<size_t(int32_t)> element_size{"aoti_torch_dtype_element_size"};

inline Export<void(bool, const char* function, const char* file, uint32_t line, const char*)> check{
    "aoti_torch_check"};
inline Export<void(const char* function, const char* file, uint32_t line, const char*)> warn{
    "aoti_torch_warn"};

inline Export<bool()> grad_enabled{"aoti_torch_grad_mode_is_enabled"};
inline Export<void(bool)> set_grad_enabled{"aoti_torch_grad_mode_set_enabled"};
inline Export<int32_t(uint32_t*)> thread_count{"torch_get_num_threads"};
inline Export<int32_t(uint32_t*)> thread_number{"torch_get_thread_idx"};

inline Export<int32_t(void*, int64_t, const int64_t*, const void*, int64_t, int32_t, int32_t,
                      int32_t, RawTensor**)>
    create_tensor_from_blob{"aoti_torch_create_tensor_from_blob"};
inline Export<int32_t(RawTensor*)> delete_tensor_object{"aoti_torch_delete_tensor_object"};
inline Export<int32_t(int64_t, const int64_t*, const int64_t*, int32_t, int32_t, int32_t,
                      RawTensor**)>
    empty_strided{"aoti_torch_empty_strided"};
inline Export<int32_t(const RawTensor&, Slot*)> new_tensor_handle{"aoti_torch_new_tensor_handle"};
inline Export<int32_t(RawTensor**)> new_uninitialized_tensor{"aoti_torch_new_uninitialized_tensor"};

inline Export<int32_t(Slot)> delete_string{"torch_delete_string"};
inline Export<int32_t(Slot, const char**)> string_c_str{"torch_string_c_str"};
inline Export<int32_t(Slot, size_t*)> string_length{"torch_string_length"};

inline Export<int32_t(Slot)> delete_list{"torch_delete_list"};
inline Export<int32_t(Slot, size_t, Slot*)> list_get_item{"torch_list_get_item"};
inline Export<int32_t(Slot, Slot)> list_push_back{"torch_list_push_back"};
inline Export<int32_t(Slot, size_t*)> list_size{"torch_list_size"};
inline Export<int32_t(int64_t, Slot*)> new_list_reserve_size{"torch_new_list_reserve_size"};

inline Export<int32_t(void*, const char*, const void*, uint64_t)> library_impl{
    "torch_library_impl"};
inline Export<int32_t(const char*, const char*, const char*, uint32_t, void**)> library_init_impl{
    "aoti_torch_library_init_impl"};

inline Export<int32_t(uint64_t, void**)> cuda_allocate{
    "aoti_torch_cuda_caching_allocator_raw_alloc", Expected::kSometimesWithGpu};
inline Export<int32_t(void*)> cuda_free{"aoti_torch_cuda_caching_allocator_raw_delete",
                                        Expected::kSometimesWithGpu};

// Only newer releases have these.
inline Export<int32_t(void*, int64_t, const int64_t*, const void*, int64_t, int32_t, int32_t,
                      int32_t, RawTensor**, int32_t layout, const void*, int64_t,
                      void (*release)(void* data, void* context), void* context)>
    from_owned_blob{"torch_from_blob", Expected::kSometimes};
inline Export<const char*()> last_error{"torch_exception_get_what_without_backtrace",
                                        Expected::kSometimes};
inline Export<int32_t(PyObject*, RawTensor**)> tensor_from_python{"torch_tensor_from_pyobject",
                                                                  Expected::kSometimes};
inline Export<int32_t(const RawTensor&, void*, PyObject**)> tensor_to_python{
    "torch_tensor_to_pyobject", Expected::kSometimes};

}  // namespace torchwick::runtime::shim
