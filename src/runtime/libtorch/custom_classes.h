// The classes of torch::class_: torch's ClassType, its methods, and its objects.
//
// Python cannot define such a class, so on a torch whose layouts differ this has no other route.
#pragma once

#include <functional>
#include <string>

#include "runtime/libtorch/ivalue_references.h"

namespace torchwick::runtime {

extern const LayoutCheck custom_class_layout;

// It lasts as long as the process.
class CustomClass {
 public:
  static const CustomClass& define(const tw_custom_class& custom, const tw_class_names& names);
  // As in torch, a C++ class that has two names goes by the first. Throws if it has none yet.
  static const CustomClass& of(const tw_custom_class& custom);

  std::string name() const { return std::string(base_.name); }
  const tw_binary* binary() const { return binary_; }

  // `signature` is a schema without its name. `call` replaces the arguments, which are the stack's
  // last items, with one result. Gives torch's Function.
  void* add_method(const tw_function& method, const std::string& signature,
                   std::function<void(Stack&)> call) const;
  void add_property(const std::string& name, void* getter, void* setter) const;

  // The caller owns it.
  RawIValue new_object() const;
  // It takes over one reference to the binary's object, even if it throws.
  static void fill(const tw_custom_class& custom, const RawIValue& boxed, void* object);
  void* object_in(const RawIValue& boxed) const;

 private:
  // torch::detail::class_base, which torch constructs.
  struct Base {
    TorchString name;
    TorchShared<void> type;
  };

  CustomClass(Base base, const tw_binary* binary) : base_(std::move(base)), binary_(binary) {}

  Base base_;
  const tw_binary* binary_;
};

}  // namespace torchwick::runtime
