// Finds an operator's entry point in libtorch and reads its signature.
//
// The parameter types come from the exported symbol itself, not from what the binary was built
// against. A release that changes an int to a SymInt therefore still works.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace torchwick::runtime {

enum class ParameterKind : uint8_t {
  kTensor,
  kTensorList,
  kTensorListRef,  // c10::IListRef
  kScalar,
  kInt,
  kSymInt,
  kDouble,
  kBool,
  kDtype,
  kLayout,
  kMemoryFormat,
  kDevice,
  kString,
  kInts,
  kDoubles,
  kGenerator,
  kIndexList,  // c10::List<optional<Tensor>>
  kBools,
  kStream
};

struct Parameter {
  ParameterKind kind;
  bool optional;
  uint8_t count = 0;  // of kBools
};

struct EntryPoint {
  void* function = nullptr;
  std::vector<Parameter> parameters;
};

// `name` is "name.overload". The function is null if this torch exports none, or if it takes a type
// that the runtime cannot pass.
EntryPoint find_entry_point(std::string_view name);

}  // namespace torchwick::runtime
