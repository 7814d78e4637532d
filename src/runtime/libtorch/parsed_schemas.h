// c10::FunctionSchema, made from text, and through it any of torch's types by its name.
#pragma once

#include <string>

#include "runtime/libtorch/exports.h"

namespace torchwick::runtime {

// All of this file rests on it.
extern const LayoutCheck schema_layout;

// It may hold pointers into itself, so it stays where torch made it.
struct RawSchema {
  const uint64_t* first_argument_type() const;
  TorchString& name() { return *reinterpret_cast<TorchString*>(words); }
  size_t name_size() const { return reinterpret_cast<const TorchString*>(words)->size(); }

  uint64_t words[15];
};

// Constructs one in `memory`.
void parse_schema(const std::string& text, RawSchema* memory);

// A c10::TypePtr with no owner, since the type lives for ever. The name is as in a schema.
Returned type_named(const std::string& name);

}  // namespace torchwick::runtime
