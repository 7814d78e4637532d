// std::unique_ptr and std::shared_ptr, as holders of bound classes and as what functions pass.
#pragma once

#include <torchwick_lean/classes.h>

#include <memory>

namespace pybind11 {
struct nodelete {
  template <class T>
  void operator()(T*) const {}
};
}  // namespace pybind11

namespace torchwick::lean {

template <class T>
struct Holder<std::unique_ptr<T>> : DefaultHolder {
  template <class As>
  static void refer(tw_result result, std::unique_ptr<T>&& pointer) {
    Bound<As>::give(result, pointer.release());
  }
};

template <class T>
struct Holder<std::unique_ptr<T, pybind11::nodelete>> {
  static constexpr bool is_holder = true;
  static constexpr bool is_shared = false;
  static tw_error hold(void*, int32_t, tw_holder**) { return nullptr; }
};

// What owns the object already, if its class can say.
template <class T>
std::shared_ptr<const void> known_owner(const std::enable_shared_from_this<T>* object) {
  return object->weak_from_this().lock();
}
inline std::shared_ptr<const void> known_owner(const void*) { return nullptr; }

inline tw_holder* shared_holder(std::shared_ptr<const void> pointer) {
  if (!pointer) {
    return nullptr;
  }
  auto* holder = new Holding<std::shared_ptr<const void>>(std::move(pointer));
  holder->shared = &holder->held;
  return holder;
}

template <class T>
struct Holder<std::shared_ptr<T>> {
  static constexpr bool is_holder = true;
  static constexpr bool is_shared = true;

  static tw_error hold(void* given, int32_t is_owned, tw_holder** out) noexcept {
    try {
      T* object = static_cast<T*>(given);
      const std::shared_ptr<const void> owner = known_owner(object);
      *out = shared_holder(owner || is_owned == 0 ? owner : std::shared_ptr<T>(object));
      return nullptr;
    } catch (...) {
      return current_error();
    }
  }
  template <class As>
  static void refer(tw_result result, const std::shared_ptr<T>& pointer) {
    Bound<As>::give(result, pointer.get(), shared_holder(pointer));
  }
};

// A result only.
template <class T>
struct Caster<std::unique_ptr<T>> {
  static constexpr tw_type type = CasterOf<T*>::type;
  static void add(tw_result result, std::unique_ptr<T>&& pointer) {
    Holder<std::unique_ptr<T>>::template refer<std::remove_cv_t<T>>(result, std::move(pointer));
  }
};

}  // namespace torchwick::lean

template <class T>
class pybind11::detail::type_caster<std::shared_ptr<T>> {
  using Plain = std::remove_cv_t<T>;
  using Pointer = std::shared_ptr<T>;
  PYBIND11_TYPE_CASTER(Pointer, torchwick::lean::AnnotationOf<Plain>());

  bool load(handle source, bool convert) {
    type_caster<T*> pointer;
    if (!pointer.load(source, convert)) {
      return false;
    }
    if (T* object = cast_op<T*>(pointer)) {
      const void* holder = nullptr;
      torchwick::lean::ask_runtime(torchwick::lean::python()->shared_owner,
                                   &torchwick::lean::Bound<Plain>::description, source.ptr(),
                                   &holder);
      if (holder == nullptr) {
        throw cast_error("Unable to cast from non-held to held instance (T& to Holder<T>) " +
                         details());
      }
      value = Pointer(*static_cast<const std::shared_ptr<const void>*>(holder), object);
    }
    return true;
  }

  static handle cast(const Pointer& pointer, return_value_policy policy, handle parent) {
    const auto add = [](const void* given, tw_result result) noexcept -> tw_error {
      try {
        torchwick::lean::Holder<Pointer>::template refer<Plain>(
            result, *static_cast<const Pointer*>(given));
        return nullptr;
      } catch (...) {
        return torchwick::lean::CasterException::note();
      }
    };
    return torchwick::lean::make_deferred({&pointer, add}, policy, parent);
  }

 private:
  static std::string details() {
    return torchwick::lean::kDetailedErrors
               ? "of type '" + torchwick::lean::demangled(typeid(Pointer)) + "''"
               : "(#define PYBIND11_DETAILED_ERROR_MESSAGES or compile in debug mode for type "
                 "information)";
  }
};
