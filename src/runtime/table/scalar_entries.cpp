// The table's entries for scalars, dtypes and devices.
#include <cfloat>
#include <cmath>
#include <string>

#include "runtime/libtorch/dtypes.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/printing.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/symbolic.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/libtorch/values.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

// Gives false unless the value plainly fits.
bool cast_in_range(const tw_value& scalar, int32_t dtype, void* out) {
  if (scalar.tag != TW_BOOL && scalar.tag != TW_INT && scalar.tag != TW_DOUBLE) {
    return false;
  }
  const bool is_real = scalar.tag == TW_DOUBLE;
  const double number = is_real ? scalar.d : static_cast<double>(scalar.i);
  if (dtype == kDouble) {
    store(out, number);
  } else if (dtype == kFloat && (!std::isfinite(number) || std::abs(number) <= FLT_MAX)) {
    store(out, is_real ? static_cast<float>(number) : static_cast<float>(scalar.i));
  } else if (dtype == kBool) {
    store(out, number != 0);
  } else if (dtype == kLong && (!is_real || std::abs(number) < 0x1p62)) {
    store(out, is_real ? static_cast<int64_t>(number) : scalar.i);
  } else if (dtype == kInt && std::abs(number) <= INT32_MAX) {
    store(out, static_cast<int32_t>(number));
  } else {
    return false;
  }
  return true;
}

void cast_scalar(const tw_value& scalar, int32_t dtype, void* out) {
  if (!cast_in_range(scalar, dtype, out)) {
    is_symbolic(scalar) ? cast_scalar(guarded_number(scalar), dtype, out)
                        : convert_number(scalar, dtype, out);
  }
}

}  // namespace

void add_scalar_entries(tw_table& table) {
  table.scalar_cast = [](const tw_value* scalar, int32_t dtype, void* out) {
    return guarded([&] { cast_scalar(*scalar, dtype, out); });
  };
  table.default_dtype = []() -> int32_t { return symbols::default_dtype(); };
  table.dtype_size = [](int32_t dtype, int64_t* out) {
    return guarded([&] {
      if (dtype < 0 || dtype >= libtorch->undefined_dtype) {
        throw_torch_error("Unknown ScalarType");
      }
      *out = static_cast<int64_t>(shim::element_size(dtype));
    });
  };
  table.parse_device = [](const tw_value* text, tw_value* out) {
    return guarded([&] {
      const RawDevice device = parse_device(std::string(text_of(*text)));
      *out = {TW_DEVICE, {device.type}, {device.index}};
    });
  };
}

}  // namespace torchwick::runtime
