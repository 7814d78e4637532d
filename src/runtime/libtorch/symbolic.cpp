#include "runtime/libtorch/symbolic.h"

#include <algorithm>
#include <bit>

#include "runtime/libtorch/python_route.h"
#include "runtime/libtorch/references.h"

namespace torchwick::runtime {
namespace {

Export<Returned(const RawTensor&, int64_t)> symbolic_size{"_ZN2at6native8sym_sizeERKNS_6TensorEl"};
Export<Returned(const RawTensor&, int64_t)> symbolic_stride{
    "_ZN2at6native10sym_strideERKNS_6TensorEl"};
// These two ignore the dimension.
Export<Returned(const RawTensor&, int64_t)> symbolic_numel{"_ZN2at6native9sym_numelERKNS_6TensorE"};
Export<Returned(const RawTensor&, int64_t)> symbolic_offset{
    "_ZN2at6native18sym_storage_offsetERKNS_6TensorE"};

// Virtual functions, whose places in the table are found in their class's own.
Variable<void*> tensor_functions{"_ZTVN3c1010TensorImplE"};
Export<RawList(void*)> symbolic_sizes{"_ZNK3c1010TensorImpl16sym_sizes_customEv"};
Export<RawList(void*)> symbolic_strides{"_ZNK3c1010TensorImpl18sym_strides_customEv"};
std::atomic<size_t> sizes_place = 0;
std::atomic<size_t> strides_place = 0;

bool find_place(const AnyExport& method, std::atomic<size_t>& place) {
  constexpr size_t kSearched = 32;
  void** functions = &*tensor_functions + kFirstVirtualFunction;
  place = static_cast<size_t>(std::find(functions, functions + kSearched, method.address()) -
                              functions);
  return method && place < kSearched;
}

bool symbolic_layout_holds() {
  const OwnedTensor tensor(new_vector(3, kFloat));
  const auto is_only = [&](size_t place, int64_t number) {
    const RawList list = call_virtual<RawList>(tensor.get(), place);
    return list.size == 1 && *static_cast<const int64_t*>(list.data) == number;
  };
  return symbolic_stride && symbolic_numel && symbolic_offset &&
         symbolic_size({tensor.get()}, 0).words[0] == 3 &&
         find_place(symbolic_sizes, sizes_place) && is_only(sizes_place, 3) &&
         find_place(symbolic_strides, strides_place) && is_only(strides_place, 1);
}

const LayoutCheck symbolic_layout("symbolic-sizes", symbolic_layout_holds);

PyObject* object_of_handle(const void* handle) {
  return static_cast<PyObject*>(const_cast<void*>(handle));
}

}  // namespace

void retain_handle(const void* handle) {
  const Attached attached;
  Py_IncRef(object_of_handle(handle));
}

void release_handle(const void* handle) {
  if (Py_IsInitialized() != 0) {
    const Attached attached;
    Py_DecRef(object_of_handle(handle));
  }
}

tw_value guarded_number(const tw_value& symbol) {
  return number_of(PythonCall(kAsUsual, "symbolic.guard", {&symbol, 1}).result());
}

std::string symbol_text(const tw_value& symbol) {
  return to_string(PythonCall(kAsUsual, "symbolic.text", {&symbol, 1}).result());
}

tw_value number_for(const tw_type& type, tw_value number) {
  if (type.tag == TW_SCALAR || type.tag >= TW_SYMINT) {
    return number;
  }
  number = is_symbolic(number) ? guarded_number(number) : number;
  if ((type.tag == TW_DOUBLE || type.tag == TW_COMPLEX) && number.tag < TW_DOUBLE) {
    number = double_value(static_cast<double>(number.i));
  }
  number.tag = type.tag;
  return number;
}

tw_value plain_extent(tw_tensor tensor, int32_t property, int64_t dimension) {
  if (!symbolic_layout.holds()) {
    return {};
  }
  const auto& read = property == TW_SIZE     ? symbolic_size
                     : property == TW_STRIDE ? symbolic_stride
                     : property == TW_NUMEL  ? symbolic_numel
                                             : symbolic_offset;
  const auto word = static_cast<int64_t>(read(libtorch->raw(tensor), dimension).words[0]);
  if (word > kLargestBoxedSymInt) {
    return {TW_INT, {word}, {0}};
  }
  // The three highest bits mark the address of a node.
  release_last_reference(std::bit_cast<void*>(word & (INT64_MAX >> 2)));
  return {};
}

tw_value plain_extents(tw_tensor tensor, int32_t property) {
  if (!symbolic_layout.holds()) {
    return {};
  }
  const RawList list = call_virtual<RawList>(libtorch->raw(tensor).impl,
                                             property == TW_SIZE ? sizes_place : strides_place);
  const auto* words = static_cast<const int64_t*>(list.data);
  const bool is_plain = std::all_of(words, words + list.size,
                                    [](int64_t word) { return word > kLargestBoxedSymInt; });
  return is_plain ? span_value(TW_INTS, words, list.size) : tw_value{};
}

}  // namespace torchwick::runtime
