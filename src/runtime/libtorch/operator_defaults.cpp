#include "runtime/libtorch/operator_defaults.h"

#include <charconv>
#include <locale>
#include <sstream>

#include "runtime/libtorch/values.h"
#include "support/text.h"

namespace torchwick::runtime {
namespace {

bool read_integer(std::string_view text, int64_t& out) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), out);
  return error == std::errc() && end == text.end();
}

bool read_real(const std::string& text, tw_value& out) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  out.tag = TW_DOUBLE;
  return stream >> out.d && stream.eof();
}

// "[1, 2]", or one number that stands for as many as the type's "[N]" says.
bool read_integers(const SchemaArgument& argument, tw_value& out) {
  Strings items = split(argument.default_value, "[, ]");
  if (!argument.default_value.starts_with('[')) {
    const int64_t count = leading_number(line_after(argument.type, "[")).value_or(0);
    items.assign(static_cast<size_t>(count), argument.default_value);
  }
  auto& numbers = *new std::vector<int64_t>(items.size());
  out = span_value(TW_INTS, numbers.data(), numbers.size());
  return std::ranges::equal(items, numbers, read_integer);
}

}  // namespace

bool read_default(const SchemaArgument& argument, Parameter parameter, tw_value& out) {
  using enum ParameterKind;
  const std::string& text = argument.default_value;
  const auto as_integer = [&](int64_t tag) {
    out = {tag, {0}, {0}};
    return read_integer(text, out.i);
  };
  if (text == "None") {
    out = {};
    return parameter.optional;
  }
  if (text == "True" || text == "False") {
    out = {TW_BOOL, {text == "True" ? 1 : 0}, {0}};
    return parameter.kind == kBool || parameter.kind == kScalar;
  }
  switch (parameter.kind) {
    case kInt:
    case kSymInt:
      return as_integer(TW_INT);
    case kDtype:
      return as_integer(TW_DTYPE);
    case kLayout:
      return as_integer(TW_LAYOUT);
    case kMemoryFormat:
      return as_integer(TW_MEMORY_FORMAT);
    case kScalar:
      return as_integer(TW_INT) || read_real(text, out);
    case kDouble:
      return read_real(text, out);
    case kInts:
      return read_integers(argument, out);
    case kString:
      out = text_value(*new std::string(text, 1, text.size() - 2));
      return text.starts_with('"') && !contains(text, "\\");
    default:
      return false;
  }
}

}  // namespace torchwick::runtime
