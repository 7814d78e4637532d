// torch's own Python objects, for source that handles them without a caster.
#pragma once

#include <torchwick_lean/py_function.h>
#include <torchwick_lean/torch_casters.h>

namespace torchwick::lean {

template <class T>
bool is_torch_object(PyObject* source) {
  return Reading().read(Caster<T>::type, source, false);
}

}  // namespace torchwick::lean

template <>
class pybind11::detail::type_caster<c10::Stream> {
 public:
  static constexpr auto name = const_name("torch.Stream");
  template <class>
  using cast_op_type = c10::Stream;

  bool load(handle source, bool) {
    if (!isinstance(source, python_class())) {
      return false;
    }
    device_ = {static_cast<c10::DeviceType>(source.attr("device_type").cast<int>()),
               source.attr("device_index").cast<c10::DeviceIndex>()};
    id_ = source.attr("stream_id").cast<int64_t>();
    return true;
  }
  static handle cast(const c10::Stream& stream, return_value_policy, handle) {
    return python_class()(stream.id(), stream.device_index(),
                          static_cast<int>(stream.device_type()))
        .release();
  }
  operator c10::Stream() const { return {c10::Stream::UNSAFE, device_, id_}; }

 private:
  static object python_class() { return module_::import("torch").attr("Stream"); }

  c10::Device device_ = c10::kCPU;
  int64_t id_ = 0;
};

inline namespace torchwick_v1_cpython {

inline bool THPVariable_Check(PyObject* source) {
  return torchwick::lean::is_torch_object<at::Tensor>(source);
}
inline bool THPDtype_Check(PyObject* source) {
  return torchwick::lean::is_torch_object<at::ScalarType>(source);
}
inline bool THPDevice_Check(PyObject* source) {
  return torchwick::lean::is_torch_object<at::Device>(source);
}

// A lean Tensor is only its handle.
inline const at::Tensor& THPVariable_Unpack(PyObject* source) {
  const tw_tensor* place = nullptr;
  torchwick::lean::ask_runtime(torchwick::lean::python()->tensor_place, source, &place);
  return *reinterpret_cast<const at::Tensor*>(place);
}
inline PyObject* THPVariable_Wrap(const at::Tensor& tensor) {
  return pybind11::cast(tensor).release().ptr();
}

}  // namespace torchwick_v1_cpython

namespace torch::python::detail {
inline namespace torchwick_v1 {

inline Dtype py_object_to_dtype(const pybind11::object& source) {
  TORCH_CHECK_TYPE(THPDtype_Check(source.ptr()), "Expected dtype");
  return source.cast<Dtype>();
}
inline Device py_object_to_device(const pybind11::object& source) {
  TORCH_CHECK_TYPE(THPDevice_Check(source.ptr()), "Expected device");
  return source.cast<Device>();
}

}  // namespace torchwick_v1
}  // namespace torch::python::detail
