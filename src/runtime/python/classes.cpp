#include "runtime/python/classes.h"

#include <span>

#include "runtime/loader/loader.h"
#include "runtime/python/instances.h"
#include "runtime/python/shared_classes.h"

namespace torchwick::runtime {
namespace {

std::string text_attribute(PyObject* owner, const char* name) {
  return to_string(attribute(owner, name).get());
}

void check_is_new(const tw_scope_object& parent, const tw_scope_object& outermost,
                  const tw_scope_definition& definition) {
  const std::string type = std::string("type \"") + definition.name + "\"";
  if (PyMapping_HasKeyString(attribute(parent.object, "__dict__").get(), definition.name) != 0) {
    throw std::runtime_error("generic_type: cannot initialize " + type +
                             ": an object with that name is already defined");
  }
  const Class* earlier = own_class(*definition.bound);
  if (earlier != nullptr && earlier->extension_scope == &outermost &&
      earlier->has(TW_BOUND_LOCAL) == ((definition.flags & TW_BOUND_LOCAL) != 0)) {
    throw std::runtime_error("generic_type: " + type + " is already registered!");
  }
}

Reference python_bases(const char* name, const tw_class_rules& rules) {
  if (rules.base_count == 0) {
    return shared(instances().base());
  }
  Reference bases = checked(PyTuple_New(rules.base_count));
  const std::string start = std::string("generic_type: type \"") + name + "\" ";
  for (int32_t i = 0; i < rules.base_count; ++i) {
    const Class* base = find_class(*rules.bases[i].bound);
    const std::string quoted = "\"" + demangle(rules.bases[i].bound->mangled_name()) + "\"";
    if (base == nullptr) {
      throw std::runtime_error(start + "referenced unknown base type " + quoted);
    }
    if (base->rules.is_shared != rules.is_shared) {
      throw std::runtime_error(start + (rules.is_shared != 0 ? "has" : "does not have") +
                               " a non-default holder type while its base " + quoted +
                               (rules.is_shared != 0 ? " does not" : " does"));
    }
    PyTuple_SetItem(bases.get(), i, new_reference(base->type));
  }
  return bases;
}

void add_derived(const tw_base& base, const Class& derived) {
  const Class& described = *find_class(*base.bound);
  auto* added = new Derived{&derived, base.from_derived, nullptr};
  while (!described.derived.compare_exchange_weak(added->next, added)) {
  }
  instances().add_derived(described, *added);
}

}  // namespace

const Class* find_class(const tw_class& bound) {
  return own_class(bound) == nullptr && is_borrowed(bound) ? lender_of(bound) : own_class(bound);
}

std::string name_of(const tw_class& bound) {
  const Class* described = find_class(bound);
  return described != nullptr ? described->name : demangle(bound.mangled_name());
}

tw_scope make_class(const tw_scope_object& parent, const tw_scope_definition& definition,
                    const tw_class_rules& rules) {
  const tw_scope_object* outermost = &parent;
  while (outermost->parent != nullptr) {
    outermost = outermost->parent;
  }
  check_is_new(parent, *outermost, definition);
  const Reference bases = python_bases(definition.name, rules);
  const bool is_nested = is_instance(parent.object, PyType_Type);
  const std::string module = text_attribute(parent.object, is_nested ? "__module__" : "__name__");
  const std::string path =
      (is_nested ? text_attribute(parent.object, "__qualname__") + "." : "") + definition.name;
  auto* described = new Class{module + "." + path,
                              module + "." + definition.name,
                              text_attribute(outermost->object, "__name__"),
                              outermost,
                              definition,
                              rules,
                              parent.is_thread_safe(),
                              NamedType(definition.bound->mangled_name())};
  PyObject* type = instances().make_type(*described, bases.get()).release();
  described->type = type;
  *definition.bound->slot = described;
  set_attribute(type, "__qualname__", to_text(path.c_str()).get());
  set_attribute(parent.object, definition.name, type);
  for (const tw_base& base : std::span(rules.bases, static_cast<size_t>(rules.base_count))) {
    add_derived(base, *described);
  }
  share_class(*described);
  return keep_scope({type, parent.module, &parent, described});
}

}  // namespace torchwick::runtime
