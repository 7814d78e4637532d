#include "runtime/table/errors.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <utility>

#include "runtime/libtorch/dtypes.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/shim.h"
#include "runtime/table/entries.h"
#include "runtime/table/format.h"

namespace torchwick::runtime {
namespace {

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
    throw_torch_error(message, *where);
  });
  if (kind != TW_ERROR && error->kind == TW_ERROR) {
    error->kind = kind;
    error->has_message = true;
    error->message = std::move(message);
  }
  return error;
}

// What the exception that is being handled has nested in it. A binary with a C++ library of its own
// handles its exceptions out of sight, and so seems to have none.
tw_error current_cause(const void* type) {
  const std::exception_ptr current = std::current_exception();
  if (!current || (type != nullptr && abi::__cxa_current_exception_type() != type)) {
    return nullptr;
  }
  try {
    throw;
  } catch (const std::nested_exception& outer) {
    const bool has_cause = outer.nested_ptr() && outer.nested_ptr() != current;
    return has_cause ? guarded([&] { outer.rethrow_nested(); }) : nullptr;
  } catch (...) {
    return nullptr;
  }
}

tw_error error_from_exception(const char* what, const void* type) {
  tw_error error = allocate_error();
  error->has_message = true;
  error->message = what != nullptr ? what : "Caught an unknown exception!";
  error->type = static_cast<const std::type_info*>(type);
  set_cause(error, current_cause(type));
  return error;
}

template <class Exception>
[[noreturn]] void throw_with_cause(const Exception& exception, tw_error cause) {
  if (cause == nullptr) {
    throw exception;
  }
  try {
    ++cause->references;
    throw_error(cause);
  } catch (...) {
    std::throw_with_nested(exception);
  }
}

// Throws the first of these classes that the source's own exception derives from.
template <class... Classes>
void throw_like(const tw_error_object& error) {
  const auto throw_if_derived = [&]<class Class>() {
    if (error.type != nullptr && derives_from(*error.type, typeid(Class).name())) {
      throw_with_cause(Class(error.message), error.cause);
    }
  };
  (throw_if_derived.template operator()<Classes>(), ...);
}

}  // namespace

void throw_error(tw_error error) {
  const std::unique_ptr<tw_error_object, void (*)(tw_error)> owner(error, release_error);
  if (!error->has_message) {
    std::rethrow_exception(error->exception);
  }
  if (error->kind != TW_FOREIGN_ERROR) {
    throw_subclass(error->kind, error->message);
  }
  if (error->type != nullptr && derives_from(*error->type, typeid(std::bad_alloc).name())) {
    throw_with_cause(std::bad_alloc(), error->cause);
  }
  throw_like<std::domain_error, std::invalid_argument, std::length_error, std::out_of_range,
             std::logic_error, std::range_error, std::overflow_error, std::underflow_error>(*error);
  throw_with_cause(std::runtime_error(error->message), error->cause);
}

void set_cause(tw_error error, tw_error cause) {
  release_error(std::exchange(error->cause, cause));
  if (cause != nullptr && error->type == nullptr) {
    error->message = "Caught an unknown nested exception!";
  }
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

tw_error capture_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& exception) {
    tw_error error = allocate_error();
    error->exception = std::current_exception();
    error->type = &typeid(exception);
    error->kind = kind_of(exception);
    if (dynamic_cast<const std::nested_exception*>(&exception) != nullptr) {
      error->cause = current_cause(error->type);
    }
    return error;
  } catch (...) {
    return error_from_exception(nullptr, nullptr);
  }
}

void release_error(tw_error error) {
  while (error != nullptr && --error->references == 0) {
    delete std::exchange(error, error->cause);
  }
}

void add_error_entries(tw_table& table) {
  table.dtype_name = dtype_name;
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
      shim::warn(where->function, where->file, where->line, format_parts({parts, count}).c_str());
    });
  };
}

}  // namespace torchwick::runtime
