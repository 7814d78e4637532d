#include "runtime/python/scope.h"

namespace torchwick::runtime {
namespace {

std::atomic<tw_scope> newest_scope = nullptr;

}  // namespace

tw_scope keep_scope(const tw_scope_object& scope) {
  auto* kept = new tw_scope_object(scope);
  while (!newest_scope.compare_exchange_weak(kept->earlier, kept)) {
  }
  return kept;
}

tw_scope latest_scope() { return newest_scope; }

tw_scope scope_of(PyObject* object, const tw_binary& binary) {
  const tw_module* module = nullptr;
  for (tw_scope scope = latest_scope(); scope != nullptr; scope = scope->earlier) {
    if (scope->module->binary == &binary) {
      if (scope->object == object) {
        return scope;
      }
      module = scope->module;
    }
  }
  return keep_scope({new_reference(object),
                     module != nullptr ? module : new tw_module{"", 0, &binary, nullptr}, nullptr});
}

}  // namespace torchwick::runtime
