#include "runtime/libtorch/exports.h"

#include <stdexcept>

#include "runtime/cpython/gil.h"
#include "support/text.h"

namespace torchwick::runtime {
namespace {

constinit AnyExport* first_export = nullptr;
constinit LayoutCheck* first_layout = nullptr;

const Strings& hidden_names() {
  static const Strings& names = *new Strings(split(environment_value("TORCHWICK_WITHOUT"), ", "));
  return names;
}

bool is_hidden_export(std::string_view name) {
  return std::ranges::any_of(hidden_names(), [&](std::string_view hidden) {
    return hidden == "symbols"     ? starts_with_any(name, {"_Z", "?"})
           : hidden.ends_with('*') ? name.starts_with(hidden.substr(0, hidden.size() - 1))
                                   : name == hidden;
  });
}

}  // namespace

void throw_no_route(const std::string& feature) {
  throw std::runtime_error(
      "this extension needs " + feature +
      ", which torchwick's runtime " TORCHWICK_VERSION " cannot reach in torch " +
      libtorch->version +
      ". Run `pip install --upgrade torchwick`, whose runtime then serves the extension, or use "
      "torch " TORCHWICK_NEWEST_TESTED_TORCH " or older");
}

bool is_anything_hidden() {
  for (const std::string& name : hidden_names()) {
    if (name != "symbols" && !contains_any(name, {"_", "*"}) &&
        !has_item(LayoutCheck::names(), name)) {
      throw std::runtime_error("TORCHWICK_WITHOUT has \"" + name +
                               "\"; use \"symbols\", a symbol, or one of " +
                               join(LayoutCheck::names(), ", "));
    }
  }
  return !hidden_names().empty();
}

void* find_export(const char* name) {
  return is_hidden_export(name) ? nullptr : find_in_torch(name);
}

void require_gpu_support() {
  if (!libtorch->has_gpu_support) {
    throw std::runtime_error("this extension needs a GPU here, but torch " + libtorch->version +
                             " was built without CUDA; install a CUDA build of torch");
  }
}

AnyExport::AnyExport(const char* name, Expected expected, const char* older_name) noexcept
    : name_(name),
      older_name_(older_name),
      expected_(expected),
      next_(std::exchange(first_export, this)) {}

void AnyExport::find_all(void* (*find_for_gpu)(const char*)) {
  for (AnyExport* each = first_export; each != nullptr; each = each->next_) {
    if (!each->is_for_gpu() || libtorch->has_gpu_support) {
      auto* find = each->is_for_gpu() ? find_for_gpu : find_export;
      void* older = each->older_name_ != nullptr ? find(each->older_name_) : nullptr;
      each->address_ = older != nullptr ? older : find(each->name_);
    }
  }
}

std::vector<std::string> AnyExport::missing() {
  std::vector<std::string> names;
  for (const AnyExport* each = first_export; each != nullptr; each = each->next_) {
    if (!*each && (each->expected_ == Expected::kAlways ||
                   (each->expected_ == Expected::kWithGpu && libtorch->has_gpu_support))) {
      names.emplace_back(each->name_);
    }
  }
  return names;
}

void AnyExport::check_gpu_support() const {
  if (is_for_gpu()) {
    require_gpu_support();
  }
}

void* AnyExport::refuse() const {
  check_gpu_support();
  throw_no_route(demangle(name_));
}

LayoutCheck::LayoutCheck(const char* name, bool (*check)(), bool needs_gpu) noexcept
    : name_(name), check_(check), needs_gpu_(needs_gpu), next_(std::exchange(first_layout, this)) {}

// Two threads may both check.
bool LayoutCheck::run_check() const {
  bool holds = false;
  try {
    holds = !has_item(hidden_names(), name_) && check_();
  } catch (const std::exception&) {
    holds = false;
  }
  holds ? state_.store(State::kHolds) : fail();
  return holds;
}

void LayoutCheck::fail() const {
  calls_leave_gil = true;
  state_ = State::kFails;
}

std::vector<std::string> LayoutCheck::names() {
  std::vector<std::string> names;
  for (const LayoutCheck* each = first_layout; each != nullptr; each = each->next_) {
    names.emplace_back(each->name_);
  }
  return names;
}

std::vector<std::string> LayoutCheck::failing() {
  std::vector<std::string> names;
  for (const LayoutCheck* each = first_layout; each != nullptr; each = each->next_) {
    if (each->needs_gpu_ ? each->state_ == State::kFails || has_item(hidden_names(), each->name_)
                         : !each->holds()) {
      names.emplace_back(each->name_);
    }
  }
  return names;
}

}  // namespace torchwick::runtime
