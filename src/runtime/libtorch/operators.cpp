#include "runtime/libtorch/operators.h"

#include <atomic>
#include <cstring>
#include <optional>

#include "runtime/libtorch/dispatcher.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/operator_arguments.h"
#include "runtime/libtorch/operator_calls.h"
#include "runtime/libtorch/operator_defaults.h"
#include "runtime/libtorch/operator_schema.h"
#include "runtime/libtorch/python_route.h"

namespace torchwick::runtime {
namespace {

// How one place in a binary calls its operator in this torch.
struct Operator {
  enum Route : uint8_t { kAsBuilt, kAdapted, kThroughPython };

  Route route = kThroughPython;
  EntryPoint entry;
  std::string returns;  // the schema's
  std::vector<int> sources;
  std::vector<tw_value> defaults;  // where the source is -1
};

[[noreturn]] void refuse_missing_operator(const std::string& name) {
  throw std::runtime_error("this extension calls aten::" + name + ", which torch " +
                           libtorch->version +
                           " does not have. Use another torch, or a build of the extension that "
                           "does without it (this is torchwick's runtime " TORCHWICK_VERSION ")");
}

Operator resolve(const tw_operator& op, size_t argument_count) {
  const std::string text = schema_text(std::string("aten::") + op.name);
  if (text.empty()) {
    refuse_missing_operator(op.name);
  }
  const Schema schema = Schema::parse(text);
  SchemaMatch match = match_schema(schema, argument_count, op.returns);
  if (!match.fits) {
    refuse_changed_operator(op.name);
  }
  Operator found = {Operator::kThroughPython, find_entry_point(op.name), schema.returns,
                    std::move(match.sources), std::vector<tw_value>(schema.arguments.size())};
  if (found.entry.parameters.size() != found.sources.size() ||
      !can_call_directly(found.entry, found.returns)) {
    return found;
  }
  for (size_t i = 0; i < found.sources.size(); ++i) {
    if (found.sources[i] < 0 &&
        !read_default(schema.arguments[i], found.entry.parameters[i], found.defaults[i])) {
      return found;
    }
  }
  const bool is_as_built = found.sources.size() == argument_count && found.returns == op.returns;
  found.route = is_as_built ? Operator::kAsBuilt : Operator::kAdapted;
  return found;
}

void call_adapted(const Operator& found, const tw_operator& op, std::span<const tw_value> given,
                  tw_value* results) {
  std::vector<tw_value> arguments = found.defaults;
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = found.sources[i] >= 0 ? given[found.sources[i]] : arguments[i];
  }
  tw_value all[kMostResults] = {};
  call_directly(found.entry, op.name, found.returns, arguments, all);
  const size_t wanted = std::strlen(op.returns);
  std::copy_n(all, wanted, results);
  for (size_t i = wanted; i < found.returns.size(); ++i) {
    if (found.returns[i] != 'R') {
      release_result(all[i]);
    }
  }
}

tw_value result_from_python(char letter, PyObject* object) {
  if (letter == 'T') {
    return tensor_value(owned_tensor(object));
  }
  if (letter == 'L') {
    const auto size = static_cast<size_t>(PyList_Size(object));
    auto* tensors = static_cast<tw_tensor*>(::operator new(size * sizeof(tw_tensor)));
    for (size_t i = 0; i < size; ++i) {
      tensors[i] = owned_tensor(PyList_GetItem(object, static_cast<Py_ssize_t>(i)));
    }
    return span_value(TW_TENSORS, static_cast<const void*>(tensors), size);
  }
  if (letter == 'y') {
    const int64_t dtype = integer_of(object);
    return {
        TW_DTYPE, {dtype == libtorch->undefined_dtype ? int64_t{TW_DTYPE_UNDEFINED} : dtype}, {0}};
  }
  return letter == 'R' ? tw_value{} : number_of(object);
}

void call_through_python(const Operator& found, const tw_operator& op,
                         std::span<const tw_value> given, tw_value* results) {
  const std::vector<int64_t> sources(found.sources.begin(), found.sources.end());
  const tw_value arguments[] = {text_value(op.name),
                                span_value(TW_INTS, sources.data(), sources.size()),
                                span_value(TW_LIST, given.data(), given.size())};
  const PythonCall call(found.route == Operator::kThroughPython ? kInPlaceOfExport : kAsUsual,
                        "operators.call", arguments);
  for (Py_ssize_t i = 0; op.returns[i] != '\0'; ++i) {
    results[i] = result_from_python(op.returns[i], call.item(i));
  }
}

}  // namespace

void call_operator(tw_operator& op, uint32_t flags, std::span<const tw_value> arguments,
                   tw_value* results) {
  const std::atomic_ref<void*> resolved(op.resolved);
  const auto* found = static_cast<Operator*>(resolved.load(std::memory_order_acquire));
  if (found == nullptr) {
    auto* made = new Operator(resolve(op, arguments.size()));
    resolved.store(made, std::memory_order_release);
    found = made;
  }
  std::optional<WithoutKeys> guard;
  if ((flags & TW_CALL_BELOW_AUTOGRAD) != 0) {
    guard.emplace(WithoutKeys::kForFactories);
  }
  try {
    if (found->route == Operator::kAsBuilt) {
      call_directly(found->entry, op.name, found->returns, arguments, results);
    } else {
      (found->route == Operator::kAdapted ? call_adapted : call_through_python)(*found, op,
                                                                                arguments, results);
    }
  } catch (const SymbolicArgument&) {
    call_through_python(*found, op, arguments, results);
  }
}

bool is_called_directly(const tw_operator& op, size_t argument_count) {
  return resolve(op, argument_count).route != Operator::kThroughPython;
}

}  // namespace torchwick::runtime
