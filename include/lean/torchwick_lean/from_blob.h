// from_blob and for_blob: tensors over memory that torch did not allocate.
#pragma once

#include <torchwick_lean/aten_table.h>

namespace torchwick::lean {

// Takes the place of std::function<void(void*)>, whose header is costly.
class Deleter {
 public:
  Deleter(std::nullptr_t = nullptr) {}
  template <class Function, class = std::enable_if_t<std::is_invocable_v<Function&, void*>>>
  Deleter(Function function) {
    if constexpr (std::is_constructible_v<bool, Function&>) {
      if (!static_cast<bool>(function)) {
        return;
      }
    }
    held_ = new Holder<Function>(std::move(function));
  }
  Deleter(Deleter&& other) noexcept : held_(std::exchange(other.held_, nullptr)) {}
  Deleter& operator=(Deleter other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~Deleter() { delete held_; }
  explicit operator bool() const { return held_ != nullptr; }

  // Gives `attempt` an owner of `memory`, which it clears if it takes it over.
  template <class Attempt>
  void offer(void* memory, const Attempt& attempt) {
    tw_owner* owner = held_;
    if (held_ != nullptr) {
      held_->memory = memory;
    }
    attempt(owner);
    held_ = static_cast<Held*>(owner);
  }
  void run() {
    if (held_ != nullptr) {
      Held::finish(std::exchange(held_, nullptr));
    }
  }

 private:
  struct Held : tw_owner {
    Held() : tw_owner{finish} {}
    virtual ~Held() = default;
    virtual void call() = 0;
    static void finish(tw_owner* self) {
      static_cast<Held*>(self)->call();
      delete static_cast<Held*>(self);
    }
    void* memory = nullptr;
  };
  template <class Function>
  struct Holder : Held {
    explicit Holder(Function given) : function(std::move(given)) {}
    void call() override { function(this->memory); }
    Function function;
  };

  Held* held_ = nullptr;
};

}  // namespace torchwick::lean

namespace at {
inline namespace torchwick_v1 {

class TensorMaker {
 public:
  using ContextDeleter = void (*)(void*);

  TensorMaker(void* data, IntArrayRef sizes) noexcept : data_(data), sizes_(sizes) {}
  TensorMaker(TensorMaker&&) = default;
  ~TensorMaker() { context_.run(); }

  TensorMaker& strides(OptionalIntArrayRef strides) noexcept {
    strides_ = strides;
    return *this;
  }
  TensorMaker& storage_offset(torchwick::lean::Maybe<int64_t> offset) noexcept {
    offset_ = offset.value.i;
    return *this;
  }
  TensorMaker& deleter(torchwick::lean::Deleter deleter) noexcept {
    deleter_ = std::move(deleter);
    return *this;
  }
  TensorMaker& context(void* context, ContextDeleter deleter = nullptr) {
    context_.run();
    if (context != nullptr) {
      context_ = [=](void*) { deleter != nullptr ? deleter(context) : void(); };
    }
    return *this;
  }
  TensorMaker& target_device(torchwick::lean::Maybe<Device> device) noexcept {
    memory_device_ = device.value;
    return *this;
  }
  TensorMaker& options(const TensorOptions& options) noexcept {
    options_ = options;
    return *this;
  }

  Tensor make_tensor() {
    using namespace ::torchwick::lean;
    TORCH_CHECK_VALUE(!deleter_ || !context_,
                      "The deleter and context arguments are mutually exclusive.");
    const tw_value arguments[] = {argument(sizes_),
                                  argument(strides_),
                                  argument(options_.dtype().toScalarType()),
                                  argument(options_.device()),
                                  argument(offset_),
                                  memory_device_};
    const tw_aten_table* table = runtime()->aten;
    Deleter& release = deleter_ ? deleter_ : context_;
    tw_tensor result = nullptr;
    tw_error error = nullptr;
    release.offer(data_, [&](tw_owner*& owner) {
      error = table->from_blob(data_, arguments, &owner, &result);
    });
    check(error);
    release.run();  // if the tensor has no use for the memory
    return as_variable(Tensor::torchwick_adopt(result), options_.requires_grad());
  }

 private:
  void* data_;
  IntArrayRef sizes_;
  OptionalIntArrayRef strides_;
  int64_t offset_ = 0;
  tw_value memory_device_ = {};
  TensorOptions options_;
  // A context is released even if no tensor is made, and the memory is not.
  torchwick::lean::Deleter deleter_;
  torchwick::lean::Deleter context_;
};

inline TensorMaker for_blob(void* data, IntArrayRef sizes) noexcept { return {data, sizes}; }

inline Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {}) {
  return for_blob(data, sizes).options(options).make_tensor();
}
inline Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                        const TensorOptions& options = {}) {
  return for_blob(data, sizes).strides(strides).options(options).make_tensor();
}

#define TORCHWICK_FROM_OWNED_BLOB(settings, ...)                                  \
  inline Tensor from_blob(__VA_ARGS__, torchwick::lean::Deleter deleter,          \
                          const TensorOptions& options = {},                      \
                          torchwick::lean::Maybe<Device> device = std::nullopt) { \
    TensorMaker maker(data, sizes);                                               \
    return settings.deleter(std::move(deleter))                                   \
        .options(options)                                                         \
        .target_device(device)                                                    \
        .make_tensor();                                                           \
  }
TORCHWICK_FROM_OWNED_BLOB(maker, void* data, IntArrayRef sizes)
TORCHWICK_FROM_OWNED_BLOB(maker.strides(strides), void* data, IntArrayRef sizes,
                          IntArrayRef strides)
TORCHWICK_FROM_OWNED_BLOB(maker.strides(strides).storage_offset(offset), void* data,
                          IntArrayRef sizes, IntArrayRef strides, int64_t offset)
#undef TORCHWICK_FROM_OWNED_BLOB

}  // namespace torchwick_v1
}  // namespace at
