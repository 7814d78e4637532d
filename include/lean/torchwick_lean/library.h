// TORCH_LIBRARY and its relatives, which register operators and kernels with torch's dispatcher.
#pragma once

#include <torchwick_lean/binding.h>
#include <torchwick_lean/torch_casters.h>

#include <string>
#include <vector>

namespace torchwick::lean {

template <class T>
struct Caster<T, IfSame<T, c10::OptionalIntArrayRef>> {
  static constexpr tw_type type = {TW_INTS, TW_OPTIONAL, 0, 0, nullptr};
  static T read(const tw_value& value) {
    return value.tag == TW_NONE ? T() : T(Caster<c10::IntArrayRef>::read(value));
  }
};

// The types that torch takes in a kernel and that its C interface can carry.
constexpr bool suits_a_kernel(const tw_type& type) {
  switch (type.tag) {
    case TW_INT:
    case TW_DOUBLE:
      return type.bytes == 8;
    case TW_LIST:
      return type.bytes == 0 && type.items[0]->tag != TW_BOOL && suits_a_kernel(*type.items[0]);
    case TW_STRING:
      return type.optional != TW_NULLABLE;
    default:
      return type.tag == TW_BOOL || type.tag == TW_TENSOR || type.tag == TW_INTS ||
             type.tag == TW_DOUBLES || type.tag == TW_TENSORS || type.tag == TW_DTYPE ||
             type.tag == TW_DEVICE || type.tag == TW_LAYOUT || type.tag == TW_MEMORY_FORMAT;
  }
}

constexpr bool all_suit_a_kernel(const tw_type& type) {
  bool suits = type.tag == TW_TUPLE || type.tag == TW_NONE || suits_a_kernel(type);
  for (int32_t i = 0; type.tag == TW_TUPLE && i < type.item_count; ++i) {
    suits = suits && suits_a_kernel(*type.items[i]);
  }
  return suits;
}

// Older releases leak each string that a kernel returns through that interface.
constexpr bool holds_string(const tw_type& type) {
  bool holds = type.tag == TW_STRING;
  for (int32_t i = 0; i < type.item_count; ++i) {
    holds = holds || holds_string(*type.items[i]);
  }
  return holds;
}

// Stands for one of torch's enumerators, whose numbers change between releases.
template <class Kind>
struct Named {
  const char* name;
};

}  // namespace torchwick::lean

#define TORCHWICK_NAMED(Kind, name) static const Kind name;
#define TORCHWICK_NAMED_VALUE(Kind, name) inline constexpr Kind Kind::name = {{#name}};

// clang-format off
#define TORCHWICK_DISPATCH_KEYS(X) \
  X(DispatchKey, CPU) X(DispatchKey, CUDA) X(DispatchKey, HIP) X(DispatchKey, XPU) \
  X(DispatchKey, MPS) X(DispatchKey, XLA) X(DispatchKey, Meta) X(DispatchKey, PrivateUse1) \
  X(DispatchKey, QuantizedCPU) X(DispatchKey, QuantizedCUDA) X(DispatchKey, SparseCPU) \
  X(DispatchKey, SparseCUDA) X(DispatchKey, BackendSelect) X(DispatchKey, ADInplaceOrView) \
  X(DispatchKey, Autograd) X(DispatchKey, AutogradCPU) X(DispatchKey, AutogradCUDA) \
  X(DispatchKey, AutocastCPU) X(DispatchKey, AutocastCUDA) \
  X(DispatchKey, CompositeImplicitAutograd) X(DispatchKey, CompositeExplicitAutograd) \
  X(DispatchKey, CompositeExplicitAutogradNonFunctional)
#define TORCHWICK_TAGS(X) \
  X(Tag, core) X(Tag, cudagraph_unsafe) X(Tag, data_dependent_output) \
  X(Tag, dynamic_output_shape) X(Tag, flexible_layout) X(Tag, inplace_view) \
  X(Tag, maybe_aliasing_or_mutating) X(Tag, needs_contiguous_strides) \
  X(Tag, needs_exact_strides) X(Tag, needs_fixed_stride_order) X(Tag, nondeterministic_bitwise) \
  X(Tag, nondeterministic_seeded) X(Tag, pointwise) X(Tag, pt2_compliant_tag) X(Tag, view_copy)
// clang-format on

namespace c10 {
inline namespace torchwick_v1 {

struct DispatchKey : torchwick::lean::Named<DispatchKey> {
  TORCHWICK_DISPATCH_KEYS(TORCHWICK_NAMED)
  static const DispatchKey CatchAll;
};
TORCHWICK_DISPATCH_KEYS(TORCHWICK_NAMED_VALUE)
inline constexpr DispatchKey DispatchKey::CatchAll = {{""}};

struct Tag : torchwick::lean::Named<Tag> {
  TORCHWICK_TAGS(TORCHWICK_NAMED)
};
TORCHWICK_TAGS(TORCHWICK_NAMED_VALUE)

}  // namespace torchwick_v1
}  // namespace c10

namespace torch {
inline namespace torchwick_v1 {

class CppFunction {
 public:
  template <class Callable, class Binding = torchwick::lean::BindingOf<Callable>>
  explicit CppFunction(Callable callable) : kernel_(Binding::describe(nullptr, 0, callable)) {
    constexpr bool suits = torchwick::lean::all_suit_a_kernel(*Binding::arguments) &&
                           torchwick::lean::all_suit_a_kernel(*Binding::result) &&
                           !torchwick::lean::holds_string(*Binding::result);
    static_assert(suits, "a kernel with these types needs torch's own headers");
  }

  tw_function kernel_;
  const char* key_ = "";
};

template <class Callable>
CppFunction dispatch(DispatchKey key, Callable callable) {
  CppFunction function(callable);
  function.key_ = key.name;
  return function;
}

template <class Callable>
CppFunction dispatch(DeviceType type, Callable callable) {
  for (const auto& [known, key] : {std::pair(kCPU, DispatchKey::CPU),
                                   {kCUDA, DispatchKey::CUDA},
                                   {kHIP, DispatchKey::HIP},
                                   {kXLA, DispatchKey::XLA},
                                   {kXPU, DispatchKey::XPU},
                                   {kMPS, DispatchKey::MPS},
                                   {kMeta, DispatchKey::Meta},
                                   {kPrivateUse1, DispatchKey::PrivateUse1}}) {
    if (type == known) {
      return dispatch(key, callable);
    }
  }
  AT_ERROR("Device type ", type,
           " cannot be overloaded at dispatch time, please file a bug report explaining what you "
           "were trying to do.");
}

class Library {
 public:
  explicit Library(tw_library library) : library_(library) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() = default;

  Library& def(const char* schema, const std::vector<Tag>& tags = {}) {
    return define(schema, tags, nullptr);
  }
  template <class Callable, class = decltype(CppFunction(std::declval<Callable>()))>
  Library& def(const char* name_or_schema, Callable callable, const std::vector<Tag>& tags = {}) {
    const CppFunction function(callable);
    define(name_or_schema, tags, &function.kernel_);
    return impl(name_or_schema, function);
  }

  template <class Callable>
  Library& impl(const char* name, Callable callable) {
    const CppFunction function(callable);
    torchwick::lean::check(
        torchwick_table->library_implement(library_, name, function.key_, &function.kernel_));
    return *this;
  }
  template <class Key, class Callable>
  Library& impl(const char* name, Key key, Callable callable) {
    return impl(name, dispatch(key, callable));
  }

  Library& set_python_module(const char* name) {
    python_module_ = name;
    return *this;
  }
  Library& impl_abstract_pystub(const char* name) { return set_python_module(name); }

 private:
  Library& define(const char* schema, const std::vector<Tag>& tags, const tw_function* kernel) {
    std::string names;
    for (const Tag& tag : tags) {
      names.append(tag.name).append(" ");
    }
    torchwick::lean::check(
        torchwick_table->library_define(library_, schema, names.c_str(), python_module_, kernel));
    return *this;
  }

  tw_library library_;
  const char* python_module_ = nullptr;
};

}  // namespace torchwick_v1
}  // namespace torch

namespace torchwick::lean {

// Where the runtime refuses this binary, it has already said why.
template <void (*Body)(torch::Library&)>
bool register_library(const char* kind, const char* name, c10::DispatchKey key, const char* file,
                      uint32_t line) noexcept {
  const auto fill = [](tw_library handle) noexcept -> tw_error {
    try {
      torch::Library library(handle);
      Body(library);
      return nullptr;
    } catch (...) {
      return current_error();
    }
  };
  const tw_library_definition definition = {
      kind, name, key.name, {"", file, line}, &torchwick_binary, fill};
  if (torchwick_table != nullptr || torchwick_connect(0) != nullptr) {
    torchwick_table->library_register(&definition);
  }
  return true;
}

}  // namespace torchwick::lean

#define TORCHWICK_LIBRARY(kind, name, key, variable, body)                            \
  static void body(::torch::Library&);                                                \
  [[maybe_unused]] static const bool C10_CONCATENATE(body, _done) =                   \
      ::torchwick::lean::register_library<body>(kind, name, key, __FILE__, __LINE__); \
  void body([[maybe_unused]] ::torch::Library& variable)
#define TORCHWICK_UNIQUE C10_CONCATENATE(torchwick_library_, __COUNTER__)

#define TORCH_LIBRARY(name, variable)                                                   \
  TORCHWICK_LIBRARY("DEF", C10_STRINGIZE(name), ::c10::DispatchKey::CatchAll, variable, \
                    torchwick_library_of_##name)
#define TORCH_LIBRARY_FRAGMENT(name, variable)                                               \
  TORCHWICK_LIBRARY("FRAGMENT", C10_STRINGIZE(name), ::c10::DispatchKey::CatchAll, variable, \
                    TORCHWICK_UNIQUE)
#define TORCH_LIBRARY_IMPL(name, key, variable)                                     \
  TORCHWICK_LIBRARY("IMPL", C10_STRINGIZE(name), ::c10::DispatchKey::key, variable, \
                    TORCHWICK_UNIQUE)

#define TORCH_FN(...) (__VA_ARGS__)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
