#include "runtime/libtorch/scalars.h"

#include <bit>
#include <complex>
#include <cstring>
#include <utility>

#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/symbolic.h"

namespace torchwick::runtime {
namespace {

Export<void(TorchStream&, const RawScalar&)> print_raw_scalar{"_ZN3c10lsERSoRKNS_6ScalarE"};
Export<void(int64_t*)> promote_symint{"_ZN3c106SymInt19promote_to_negativeEv"};
Export<bool(Returned*, PyObject*, bool)> load_scalar{
    "_ZN8pybind116detail11type_casterIN3c106ScalarEvE4loadENS_6handleEb"};

constexpr std::pair<int64_t, RawScalar::Tag> kScalarTags[] = {{TW_DOUBLE, RawScalar::kDouble},
                                                              {TW_INT, RawScalar::kInt},
                                                              {TW_UINT, RawScalar::kUnsigned},
                                                              {TW_COMPLEX, RawScalar::kComplex},
                                                              {TW_BOOL, RawScalar::kBool}};

// torch prints one number of each kind.
bool scalar_layout_holds() {
  const auto half = std::bit_cast<int64_t>(0.5);
  TorchStringStream text;
  for (const tw_value& value :
       {tw_value{TW_DOUBLE, {half}, {0}}, tw_value{TW_INT, {-3}, {0}}, tw_value{TW_UINT, {7}, {0}},
        tw_value{TW_COMPLEX, {0}, {half}}, tw_value{TW_BOOL, {1}, {0}}}) {
    print_raw_scalar(text, raw_scalar(value));
  }
  return promote_symint && text.str() == "0.5-37(0,0.5)true";
}

}  // namespace

const LayoutCheck scalar_layout("scalars", scalar_layout_holds);

RawScalar raw_scalar(const tw_value& value) {
  for (const auto& [tag, raw_tag] : kScalarTags) {
    if (value.tag == tag) {
      return {raw_tag, value.i, value.size};
    }
  }
  return {};
}

tw_value scalar_value(const Returned& scalar) {
  RawScalar raw{};
  std::memcpy(&raw, scalar.words, sizeof(raw));
  for (const auto& [tag, raw_tag] : kScalarTags) {
    if (raw.tag == raw_tag) {
      return {tag, {raw.value}, {raw.imaginary}};
    }
  }
  throw_torch_error(
      "a lean extension cannot hold a symbolic scalar; rebuild it with headers=\"full\"");
}

// The box of an extreme number is never freed; its layout is not worth depending on.
int64_t raw_symint(int64_t number) {
  if (number <= kLargestBoxedSymInt) {
    promote_symint(&number);
  }
  return number;
}

void print_scalar(std::ostream& out, const tw_value& value) {
  if (value.tag == TW_SYMINT) {
    out << symbol_text(value);
  } else if (is_symbolic(value)) {
    print_scalar(out, guarded_number(value));
  } else if (scalar_layout.holds()) {
    print_through_torch(out, [&](TorchStream& to) { print_raw_scalar(to, raw_scalar(value)); });
  } else if (value.tag == TW_DOUBLE) {
    out << value.d;
  } else if (value.tag == TW_COMPLEX) {
    out << std::complex<double>(value.d, value.imaginary);
  } else if (value.tag == TW_BOOL) {
    out << (value.i != 0 ? "true" : "false");
  } else if (value.tag == TW_UINT) {
    throw_torch_error("value cannot be converted to type int64_t without overflow");
  } else {
    out << value.i;
  }
}

bool read_scalar(PyObject* object, tw_value& out) {
  // Every release so far refuses, so there is nothing for another route to copy.
  if (!load_scalar || !scalar_layout.holds()) {
    throw_no_route("a c10::Scalar from Python");
  }
  Returned caster = {};  // pybind11's, which starts with the Scalar
  const bool is_loaded = load_scalar(&caster, object, true);
  out = is_loaded ? scalar_value(caster) : out;
  return is_loaded;
}

}  // namespace torchwick::runtime
