#include "runtime/table/format.h"

#include <sstream>
#include <stdexcept>
#include <string_view>

#include "runtime/libtorch/dtypes.h"
#include "runtime/libtorch/printing.h"
#include "runtime/libtorch/scalars.h"
#include "runtime/libtorch/symbolic.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/libtorch/values.h"

namespace torchwick::runtime {
namespace {

constexpr std::string_view kLayoutNames[] = {"Strided",   "Sparse",    "SparseCsr", "Mkldnn",
                                             "SparseCsc", "SparseBsr", "SparseBsc", "Jagged"};
constexpr std::string_view kFormatNames[] = {"Contiguous", "Preserve", "ChannelsLast",
                                             "ChannelsLast3d"};

std::string_view name_in(std::span<const std::string_view> names, int64_t number,
                         std::string_view unknown) {
  return static_cast<uint64_t>(number) < names.size() ? names[static_cast<size_t>(number)]
                                                      : unknown;
}

void print(std::ostream& out, const tw_value& value);

void print_options(std::ostream& out, const tw_value* fields) {
  const auto print_field = [&](const char* label, const tw_value& field, const tw_value& fallback) {
    const tw_value& shown = field.tag != TW_NONE ? field : fallback;
    out << label << std::boolalpha;  // which torch leaves on
    print(out,
          {shown.tag == TW_DTYPE ? int64_t{TW_TYPE_META} : shown.tag, {shown.i}, {shown.size}});
    out << (field.tag != TW_NONE ? "" : " (default)");
  };
  constexpr tw_value kFalse = {TW_BOOL, {0}, {0}};
  print_field("TensorOptions(dtype=", fields[0], {TW_DTYPE, {symbols::default_dtype()}, {0}});
  print_field(", device=", fields[2], {TW_DEVICE, {0}, {-1}});
  print_field(", layout=", fields[1], {TW_LAYOUT, {0}, {0}});
  print_field(", requires_grad=", fields[5], kFalse);
  print_field(", pinned_memory=", fields[3], kFalse);
  out << ", memory_format="
      << (fields[4].tag != TW_NONE ? name_in(kFormatNames, fields[4].i, "") : "(nullopt)") << ')';
}

void print(std::ostream& out, const tw_value& value) {
  switch (value.tag) {
    case TW_BOOL:
      out << (value.i != 0);
      break;
    case TW_INT:
      out << value.i;
      break;
    case TW_UINT:
      out << static_cast<uint64_t>(value.i);
      break;
    case TW_DOUBLE:
      out << value.d;
      break;
    case TW_CHAR:
      out << static_cast<char>(value.i);
      break;
    case TW_POINTER:
      out << value.p;
      break;
    case TW_STRING:
      if (value.p == nullptr && value.size < 0) {
        out.setstate(std::ios::badbit);  // as a stream does for a null string
      } else {
        out << text_of(value);
      }
      break;
    case TW_INTS:
      out << '[';
      for (int64_t i = 0; i < value.size; ++i) {
        out << (i == 0 ? "" : ", ") << static_cast<const int64_t*>(value.p)[i];
      }
      out << ']';
      break;
    case TW_DTYPE:
      out << dtype_name(static_cast<int32_t>(value.i));
      break;
    case TW_OPTIONS:
      print_options(out, static_cast<const tw_value*>(value.p));
      break;
    case TW_SCALAR:
      print_scalar(out, *static_cast<const tw_value*>(value.p));
      break;
    case TW_SYMINT:
    case TW_SYMFLOAT:
    case TW_SYMBOOL:
    case TW_SYMINTS:
      out << symbol_text(value);
      break;
    case TW_TENSOR:
      print_tensor(out, value.tensor);
      break;
    case TW_TYPE_META:
      out << element_type_name(value.i);
      break;
    case TW_DEVICE:
      out << device_type_name(static_cast<int8_t>(value.i));
      if (value.size != -1) {
        out << ':' << value.size;
      }
      break;
    case TW_LAYOUT:
      out << name_in(kLayoutNames, value.i, "Unknown layout");
      break;
    case TW_MEMORY_FORMAT:
      out << name_in(kFormatNames, value.i, "Unknown memory format");
      break;
    default:
      throw std::logic_error("a value with tag " + std::to_string(value.tag) +
                             " cannot be printed");
  }
}

}  // namespace

std::string format_parts(std::span<const tw_value> parts) {
  std::ostringstream out;
  for (const tw_value& part : parts) {
    print(out, part);
  }
  return out.str();
}

}  // namespace torchwick::runtime
