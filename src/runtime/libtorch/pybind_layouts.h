// The layouts that pybind11's modules share with each other. pybind11 gives its registry a new
// version, and so a new key, whenever one of them changes. These are versions 11 and 12, with
// libstdc++ and the GIL.
#pragma once

#include <array>
#include <forward_list>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "runtime/cpython/api.h"

namespace torchwick::runtime::pybind {

// With one bound base, `slots` is its object and that object's holder. With several, the first
// points at such a run for each base, and the second at a byte of status for each.
struct Instance {
  void* header[2];
  void* slots[3];
  PyObject* weak_references;
  bool owns : 1;
  bool has_one_base : 1;
  bool has_holder : 1;
  bool is_registered : 1;
};
constexpr uint8_t kHeld = 1;
constexpr uint8_t kRegistered = 2;

struct TypeInfo;

// One base's part of an instance.
struct Part {
  Instance* instance;
  size_t index;
  const TypeInfo* type;
  void** slots;
};

struct TypeInfo {
  PyObject* type;
  const std::type_info* cpp_type;
  size_t size;
  size_t alignment;
  size_t holder_words;
  void* (*allocate)(size_t);
  void (*adopt)(Instance*, const void* holder);
  void (*destroy)(Part&);
  void* for_smart_holders[2] = {};
  std::vector<void*> implicit_conversions = {};
  std::vector<std::pair<const std::type_info*, void*>> casts_from_derived = {};
  std::vector<void*>* direct_conversions = nullptr;
  void* for_buffers[2] = {};
  void* load_local = nullptr;
};

// What follows a TypeInfo. The bits say that no base or derived class has several bases.
constexpr uint8_t kUniquePointer = 1;
constexpr uint8_t kSharedPointer = 2;
constexpr uint8_t kSimpleFamily = 3;
constexpr uint8_t kSimpleAncestors = 2;
struct TypeInfoEnd11 {
  uint8_t holder = kUniquePointer;
  uint8_t bits = kSimpleFamily;
};
struct TypeInfoEnd12 {
  uint8_t holder = kUniquePointer;
  std::forward_list<const std::type_info*> aliases;
  uint8_t bits = kSimpleFamily;
};

// The start of the registry. Version 12 has TypesByAddress before it.
using TypesByAddress = std::unordered_map<const std::type_info*, TypeInfo*>;
struct Registry {
  std::unordered_map<std::type_index, TypeInfo*> types;
  std::unordered_map<PyObject*, std::vector<TypeInfo*>> bases;
  std::unordered_multimap<const void*, Instance*> instances;
};

// What pybind11 reads of a module-local class. The loader's place differs between its versions, so
// it is in each.
struct LocalType {
  PyObject* type;
  const std::type_info* cpp_type;
  std::array<void* (*)(PyObject*, const LocalType*), 32> loaders;
};

}  // namespace torchwick::runtime::pybind
