#include "runtime/libtorch/parsed_schemas.h"

#include <map>
#include <mutex>

namespace torchwick::runtime {
namespace {

Export<InPlace(const TorchString&, bool allows_type_variables)> parse_schema_text{
    "_ZN5torch3jit11parseSchemaERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEb"};
Export<uint64_t()> device_type{"_ZN3c1013DeviceObjType3getEv"};

bool schema_layout_holds() {
  MarkedMemory memory;
  auto* schema = memory.as<RawSchema>();
  parse_schema("some(Device d) -> ()", schema);
  return memory.is_untouched_from(sizeof(RawSchema)) &&
         !memory.is_untouched_from(sizeof(RawSchema) - 8) && schema->name_size() == 4 &&
         schema->words[9] > schema->words[8] && schema->words[11] == schema->words[12] &&
         *schema->first_argument_type() == device_type();
}

}  // namespace

const LayoutCheck schema_layout("schemas", schema_layout_holds);

// Two names come before the vector of arguments, and an argument's name before its type.
const uint64_t* RawSchema::first_argument_type() const {
  return std::bit_cast<const uint64_t*>(words[8]) + 4;
}

void parse_schema(const std::string& text, RawSchema* memory) {
  parse_schema_text.make_in(memory, text, false);
}

Returned type_named(const std::string& name) {
  static std::mutex mutex;
  static auto& schemas = *new std::map<std::string, RawSchema>;
  const std::scoped_lock lock(mutex);
  RawSchema& schema = schemas[name];
  if (schema.words[8] == 0) {
    parse_schema("of(" + name + " one) -> ()", &schema);
  }
  return {{*schema.first_argument_type()}};
}

}  // namespace torchwick::runtime
