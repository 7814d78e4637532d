// An operator's schema in the running torch, and how a binary's call fits it.
//
// A binary was built against an earlier schema. torch may add an argument, with a default, after
// the others and before any `out`. It may append a result. Any other change is refused.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace torchwick::runtime {

struct SchemaArgument {
  std::string type;           // without its aliasing, such as "int[2]?"
  std::string default_value;  // as torch prints it; empty if there is none
  bool is_out = false;
};

struct Schema {
  static Schema parse(std::string_view text);

  std::vector<SchemaArgument> arguments;
  // abi.h's letters, with B for a SymBool, I for a SymInt and ? for any other type.
  std::string returns;
};

// For each argument of the schema, the position of the binary's that fills it, or -1 for its
// default. `returns` is the binary's. Empty with `fits` false if the call cannot be made.
struct SchemaMatch {
  bool fits = false;
  std::vector<int> sources;
};
SchemaMatch match_schema(const Schema& schema, size_t argument_count, std::string_view returns);

}  // namespace torchwick::runtime
