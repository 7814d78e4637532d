#include "runtime/libtorch/operator_index.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {
namespace {

// From "add_Tensor" to the symbol of at::_ops::add_Tensor::call.
std::unordered_map<std::string_view, const char*> index_symbols() {
  std::unordered_map<std::string_view, const char*> symbols;
  symbols.reserve(4096);
  for_each_operator(
      [&](std::string_view name, const char* symbol) { symbols.emplace(name, symbol); });
  return symbols;
}

// Types are written without spaces. Passing by reference or by value is part of the match.
std::optional<Parameter> parse_parameter(const std::string& type) {
  using enum ParameterKind;
  static constexpr std::pair<std::string_view, Parameter> kTypes[] = {
      {"at::Tensorconst&", {kTensor, false}},
      {"at::Tensor&", {kTensor, false}},
      {"std::optional<at::Tensor>const&", {kTensor, true}},
      {"c10::ArrayRef<at::Tensor>", {kTensorList, false}},
      {"c10::IListRef<at::Tensor>const&", {kTensorListRef, false}},
      {"c10::Scalarconst&", {kScalar, false}},
      {"std::optional<c10::Scalar>const&", {kScalar, true}},
      {"long", {kInt, false}},
      {"std::optional<long>", {kInt, true}},
      {"c10::SymInt", {kSymInt, false}},
      {"std::optional<c10::SymInt>", {kSymInt, true}},
      {"double", {kDouble, false}},
      {"std::optional<double>", {kDouble, true}},
      {"bool", {kBool, false}},
      {"std::optional<bool>", {kBool, true}},
      {"c10::ScalarType", {kDtype, false}},
      {"std::optional<c10::ScalarType>", {kDtype, true}},
      {"c10::Layout", {kLayout, false}},
      {"std::optional<c10::Layout>", {kLayout, true}},
      {"c10::MemoryFormat", {kMemoryFormat, false}},
      {"std::optional<c10::MemoryFormat>", {kMemoryFormat, true}},
      {"c10::Device", {kDevice, false}},
      {"std::optional<c10::Device>", {kDevice, true}},
      {"std::basic_string_view<char,std::char_traits<char>>", {kString, false}},
      {"std::optional<std::basic_string_view<char,std::char_traits<char>>>", {kString, true}},
      {"c10::ArrayRef<long>", {kInts, false}},
      {"c10::ArrayRef<c10::SymInt>", {kInts, false}},
      {"c10::OptionalArrayRef<long>", {kInts, true}},
      {"c10::OptionalArrayRef<c10::SymInt>", {kInts, true}},
      {"std::optional<c10::ArrayRef<double>>", {kDoubles, true}},
      {"c10::ArrayRef<double>", {kDoubles, false}},
      {"c10::List<std::optional<at::Tensor>>const&", {kIndexList, false}},
      {"std::array<bool,2ul>", {kBools, false, 2}},
      {"std::array<bool,3ul>", {kBools, false, 3}},
      {"std::array<bool,4ul>", {kBools, false, 4}},
      {"c10::Stream", {kStream, false}},
      {"std::optional<at::Generator>", {kGenerator, true}}};
  const auto* found =
      std::ranges::find(kTypes, type, &std::pair<std::string_view, Parameter>::first);
  return found != std::end(kTypes) ? std::optional(found->second) : std::nullopt;
}

EntryPoint parse_signature(const char* symbol) {
  EntryPoint entry = {find_export(symbol), {}};
  std::string type;
  int depth = 0;
  for (const char c : parameters_of(symbol)) {
    if (depth != 0 || c != ',') {
      depth += static_cast<int>(c == '<') - static_cast<int>(c == '>');
      type += c;
    } else if (const std::optional<Parameter> parameter = parse_parameter(type)) {
      entry.parameters.push_back(*parameter);
      type.clear();
    } else {
      return {};
    }
  }
  return entry;
}

}  // namespace

EntryPoint find_entry_point(std::string_view name) {
  // Never destroyed: a binary's static destructors may still call operators.
  static const auto& symbols = *new auto(index_symbols());
  std::string identifier(name);
  std::ranges::replace(identifier, '.', '_');
  const auto symbol = symbols.find(identifier);
  return symbol != symbols.end() ? parse_signature(symbol->second) : EntryPoint();
}

}  // namespace torchwick::runtime
