#include "runtime/errors.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

#include "runtime/format.h"
#include "runtime/libtorch.h"

namespace torchwick::runtime {
namespace {

int32_t kind_of(const std::type_info& type) {
  static constexpr std::pair<std::string_view, int32_t> kKinds[] = {
      {"N3c1010IndexErrorE", TW_INDEX_ERROR},
      {"N3c1010ValueErrorE", TW_VALUE_ERROR},
      {"N3c109TypeErrorE", TW_TYPE_ERROR},
      {"N3c1019NotImplementedErrorE", TW_NOT_IMPLEMENTED_ERROR},
      {"N3c105ErrorE", TW_ERROR}};
  for (const auto& [name, kind] : kKinds) {
    if (derives_from(type, name)) {
      return kind;
    }
  }
  return TW_FOREIGN_ERROR;
}

// With no memory for an error there is no way to report one.
tw_error allocate_error() noexcept {
  auto* error = new (std::nothrow) tw_error_object;
  if (error == nullptr) {
    std::abort();
  }
  return error;
}

tw_error error_new(int32_t kind, const tw_location* where, const tw_value* parts, size_t count) {
  std::string message;
  tw_error error = guarded([&] {
    message = format_parts({parts, count});
    libtorch->throw_error(where->function, where->file, where->line, message.c_str());
  });
  if (kind != TW_ERROR && error->kind == TW_ERROR) {
    error->kind = kind;
    error->has_message = true;
    error->message = std::move(message);
  }
  return error;
}

tw_error error_from_exception(const char* what, const void* type) {
  tw_error error = allocate_error();
  error->has_message = true;
  error->message = what != nullptr ? what : "Caught an unknown exception!";
  error->type = static_cast<const std::type_info*>(type);
  return error;
}

const char* error_what(tw_error error) {
  if (!error->exception) {
    return error->message.c_str();
  }
  try {
    std::rethrow_exception(error->exception);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "unknown exception";
  }
}

}  // namespace

bool derives_from(const std::type_info& type, std::string_view mangled_name) {
  if (type.name() == mangled_name) {
    return true;
  }
  if (const auto* single = dynamic_cast<const abi::__si_class_type_info*>(&type)) {
    return derives_from(*single->__base_type, mangled_name);
  }
  if (const auto* multiple = dynamic_cast<const abi::__vmi_class_type_info*>(&type)) {
    return std::ranges::any_of(
        std::span(static_cast<const abi::__base_class_type_info*>(multiple->__base_info),
                  multiple->__base_count),
        [&](const auto& base) { return derives_from(*base.__base_type, mangled_name); });
  }
  return false;
}

tw_error capture_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& exception) {
    tw_error error = allocate_error();
    error->exception = std::current_exception();
    error->type = &typeid(exception);
    error->kind = kind_of(typeid(exception));
    return error;
  } catch (...) {
    return error_from_exception(nullptr, nullptr);
  }
}

void throw_torch_error(const std::string& message) {
  libtorch->throw_error("torchwick", "runtime", 0, message.c_str());
  std::abort();
}

void release_error(tw_error error) {
  if (--error->references == 0) {
    delete error;
  }
}

void add_error_entries(tw_table& table) {
  table.error_new = error_new;
  table.error_from_exception = error_from_exception;
  table.error_retain = [](tw_error error) { ++error->references; };
  table.error_release = release_error;
  table.error_kind = [](tw_error error) { return error->kind; };
  table.error_what = error_what;
  table.format = [](const tw_value* parts, size_t count, tw_text_sink sink, void* context) {
    return guarded([&] {
      const std::string text = format_parts({parts, count});
      sink(context, text.data(), text.size());
    });
  };
  table.warn = [](const tw_location* where, const tw_value* parts, size_t count) {
    return guarded([&] {
      libtorch->warn(where->function, where->file, where->line,
                     format_parts({parts, count}).c_str());
    });
  };
}

}  // namespace torchwick::runtime
