// TORCH_LIBRARY and its relatives, which register operators and kernels with torch's dispatcher.
#pragma once

#include <torchwick_lean/dispatch_key.h>
#include <torchwick_lean/kernel.h>

// clang-format off
#define TORCHWICK_TAGS(X) \
  X(core) X(cudagraph_unsafe) X(data_dependent_output) X(dynamic_output_shape) X(flexible_layout) \
  X(generated) X(inplace_view) X(maybe_aliasing_or_mutating) X(needs_contiguous_strides) \
  X(needs_exact_strides) X(needs_fixed_stride_order) X(nondeterministic_bitwise) \
  X(nondeterministic_seeded) X(pointwise) X(pt2_compliant_tag) X(reduction) X(view_copy)
// clang-format on

namespace c10 {
inline namespace torchwick_v1 {

// torch's numbers for these change between releases, so the runtime gets names.
struct Tag {
#define TORCHWICK_TAG(name) static const Tag name;
  TORCHWICK_TAGS(TORCHWICK_TAG)
#undef TORCHWICK_TAG
  const char* torchwick_name;
};
#define TORCHWICK_TAG(name) inline constexpr Tag Tag::name = {#name};
TORCHWICK_TAGS(TORCHWICK_TAG)
#undef TORCHWICK_TAG

enum class AliasAnalysisKind : uint8_t { CONSERVATIVE = 1, FROM_SCHEMA, PURE_FUNCTION };

// What torch::schema gives. It can only be defined.
struct FunctionSchema {
  std::string torchwick_text;
  const char* torchwick_aliasing;  // empty for the usual kind
};

}  // namespace torchwick_v1
}  // namespace c10

namespace torch {
inline namespace torchwick_v1 {

inline FunctionSchema schema(const char* text,
                             AliasAnalysisKind kind = AliasAnalysisKind::FROM_SCHEMA) {
  constexpr const char* kNames[] = {"", "CONSERVATIVE", "FROM_SCHEMA", "PURE_FUNCTION"};
  return {text, kNames[static_cast<int>(kind)]};
}

class CppFunction {
 public:
  template <class Callable, class Kernel = torchwick::lean::boxing::KernelOf<Callable>>
  explicit CppFunction(Callable callable) : kernel_(Kernel::describe(callable)) {}

  static CppFunction makeFallthrough() { return {}; }
  template <class Callable>
  static CppFunction makeFromUnboxedFunction(Callable callable) {
    return CppFunction(callable);
  }

 private:
  friend class Library;
  template <class Callable>
  friend CppFunction dispatch(DispatchKey key, Callable callable);
  CppFunction() = default;

  tw_function kernel_ = {};  // with nothing to invoke, it falls through
  DispatchKey key_ = DispatchKey::CatchAll;
};

template <class Callable>
CppFunction dispatch(DispatchKey key, Callable callable) {
  CppFunction function(std::move(callable));
  function.key_ = key;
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
      return dispatch(key, std::move(callable));
    }
  }
  AT_ERROR("Device type ", type,
           " cannot be overloaded at dispatch time, please file a bug report explaining what you "
           "were trying to do.");
}

template <class T>
class class_;

class Library {
 public:
  explicit Library(tw_library library) : library_(library) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() = default;

  Library& def(const FunctionSchema& given, const std::vector<Tag>& tags = {}) {
    return torchwick_define(given, tags, nullptr, 0);
  }
  Library& def(const char* text, const std::vector<Tag>& tags = {}) {
    return def(FunctionSchema{text, ""}, tags);
  }
  template <class Callable, class = decltype(CppFunction(std::declval<Callable>()))>
  Library& def(const FunctionSchema& given, Callable callable, const std::vector<Tag>& tags = {}) {
    const CppFunction function(std::move(callable));
    return torchwick_define(given, tags, &function, 1);
  }
  template <class Callable, class = decltype(CppFunction(std::declval<Callable>()))>
  Library& def(const char* name_or_schema, Callable callable, const std::vector<Tag>& tags = {}) {
    return def(FunctionSchema{name_or_schema, ""}, std::move(callable), tags);
  }

  template <class Callable>
  Library& impl(const char* name, Callable callable) {
    return implement(name, CppFunction(std::move(callable)));
  }
  template <class Key, class Callable>
  Library& impl(const char* name, Key key, Callable callable) {
    return implement(name, dispatch(key, std::move(callable)));
  }
  // The only kernel that lean source can make for every operator is one that falls through.
  Library& fallback(const CppFunction& function) {
    TORCH_CHECK(function.kernel_.invoke == nullptr, "a fallback must be a boxed kernel");
    return fall_through(torchwick::lean::make_value(TW_NONE), function);
  }

  template <class T>
  torch::class_<T> class_(const std::string& name);

  Library& set_python_module(const char* name, const char* /*context*/ = "") {
    python_module_ = name;
    return *this;
  }
  Library& impl_abstract_pystub(const char* name, const char* context = "") {
    return set_python_module(name, context);
  }

  // A bare name gets its schema from the first function.
  Library& torchwick_define(const FunctionSchema& given, const std::vector<Tag>& tags,
                            const CppFunction* functions, size_t count) {
    std::string names = given.torchwick_aliasing;
    for (const Tag& tag : tags) {
      names.append(" ").append(tag.torchwick_name);
    }
    const char* text = given.torchwick_text.c_str();
    const bool has_types = count > 0 && functions->kernel_.invoke != nullptr;
    torchwick::lean::check(torchwick_table->library_define(
        library_, text, names.c_str(), python_module_, has_types ? &functions->kernel_ : nullptr));
    for (size_t i = 0; i < count; ++i) {
      implement(text, functions[i]);
    }
    return *this;
  }

  static const char* torchwick_name(DispatchKey key) {
    return key != DispatchKey::CatchAll ? toString(key) : "";
  }

 private:
  Library& implement(const char* name, const CppFunction& function) {
    if (function.kernel_.invoke == nullptr) {
      return fall_through(torchwick::lean::Text(name).value, function);
    }
    torchwick::lean::check(torchwick_table->library_implement(
        library_, name, torchwick_name(function.key_), &function.kernel_));
    return *this;
  }

  Library& fall_through(const tw_value& name, const CppFunction& function) {
    using torchwick::lean::Text;
    const tw_library_definition& block = *torchwick_table->operators->library_block(library_);
    const char* key =
        function.key_ != DispatchKey::CatchAll ? toString(function.key_) : block.dispatch_key;
    torchwick::lean::request(TW_REQUEST_FALLTHROUGH,
                             {Text(block.name).value, name, Text(key).value});
    return *this;
  }

  tw_library library_;
  const char* python_module_ = nullptr;
};

}  // namespace torchwick_v1
}  // namespace torch

namespace torchwick::lean {

// Where the runtime refuses this binary, it has already said why.
template <class Body>
bool run_block(const char* kind, const char* name, c10::DispatchKey key, const char* file,
               uint32_t line, Body body) noexcept {
  struct Block : tw_library_definition {
    Body body;
  };
  const auto fill = [](tw_library handle) noexcept {
    return as_error([&] {
      torch::Library library(handle);
      static_cast<const Block*>(torchwick_table->operators->library_block(handle))->body(library);
    });
  };
  const Block block = {
      {kind, name, torch::Library::torchwick_name(key), {"", file, line}, &torchwick_binary, fill},
      body};
  if (torchwick_table != nullptr || torchwick_connect(0) != nullptr) {
    torchwick_table->library_register(&block);
  }
  return true;
}

}  // namespace torchwick::lean

#define TORCHWICK_LIBRARY(kind, name, key, variable, body)                     \
  static void body(::torch::Library&);                                         \
  [[maybe_unused]] static const bool C10_CONCATENATE(body, _done) =            \
      ::torchwick::lean::run_block(kind, name, key, __FILE__, __LINE__, body); \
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
#define HAS_IMPL_ABSTRACT_PYSTUB
