// c10::Dispatcher, through which source calls any operator by its name.
#pragma once

#include <torchwick_lean/boxing.h>

namespace torchwick::lean::boxing {

template <class T>
void take_change([[maybe_unused]] const T& given, [[maybe_unused]] const tw_value& now) {
  if constexpr (is_shared<T>) {
    now.tag != TW_NONE ? given.torchwick_assign(Boxed<T>::read(now)) : void();
  }
}
template <class T>
void take_change(const std::optional<T>& given, const tw_value& now) {
  given ? take_change(*given, now) : void();
}

// The tuple for `call_typed`. `refresh` takes the values of the arguments after the call.
template <class Refresh, class... Items>
void add_arguments(tw_result out, [[maybe_unused]] Refresh& refresh, const Items&... items) {
  if constexpr ((is_shared<Items> || ...)) {
    tw_callback callback = {};
    callback.function.closure = &refresh;
    callback.function.invoke = [](void* closure, const tw_value* values, tw_result) noexcept {
      return as_error([&] { (*static_cast<Refresh*>(closure))(values); });
    };
    add_value(out, make_value(TW_TUPLE, 0, sizeof...(Items) + 1));
    (Boxed<Items>::add(out, items), ...);
    add_value(out, make_span(TW_CALLBACK, &callback, 0));
  } else {
    add_tuple(out, items...);
  }
}

}  // namespace torchwick::lean::boxing

namespace c10 {
inline namespace torchwick_v1 {

struct OperatorName {
  OperatorName(std::string base, std::string overload)
      : name(std::move(base)), overload_name(std::move(overload)) {}
  std::string name;
  std::string overload_name;
};

template <class Signature>
class TypedOperatorHandle;

class OperatorHandle {
 public:
  const OperatorName& operator_name() const { return name_; }
  template <class Signature>
  TypedOperatorHandle<Signature> typed() const {
    return TypedOperatorHandle<Signature>(*this);
  }

 protected:
  std::string whole_name() const {
    return name_.overload_name.empty() ? name_.name : name_.name + "." + name_.overload_name;
  }

 private:
  friend class Dispatcher;
  explicit OperatorHandle(OperatorName name) : name_(std::move(name)) {}

  OperatorName name_;
};

template <class Result, class... Parameters>
class TypedOperatorHandle<Result(Parameters...)> : public OperatorHandle {
 public:
  Result call(Parameters... arguments) const {
    namespace boxing = torchwick::lean::boxing;
    auto refresh = [&]([[maybe_unused]] const tw_value* values) {
      (boxing::take_change(arguments, *values++), ...);
    };
    const auto run = [&](auto take) {
      torchwick::lean::exchange_values(
          torchwick_table->operators->call_typed, op_, *kSignature.result,
          [&](tw_result out) { boxing::add_arguments(out, refresh, arguments...); }, take);
    };
    if constexpr (std::is_void_v<Result>) {
      run([](const tw_value&) {});
    } else if constexpr (std::is_reference_v<Result>) {
      run([](const tw_value&) {});
      return written(arguments...);
    } else {
      std::optional<Result> result;
      run([&](const tw_value& value) { result.emplace(boxing::Boxed<Result>::read(value)); });
      return std::move(*result);  // NOLINT(bugprone-unchecked-optional-access): or run() threw
    }
  }

 private:
  friend class OperatorHandle;
  static constexpr tw_function kSignature =
      torchwick::lean::boxing::kSignature<Result, Parameters...>;

  explicit TypedOperatorHandle(const OperatorHandle& handle) : OperatorHandle(handle) {
    torchwick::lean::check(
        torchwick::lean::operators().find_operator(whole_name().c_str(), &kSignature, &op_));
  }

  // An operator that works in place returns its first argument, and an `out` one its last.
  template <class First, class... Rest>
  static Result written(First& first, Rest&... rest) {
    if constexpr (std::is_same_v<First&, Result> || sizeof...(Rest) == 0) {
      return first;
    } else {
      return (static_cast<void>(first), ..., torchwick_same(rest));
    }
  }
  template <class T>
  static T& torchwick_same(T& item) {
    return item;
  }

  tw_typed_operator op_ = nullptr;
};

class Dispatcher {
 public:
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher() = default;

  static Dispatcher& singleton() {
    static Dispatcher dispatcher;
    return dispatcher;
  }

  std::optional<OperatorHandle> findSchema(const OperatorName& name) {
    const OperatorHandle handle(name);
    int32_t is_found = 0;
    torchwick::lean::check(
        torchwick::lean::operators().has_operator(handle.whole_name().c_str(), &is_found));
    // A dot in the name would have been taken for the start of the overload.
    const bool is_whole = name.name.find('.') == std::string::npos;
    return is_found != 0 && is_whole ? std::optional(handle) : std::nullopt;
  }
  OperatorHandle findSchemaOrThrow(const char* name, const char* overload) {
    const std::optional<OperatorHandle> handle = findSchema({name, overload});
    TORCH_CHECK(handle, "Could not find schema for ", name, ".", overload);
    return *handle;
  }

 private:
  Dispatcher() = default;
};

}  // namespace torchwick_v1
}  // namespace c10
