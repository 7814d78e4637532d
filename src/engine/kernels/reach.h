// Which of a preprocessed file's declarations its code can reach.
//
// Nearly all of such a file is headers, and every later step of nvcc would parse them again. A
// declaration is reached if a reached one has its name anywhere, in whatever scope. So each lookup
// that is left finds all that it found before, and overloads resolve as they did. What acts without
// being named is reached from the start: operators, directives, whatever puts something into the
// object, and whatever was not understood.
//
// What is in a namespace is reached only once that is named, or something else in it is reached.
// Within std, an operator or an overload for a class is reached only once that class is, and so is
// any specialization for one. Otherwise `swap` alone would bring in every container.
#pragma once

#include <unordered_map>

#include "engine/kernels/outline.h"

namespace torchwick {

// For each of an outline's items.
using Reached = std::vector<bool>;

inline Reached all_of(const Outline& outline) { return Reached(outline.items().size(), true); }

class Reach {
 public:
  // Whose unused declarations are left out. The compiler cannot report a mistake in those.
  enum class Headers : uint8_t { kSystem, kAll };

  explicit Reach(const Outline& outline);

  // What a compile of the file needs, if other code also uses `names`.
  Reached of_file(Headers headers, const NameList& names = {}) const;
  // What the device code of a kernel may depend on, if its mangled name is made of `names`.
  Reached of_kernel(const NameList& names) const;
  // Whether only the item's head can matter to that code.
  bool is_opaque_to_kernel(const Outline::Item& item, const NameList& names) const;

  // The name, within the outline's text; empty if nothing is declared under it.
  std::string_view declared(std::string_view name) const;

 private:
  class Search;

  const Outline& outline_;
  // For each item, the names of which one must be reached, and the classes and namespaces that all
  // must be.
  std::vector<NameList> wanted_names_;
  std::vector<NameList> wanted_classes_;
  std::unordered_map<std::string_view, std::vector<size_t>> waiting_for_;
  NameViews device_functions_;  // a definition need not say again that it is for the device
};

// The names of the file's variables in device memory and of their namespaces, which nvcc's code for
// the host registers.
NameList device_variables(const Outline& outline);

}  // namespace torchwick
