#include "runtime/libtorch/dtypes.h"

#include <array>
#include <atomic>
#include <stdexcept>
#include <string>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/operators.h"
#include "runtime/libtorch/references.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {
namespace {

constexpr std::string_view kDtypeNames[] = {"Byte",
                                            "Char",
                                            "Short",
                                            "Int",
                                            "Long",
                                            "Half",
                                            "Float",
                                            "Double",
                                            "ComplexHalf",
                                            "ComplexFloat",
                                            "ComplexDouble",
                                            "Bool",
                                            "QInt8",
                                            "QUInt8",
                                            "QInt32",
                                            "BFloat16",
                                            "QUInt4x2",
                                            "QUInt2x4",
                                            "Bits1x8",
                                            "Bits2x4",
                                            "Bits4x2",
                                            "Bits8",
                                            "Bits16",
                                            "Float8_e5m2",
                                            "Float8_e4m3fn",
                                            "Float8_e5m2fnuz",
                                            "Float8_e4m3fnuz",
                                            "UInt16",
                                            "UInt32",
                                            "UInt64",
                                            "UInt1",
                                            "UInt2",
                                            "UInt3",
                                            "UInt4",
                                            "UInt5",
                                            "UInt6",
                                            "UInt7",
                                            "Int1",
                                            "Int2",
                                            "Int3",
                                            "Int4",
                                            "Int5",
                                            "Int6",
                                            "Int7",
                                            "Float8_e8m0fnu",
                                            "Float4_e2m1fn_x2",
                                            "BComplex32",
                                            "Float8_e5m3fnu"};

// How each dtype's C++ type is spelt in a mangled name.
constexpr std::array<const char*, 48> kMangledTypes = [] {
  std::array<const char*, 48> names = {"h",
                                       "a",
                                       "s",
                                       "i",
                                       "l",
                                       "N3c104HalfE",
                                       "f",
                                       "d",
                                       "N3c107complexINS2_4HalfEEE",
                                       "N3c107complexIfEE",
                                       "N3c107complexIdEE",
                                       "b",
                                       "N3c105qint8E",
                                       "N3c106quint8E",
                                       "N3c106qint32E",
                                       "N3c108BFloat16E",
                                       "N3c108quint4x2E",
                                       "N3c108quint2x4E",
                                       "N3c107bits1x8E",
                                       "N3c107bits2x4E",
                                       "N3c107bits4x2E",
                                       "N3c105bits8E",
                                       "N3c106bits16E",
                                       "N3c1011Float8_e5m2E",
                                       "N3c1013Float8_e4m3fnE",
                                       "N3c1015Float8_e5m2fnuzE",
                                       "N3c1015Float8_e4m3fnuzE",
                                       "t",
                                       "j",
                                       "m"};
  names[44] = "N3c1014Float8_e8m0fnuE";
  names[47] = "N3c1014Float8_e5m3fnuE";
  return names;
}();

// One of torch's member templates, such as data_ptr<T>, looked up for a dtype at first use.
class PerDtype {
 public:
  constexpr PerDtype(const char* prefix, const char* suffix,
                     const char* older_suffix = nullptr) noexcept
      : prefix_(prefix), suffix_(suffix), older_suffix_(older_suffix) {}

  // Null if this torch has none.
  void* find(int32_t dtype) {
    std::atomic<void*>& slot = addresses_.at(static_cast<size_t>(dtype));
    void* address = slot.load(std::memory_order_relaxed);
    if (address == nullptr) {
      address = look_up(dtype);
      slot.store(address, std::memory_order_relaxed);
    }
    return address != this ? address : nullptr;
  }

 private:
  void* look_up(int32_t dtype) {
    const char* type = kMangledTypes.at(static_cast<size_t>(dtype));
    const std::string start = std::string(prefix_) + (type != nullptr ? type : "v");
    for (const char* suffix : {older_suffix_, suffix_}) {
      if (void* found = suffix != nullptr ? find_export((start + suffix).c_str()) : nullptr) {
        return found;
      }
    }
    return this;
  }

  const char* prefix_;
  const char* suffix_;
  const char* older_suffix_;
  std::array<std::atomic<void*>, kMangledTypes.size()> addresses_{};
};

constinit PerDtype typed_writable_data("_ZNK2at10TensorBase8data_ptrI", "EEPT_v");
constinit PerDtype typed_const_data("_ZNK2at10TensorBase14const_data_ptrI", "EEPKT_v",
                                    "Li0EEEPKT_v");
constinit PerDtype typed_item("_ZNK2at6Tensor4itemI", "EET_v");

template <class Result>
Result call_method_of(void* function, tw_tensor tensor) {
  return call_torch<Result, const RawTensor&>(function, libtorch->raw(tensor));
}

// A quantised tensor also gives its data as the integers that hold it.
bool holds_elements_of(int32_t actual, int32_t wanted) {
  constexpr int32_t kQInt8 = 12;
  constexpr std::array<int32_t, 6> kUnderlying = {1, 0, kInt, -1, 0, 0};
  const auto place = static_cast<size_t>(actual - kQInt8);
  return actual == wanted || (place < kUnderlying.size() && kUnderlying[place] == wanted);
}

// The dtype that holds it exactly.
int32_t own_dtype(const tw_value& number) {
  constexpr int32_t kUInt64 = 29;
  switch (number.tag) {
    case TW_BOOL:
      return kBool;
    case TW_UINT:
      return kUInt64;
    case TW_DOUBLE:
      return kDouble;
    case TW_COMPLEX:
      return kComplexDouble;
    default:
      return kLong;
  }
}

// The caller owns it.
tw_tensor filled(const tw_value& number, int32_t dtype, int64_t size) {
  static tw_operator op = {"fill_.Scalar", "R", nullptr};
  const OwnedTensor vector(new_vector(size, dtype));
  const tw_value arguments[] = {tensor_value(vector.get()), number};
  tw_value result = {};
  call_operator(op, 0, arguments, &result);
  retain_tensor(vector.get());
  return vector.get();
}

// caffe2::detail::TypeMetaData
struct Description {
  size_t item_size;
  void* functions[5];
  uint64_t identifier;
  TorchStringView name;
};

Export<const Description*()> dtype_descriptions{"_ZN6caffe28TypeMeta13typeMetaDatasEv"};

bool type_meta_layout_holds() {
  const Description* all = dtype_descriptions();
  return all[kFloat].item_size == sizeof(float) && all[kDouble].item_size == sizeof(double) &&
         std::string_view(all[kFloat].name) == "float";
}

const LayoutCheck type_meta_layout("type-meta", type_meta_layout_holds);

}  // namespace

void* untyped_data(tw_tensor tensor, bool writable) {
  const RawTensor raw = libtorch->raw(tensor);
  int32_t layout = 0;
  shim::get_layout(raw, &layout);
  if (tensor == nullptr || (layout != kStrided && layout != kJagged)) {
    symbols::throw_no_storage(static_cast<TensorImpl*>(raw.impl));
  }
  void* data = nullptr;
  if ((writable ? shim::get_mutable_data : shim::get_const_data)(raw, &data) != 0) {
    throw_shim_error("this kind of tensor has no data pointer");
  }
  return data;
}

void* typed_data(tw_tensor tensor, int32_t dtype, bool writable) {
  if (void* function = (writable ? typed_writable_data : typed_const_data).find(dtype)) {
    return call_method_of<void*>(function, tensor);
  }
  int32_t actual = 0;
  shim::get_dtype(libtorch->raw(tensor), &actual);
  if (!holds_elements_of(actual, dtype)) {
    throw_torch_error(std::string("expected scalar type ") + dtype_name(dtype) + " but found " +
                      dtype_name(actual));
  }
  void* data = untyped_data(tensor, writable);
  int64_t count = 0;
  int64_t offset = 0;
  shim::get_numel(libtorch->raw(tensor), &count);
  shim::get_storage_offset(libtorch->raw(tensor), &offset);
  // Such as a meta tensor's, which starts at null.
  const auto address = reinterpret_cast<uintptr_t>(data);
  if (count != 0 && (address == 0 || address == offset * shim::element_size(actual))) {
    throw_torch_error(
        "The tensor has a non-zero number of elements, but its data is not allocated yet.");
  }
  return data;
}

void convert_number(const tw_value& number, int32_t dtype, void* out) {
  const WithoutKeys unobserved(WithoutKeys::kModes);
  if (typed_item.find(dtype) != nullptr) {
    return read_item(OwnedTensor(filled(number, own_dtype(number), 1)).get(), dtype, out);
  }
  // With one element, torch would round where it otherwise reports an overflow.
  const OwnedTensor holder(filled(number, dtype, 2));
  std::memcpy(out, untyped_data(holder.get(), false), shim::element_size(dtype));
}

void read_item(tw_tensor tensor, int32_t dtype, void* out) {
  void* function = typed_item.find(dtype);
  if (function == nullptr) {
    static tw_operator op = {"item", "S", nullptr};
    const tw_value arguments[] = {tensor_value(tensor)};
    tw_value number = {};
    call_operator(op, 0, arguments, &number);
    convert_number(number, dtype, out);
  } else if (dtype == kFloat) {
    store(out, call_method_of<float>(function, tensor));
  } else if (dtype == kDouble) {
    store(out, call_method_of<double>(function, tensor));
  } else if (dtype == kComplexFloat) {
    store(out, call_method_of<std::array<float, 2>>(function, tensor));
  } else if (dtype == kComplexDouble) {
    store(out, call_method_of<std::array<double, 2>>(function, tensor));
  } else {
    // Every other type, Half included, comes back as the low bytes of an integer.
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    const auto word = call_method_of<uint64_t>(function, tensor);
    std::memcpy(out, &word, shim::element_size(dtype));
  }
}

const char* dtype_name(int32_t dtype) {
  const bool is_known =
      static_cast<size_t>(dtype) < std::size(kDtypeNames) && dtype != libtorch->undefined_dtype;
  return is_known ? kDtypeNames[dtype].data() : "UNKNOWN_SCALAR";
}

// A TypeMeta prints the name that torch's compiler gave the C++ type, so torch is asked for it.
std::string element_type_name(int64_t dtype) {
  if (type_meta_layout.holds()) {
    return std::string(
        dtype_descriptions()[dtype == TW_DTYPE_UNDEFINED ? libtorch->undefined_dtype : dtype].name);
  }
  // As gcc spells them.
  static constexpr std::pair<std::string_view, const char*> kIntegers[] = {
      {"s", "short int"},
      {"l", "long int"},
      {"t", "short unsigned int"},
      {"m", "long unsigned int"}};
  if (dtype == TW_DTYPE_UNDEFINED) {
    return "nullptr (uninitialized)";
  }
  const char* type = kMangledTypes.at(static_cast<size_t>(dtype));
  if (type == nullptr) {
    return std::string("c10::") + dtype_name(static_cast<int32_t>(dtype));
  }
  for (const auto& [mangled, spelling] : kIntegers) {
    if (mangled == type) {
      return spelling;
    }
  }
  // Its substitutions are numbered for a symbol of torch's.
  return dtype == kComplexHalf ? "c10::complex<c10::Half>" : demangle(type);
}

}  // namespace torchwick::runtime
