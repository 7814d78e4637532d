#include <map>

#include "runtime/libtorch/error_classes.h"

namespace torchwick::runtime {
namespace {

Export<void(void*, const void*)> construct_copy{"_ZN3c105ErrorC1ERKS0_"};
Export<void(void*)> destruct_error{"_ZN3c105ErrorD1Ev"};

// MSVC's library calls it, to copy what is thrown.
void* copy_error(void* to, const void* from) {
  called_by_torch([&] { construct_copy(to, from); });
  *static_cast<void**>(to) = *static_cast<void* const*>(from);
  return to;
}

const MsvcClass& described_subclass(std::string_view name) {
  static std::mutex mutex;
  static auto& classes = *new std::map<std::string, MsvcClass>;
  const std::string decorated = ".?AV" + std::string(name) + "@c10@@";
  const std::string_view names[] = {decorated, ".?AVError@c10@@", ".?AVexception@std@@"};
  const std::scoped_lock lock(mutex);
  MsvcClass& described = classes[decorated];
  if (described.throw_info == nullptr) {
    described = describe_class(names, sizeof(MarkedMemory), copy_error, destroy_error);
  }
  return described;
}

}  // namespace

void destroy_error(void* error) { destruct_error(error); }

bool can_make_subclass(std::string_view name) {
  return construct_copy && destruct_error && virtual_functions(name) != nullptr;
}

void throw_named_subclass(std::string_view name, const std::string& message) {
  MarkedMemory memory;
  construct_error(memory.bytes.data(), {"torchwick", "runtime", 0}, TorchString(message));
  const std::unique_ptr<void, void (*)(void*)> object(memory.bytes.data(), destroy_error);
  *memory.as<void**>() = virtual_functions(name);
  throw_copy(object.get(), described_subclass(name));
}

}  // namespace torchwick::runtime
