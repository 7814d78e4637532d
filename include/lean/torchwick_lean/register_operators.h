// c10::RegisterOperators, the older way to define an operator together with its kernels.
#pragma once

#include <torchwick_lean/library.h>

namespace c10 {
inline namespace torchwick_v1 {

class RegisterOperators {
  template <class Callable>
  using IfKernel = torchwick::lean::boxing::KernelOf<Callable>;

 public:
  class Options {
   public:
    Options&& schema(const std::string& name_or_schema) {
      TORCH_CHECK(schema_.empty(),
                  "You can only specify the schema once per operator registration.");
      schema_ = name_or_schema;
      return std::move(*this);
    }
    Options&& aliasAnalysis(AliasAnalysisKind kind) {
      aliasing_ = kind;
      return std::move(*this);
    }
    template <class Callable, class = IfKernel<Callable>>
    Options&& kernel(DispatchKey key, Callable callable) {
      kernels_.push_back(torch::dispatch(key, std::move(callable)));
      return std::move(*this);
    }
    template <class Signature, Signature* Function>
    Options&& kernel(DispatchKey key) {
      return kernel(key, Function);
    }
    template <class Callable, class = IfKernel<Callable>>
    Options&& catchAllKernel(Callable callable) {
      return kernel(DispatchKey::CatchAll, std::move(callable));
    }
    template <class Signature, Signature* Function>
    Options&& catchAllKernel() {
      return kernel(DispatchKey::CatchAll, Function);
    }

   private:
    friend class RegisterOperators;
    Options() = default;

    std::string schema_;
    AliasAnalysisKind aliasing_ = AliasAnalysisKind::CONSERVATIVE;
    std::vector<torch::CppFunction> kernels_;
  };

  static Options options() { return {}; }

  RegisterOperators() = default;
  template <class Callable, class = IfKernel<Callable>>
  explicit RegisterOperators(const std::string& name_or_schema, Callable callable,
                             Options&& given = options()) {
    op(name_or_schema, std::move(callable), std::move(given));
  }

  RegisterOperators&& op(Options&& given) {
    const size_t start = given.schema_.find_first_not_of(" \n");
    const std::string space = start != std::string::npos
                                  ? given.schema_.substr(start, given.schema_.find("::") - start)
                                  : "";
    torchwick::lean::run_block("FRAGMENT", space.c_str(), DispatchKey::CatchAll,
                               "RegisterOperators", 0, [&](torch::Library& library) {
                                 library.torchwick_define(
                                     torch::schema(given.schema_.c_str(), given.aliasing_), {},
                                     given.kernels_.data(), given.kernels_.size());
                               });
    return std::move(*this);
  }
  RegisterOperators&& op(const std::string& name_or_schema, Options&& given = options()) {
    return op(given.schema(name_or_schema));
  }
  template <class Callable, class = IfKernel<Callable>>
  RegisterOperators&& op(const std::string& name_or_schema, Callable callable,
                         Options&& given = options()) {
    return op(name_or_schema, given.catchAllKernel(std::move(callable)));
  }
};

}  // namespace torchwick_v1
}  // namespace c10
