// The entries of abi_aten.h.
#include <torchwick/abi_aten.h>

#include <bit>
#include <memory>

#include "runtime/libtorch/cuda.h"
#include "runtime/libtorch/exceptions.h"
#include "runtime/libtorch/guards.h"
#include "runtime/libtorch/logging.h"
#include "runtime/libtorch/operators.h"
#include "runtime/libtorch/shim.h"
#include "runtime/libtorch/storages.h"
#include "runtime/libtorch/symbols.h"
#include "runtime/table/blobs.h"
#include "runtime/table/entries.h"
#include "runtime/table/errors.h"

namespace torchwick::runtime {
namespace {

void require_success(int32_t status, const char* failure) {
  if (status != 0) {
    throw_shim_error(failure);
  }
}

int64_t ask_aten(int32_t action, const tw_value* arguments) {
  switch (action) {
    case TW_CUDNN_ENABLED:
      return symbols::read_setting(symbols::is_cudnn_enabled);
    case TW_STORAGE_IDENTITY:
      return storage_identity(arguments->tensor);
    case TW_STORAGE_BYTES: {
      int64_t bytes = 0;
      require_success(shim::get_storage_size(libtorch->raw(arguments->tensor), &bytes),
                      "this tensor's storage has no size");
      return bytes;
    }
    case TW_CUDA_MAYBE_SET_DEVICE: {
      // Python's function raises in place of a status.
      const int status = cuda::restore_device(static_cast<int8_t>(arguments->i));
      return cuda::restore_device ? status : 0;
    }
    case TW_CUDA_ALLOCATE: {
      void* memory = nullptr;
      require_success(shim::cuda_allocate(static_cast<uint64_t>(arguments->i), &memory),
                      "torch's CUDA allocator failed");
      return std::bit_cast<int64_t>(memory);
    }
    case TW_LOG_LEVEL:
      return std::bit_cast<int64_t>(&log_level());
    case TW_CUSPARSE_HANDLE:
      return std::bit_cast<int64_t>(cuda::sparse_handle());
    case TW_CUDNN_HANDLE:
      return std::bit_cast<int64_t>(cuda::dnn_handle());
    default:
      throw std::logic_error("unknown action " + std::to_string(action));
  }
}

void act_on_aten(int32_t action, const tw_value* arguments, int64_t& answer) {
  switch (action) {
    case TW_LOG_API_USAGE:
      return log_api_usage(text_of(*arguments));
    case TW_ALERT_NOT_DETERMINISTIC:
      return alert_not_deterministic(text_of(*arguments));
    case TW_BUMP_VERSION:
      return symbols::bump_version(libtorch->raw(arguments->tensor));
    case TW_SET_DATA:
      return symbols::set_data(libtorch->raw(arguments[0].tensor),
                               libtorch->raw(arguments[1].tensor));
    case TW_CUDA_FREE:
      return require_success(shim::cuda_free(std::bit_cast<void*>(arguments->i)),
                             "invalid device pointer");
    case TW_SET_CAUSE:
      return set_cause(static_cast<tw_error>(const_cast<void*>(arguments[0].p)),
                       static_cast<tw_error>(const_cast<void*>(arguments[1].p)));
    case TW_CUDA_EMPTY_CACHE: {
      const PythonCall call("cuda.empty_cache");
      return;
    }
    default:
      answer = ask_aten(action, arguments);
  }
}

int32_t error_has_class(tw_error error, const char* mangled_name) {
  if (!error->exception) {
    return error->type != nullptr && derives_from(*error->type, mangled_name);
  }
  try {
    std::rethrow_exception(error->exception);
  } catch (const std::exception& exception) {
    return is_instance(exception, mangled_name);
  }
}

const char* error_without_backtrace(tw_error error) {
  const std::string_view what = error_what(error);
  auto text = std::make_unique<std::string>(what.substr(0, what.rfind("\nException raised from ")));
  std::string* earlier = nullptr;
  const bool is_first = error->without_backtrace.compare_exchange_strong(earlier, text.get());
  return (is_first ? text.release() : earlier)->c_str();
}

constexpr tw_aten_table kAtenTable = {
    .act = [](int32_t action, const tw_value* arguments,
              int64_t* out) { return guarded([&] { act_on_aten(action, arguments, *out); }); },
    .log =
        [](int32_t severity, int32_t aborts, const tw_location* where, const tw_value* text) {
          return guarded([&] { log_message(severity, aborts != 0, *where, text_of(*text)); });
        },
    .from_blob =
        [](void* data, const tw_value* arguments, tw_owner** owner, tw_tensor* out) {
          return guarded([&] { *out = from_blob(data, arguments, *owner); });
        },
    .call_unseen =
        [](tw_operator* op, const tw_value* arguments, size_t count, tw_value* results) {
          return guarded([&] {
            const WithoutKeys unseen(WithoutKeys::kModes);
            call_operator(*op, 0, {arguments, count}, results);
          });
        },
    .error_has_class = error_has_class,
    .error_without_backtrace = error_without_backtrace};

}  // namespace

void add_aten_entries(tw_table& table) { table.aten = &kAtenTable; }

}  // namespace torchwick::runtime
