#include "engine/lean/dispatch_macros.h"

namespace torchwick {

std::string dispatch_macro(const std::string& name) {
  constexpr std::string_view kSwitch = "AT_DISPATCH_";
  constexpr std::string_view kCase = "AT_DISPATCH_CASE_";
  if (!name.starts_with(kSwitch)) {
    return "";
  }
  const bool is_case = name.starts_with(kCase);
  std::string set = name.substr((is_case ? kCase : kSwitch).size());
  const size_t at = set.rfind("_AND");
  const std::string count = at == std::string::npos ? "0" : set.substr(at + 4);
  const bool is_count = count.size() == 1 && count[0] >= '1' && count[0] <= '8';
  const int added = count.empty() ? 1 : is_count ? count[0] - '0' : 0;
  set.resize(added == 0 ? set.size() : at);
  if ((is_case && added == 0) ||
      !is_one_of(set, {"ALL_TYPES", "ALL_TYPES_AND_COMPLEX", "BIT_TYPES", "COMPLEX_TYPES",
                       "FLOATING_AND_COMPLEX_TYPES", "FLOATING_TYPES", "FLOATING_TYPES_AND_HALF",
                       "INDEX_TYPES", "INTEGRAL_TYPES", "QINT_AND_SUB_BYTE_TYPES",
                       "QINT_BYTE_TYPES", "QINT_TYPES", "REDUCED_FLOATING_TYPES"})) {
    return "";
  }
  std::string parameters;
  std::string cases = std::string(kCase) + set + "(__VA_ARGS__)";
  for (int i = 0; i < added; ++i) {
    parameters += "dtype" + std::to_string(i) + ", ";
    cases += " AT_DISPATCH_CASE(dtype" + std::to_string(i) + ", __VA_ARGS__)";
  }
  return "#define " + name + "(" + parameters +
         (is_case ? "...) " + cases
                  : "type, name, ...) AT_DISPATCH_SWITCH(type, name, " + cases + ")") +
         "\n";
}

}  // namespace torchwick
