// A reference to a c10::IValue of torch's own, and the objects of torch::class_, which are such.
#pragma once

#include <torchwick/abi_boxed.h>
#include <torchwick_lean/boxing.h>
#include <torchwick_lean/intrusive_ptr.h>

#include <typeinfo>

namespace torchwick::lean::boxing {

inline const tw_boxed_table& boxed_table() { return *operators().boxed; }

class BoxedValue {
 public:
  BoxedValue() = default;
  explicit BoxedValue(const tw_value& borrowed) : value_(borrowed) {
    if (*this) {
      boxed_table().retain(&value_);
    }
  }
  BoxedValue(const BoxedValue& other) : BoxedValue(other.value_) {}
  BoxedValue& operator=(BoxedValue other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~BoxedValue() {
    if (*this) {
      torchwick_table->operators->boxed->release(&value_);
    }
  }

  explicit operator bool() const { return value_.tag == TW_BOXED; }
  const tw_value& value() const { return value_; }

  // `adds` gives one value of that type.
  template <class Give>
  static BoxedValue made_by(const tw_type& type, Give adds) {
    BoxedValue made;
    exchange_values(
        [](tw_value* out, const tw_exchange* exchange) { return boxed_table().box(exchange, out); },
        &made.value_, type, adds, [](const tw_value&) {});
    return made;
  }
  static BoxedValue empty_object(const tw_custom_class& custom) {
    BoxedValue made;
    check(boxed_table().new_object(&custom, &made.value_));
    return made;
  }

  template <class T>
  T as() const {
    std::optional<T> item;
    exchange_values(
        boxed_table().unbox, &value_, Boxed<T>::type, [](tw_result) {},
        [&](const tw_value& value) { item.emplace(Boxed<T>::read(value)); });
    return std::move(*item);  // NOLINT(bugprone-unchecked-optional-access): or that threw
  }

 private:
  tw_value value_ = {};
};

// Only torch::class_<T> defines the friend. So a binary that uses a class of torch's, or of another
// extension's, fails its link, and the build takes torch's headers.
template <class T>
struct Custom {
  friend const char* torchwick_name_of_custom(Custom);
  static const char* mangled_name() { return torchwick_name_of_custom(Custom()); }
  static void release(void* object) { c10::intrusive_ptr<T>::reclaim(static_cast<T*>(object)); }

  static inline void* slot = nullptr;
  static constexpr tw_custom_class description = {
      {TW_CUSTOM, 0, 0, 0, nullptr}, &slot, &torchwick_binary, mangled_name, release};
  static constexpr const tw_type* items[] = {&description.type};
  static constexpr tw_type type = {TW_CUSTOM, 0, 0, 1, items};

  static void fill(const tw_value& boxed, c10::intrusive_ptr<T> object) {
    check(boxed_table().fill_object(&description, &boxed, object.release()));
  }
  static BoxedValue box(const c10::intrusive_ptr<T>& object) {
    const BoxedValue boxed = BoxedValue::empty_object(description);
    fill(boxed.value(), object);
    return boxed;
  }
};

template <class T>
struct Boxed<c10::intrusive_ptr<T>,
             std::enable_if_t<std::is_base_of_v<torch::CustomClassHolder, T>>> {
  static constexpr tw_type type = Custom<T>::type;
  static c10::intrusive_ptr<T> read(const tw_value& value) {
    void* object = nullptr;
    check(boxed_table().read_object(&Custom<T>::description, &value, &object));
    return c10::intrusive_ptr<T>::reclaim_copy(static_cast<T*>(object));
  }
  static void add(tw_result out, const c10::intrusive_ptr<T>& object) {
    add_value(out, Custom<T>::box(object).value());
  }
};

}  // namespace torchwick::lean::boxing
