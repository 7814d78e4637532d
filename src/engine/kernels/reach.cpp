#include "engine/kernels/reach.h"

#include <array>
#include <set>

namespace torchwick {
namespace {

using Item = Outline::Item;

// What the language, nvcc's front ends and the code that they generate use without a mention.
constexpr std::array kImplicitNames = {"begin",
                                       "end",
                                       "get",
                                       "tuple_size",
                                       "tuple_element",
                                       "initializer_list",
                                       "type_info",
                                       "align_val_t",
                                       "nothrow_t",
                                       "strong_ordering",
                                       "weak_ordering",
                                       "partial_ordering",
                                       "coroutine_traits",
                                       "coroutine_handle",
                                       "size_t",
                                       "ptrdiff_t",
                                       "dim3",
                                       "uint3",
                                       "threadIdx",
                                       "blockIdx",
                                       "blockDim",
                                       "gridDim",
                                       "warpSize",
                                       "cudaError_t",
                                       "cudaStream_t",
                                       "cudaLaunchKernel",
                                       "cudaLaunchKernel_ptsz",
                                       "cudaLaunchDevice",
                                       "cudaGetParameterBuffer",
                                       "cudaLaunchDeviceV2",
                                       "cudaGetParameterBufferV2",
                                       "malloc",
                                       "free",
                                       "memcpy",
                                       "memset",
                                       "printf",
                                       "exit",
                                       "atexit",
                                       "__assert_fail"};

bool is_implicit(std::string_view name) {
  return starts_with_any(name, {"__cuda", "__cxa_", "__nv_lambda"});
}

// As in 10ms and "text"sv.
bool has_literal_suffix(Tokens tokens, size_t i) {
  const std::string_view word = tokens[i];
  if (word.ends_with('"') || word.ends_with('\'')) {
    return tokens.is_name(i + 1) && tokens[i + 1].data() == word.data() + word.size();
  }
  return is_digit(word[0]) && !starts_with_any(word, {"0x", "0X", "0b"}) &&
         word.find_first_not_of("0123456789.'eEuUlLfF") != std::string_view::npos;
}

bool shares_name(const NameList& some, const NameList& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

class Reach::Search {
 public:
  // `kernel` is set if the search is for one kernel's device code.
  Search(const Reach& reach, const NameList* kernel) : reach_(reach), kernel_(kernel) {}

  void add_item(size_t index) {
    if (!reached_[index]) {
      reached_[index] = true;
      unread_.push_back(index);
    }
  }

  void add_name(std::string_view name) {
    const auto waiting = reach_.waiting_for_.find(name);
    if (waiting == reach_.waiting_for_.end() || !names_.insert(name).second) {
      return;
    }
    const auto is_reached = [&](std::string_view each) { return names_.contains(each); };
    for (const size_t index : waiting->second) {
      const NameList& names = reach_.wanted_names_[index];
      if ((names.empty() || std::ranges::any_of(names, is_reached)) &&
          std::ranges::all_of(reach_.wanted_classes_[index], is_reached)) {
        add_item(index);
      }
    }
  }

  Reached finish(const NameList& names) {
    for (const std::string_view name : kImplicitNames) {
      add_name(name);
    }
    for (const std::string_view name : names) {
      add_name(name);
    }
    while (!unread_.empty()) {
      const Item& item = reach_.outline_.items()[unread_.back()];
      unread_.pop_back();
      for (const std::string_view name : reach_.outline_.scopes()[item.scope].namespaces) {
        add_name(name);
      }
      const bool is_opaque = kernel_ != nullptr && reach_.is_opaque_to_kernel(item, *kernel_);
      read(reach_.outline_.tokens().between(item.first, is_opaque ? item.body : item.end));
    }
    return std::move(reached_);
  }

 private:
  void read(Tokens tokens) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string_view word = tokens[i];
      if (!is_identifier(word)) {
        if (word.size() > 1 && has_literal_suffix(tokens, i)) {
          add_name("\"\"");
        }
        continue;
      }
      // A pack's dots are three tokens, and an arrow may come before a function's type.
      const bool is_member =
          tokens[i - 1] == "." && tokens[i - 2] != "." && !is_one_of(tokens[i + 1], {"::", "<"});
      if (!is_member) {
        add_name(word);
      }
      if (word.starts_with("__builtin_")) {
        add_name(word.substr(std::string_view("__builtin_").size()));
      }
    }
  }

  const Reach& reach_;
  const NameList* kernel_;
  Reached reached_ = Reached(reach_.outline_.items().size());
  NameViews names_;
  std::vector<size_t> unread_;
};

Reach::Reach(const Outline& outline) : outline_(outline) {
  std::set<std::pair<std::string_view, std::string_view>> overloaded;
  for (const Item& item : outline.items()) {
    const bool is_standard = item.is_system && outline.scopes()[item.scope].is_standard;
    if (item.is_for_device) {
      device_functions_.insert(item.names.begin(), item.names.end());
    }
    const bool is_member = !item.owner.empty() && !outline.is_namespace(item.owner);
    // A class names all of its members, so their own names would tell little.
    NameList& names = wanted_names_.emplace_back(
        is_member && outline.is_only_class(item.owner) ? NameList{item.owner} : item.names);
    NameList& classes = wanted_classes_.emplace_back(item.specialized_for);
    // A name with no overload left would be an error wherever it is qualified.
    const bool is_first = is_standard && !names.empty() &&
                          overloaded.emplace(outline.scopes()[item.scope].path, names[0]).second;
    append(classes, is_standard && !is_member && !is_first ? item.parameter_types : NameList());
    std::erase_if(classes, [&](std::string_view name) { return !outline.is_only_class(name); });
    append(classes, outline.scopes()[item.scope].namespaces);
    for (const NameList* list : {&names, &classes}) {
      for (const std::string_view name : *list) {
        waiting_for_[name].push_back(wanted_names_.size() - 1);
      }
    }
  }
}

Reached Reach::of_file(Headers headers, const NameList& names) const {
  Search search(*this, nullptr);
  bool follows_kernel = false;
  bool follows_unclear = false;
  for (size_t i = 0; i < outline_.items().size(); ++i) {
    const Item& item = outline_.items()[i];
    const bool is_unclear = item.kind == Declaration::Kind::kUnclear;
    const bool is_users = headers == Headers::kSystem ? !item.is_system : item.is_in_main_file;
    follows_kernel |= item.is_kernel();
    // The host's pass may call a function that the device's only defines, for the sake of the
    // kernels that it instantiates.
    const bool may_instantiate_kernel = follows_kernel && !item.is_template;
    if (is_users || is_unclear || follows_unclear || item.makes_output || may_instantiate_kernel ||
        (wanted_names_[i].empty() && wanted_classes_[i].empty()) ||
        std::ranges::any_of(item.names, is_implicit)) {
      search.add_item(i);
    }
    follows_unclear = is_unclear;
  }
  return search.finish(names);
}

Reached Reach::of_kernel(const NameList& names) const {
  Search search(*this, &names);
  bool follows_unclear = false;
  for (size_t i = 0; i < outline_.items().size(); ++i) {
    const Item& item = outline_.items()[i];
    const bool is_unclear = item.kind == Declaration::Kind::kUnclear;
    if (is_unclear || follows_unclear || (wanted_names_[i].empty() && wanted_classes_[i].empty())) {
      search.add_item(i);
    }
    follows_unclear = is_unclear;
  }
  return search.finish(names);
}

std::string_view Reach::declared(std::string_view name) const {
  const auto found = waiting_for_.find(name);
  return found != waiting_for_.end() ? found->first : "";
}

bool Reach::is_opaque_to_kernel(const Item& item, const NameList& names) const {
  // Device code calls no kernel and no host function. But a lambda in a host function has that
  // function in its mangled name. A member or an operator has its execution space from elsewhere.
  return item.kind == Declaration::Kind::kFunction && item.has_body() && !item.is_constant &&
         item.owner.empty() && !item.names.empty() && !shares_name(item.names, names) &&
         (item.is_global || !device_functions_.contains(item.names[0]));
}

NameList device_variables(const Outline& outline) {
  NameList names;
  for (const Item& item : outline.items()) {
    if (item.kind == Declaration::Kind::kVariable && item.is_for_device) {
      append(names, item.names);
      append(names, outline.scopes()[item.scope].namespaces);
    }
  }
  return names;
}

}  // namespace torchwick
