#include "runtime/torch_abi/torch_abi.h"
#include "support/windows.h"

// The rest of the runtime knows torch's exceptions by their Itanium names, which these have.
namespace c10 {
class Error : public std::exception {};
class IndexError : public Error {};
class ValueError : public Error {};
class TypeError : public Error {};
class NotImplementedError : public Error {};
class OutOfMemoryError : public Error {};
class LinAlgError : public Error {};
}  // namespace c10

namespace torchwick::runtime {

struct MsvcCaught {
  ptrdiff_t offset_of(std::string_view base) const {
    return offset_of_base(throw_info, image, base);
  }

  TorchExceptionPointer pointer;
  const void* throw_info;
  const void* image;
};

namespace {

constexpr std::string_view kException = ".?AVexception@std@@";
constexpr std::string_view kLogicError = ".?AVlogic_error@std@@";
constexpr std::string_view kRuntimeError = ".?AVruntime_error@std@@";

template <class... Parameters>
void call_for_exceptions(const char* symbol, Parameters... arguments) {
  reinterpret_cast<void (*)(Parameters...)>(find_in_msvc(symbol))(arguments...);
}

// torch's exception, as the runtime throws it.
struct Original {
  std::shared_ptr<const MsvcCaught> caught;
};

template <class Class>
Class make_without_message() {
  if constexpr (std::is_default_constructible_v<Class>) {
    return Class();
  } else {
    return Class("");
  }
}

template <class Class>
struct FromTorch final : Class, Original {
  explicit FromTorch(const Original& original)
      : Class(make_without_message<Class>()), Original(original) {}

  // torch writes its backtrace only when it is asked for this.
  const char* what() const noexcept override {
    const void* base =
        static_cast<const char*>(caught->pointer.object()) + caught->offset_of(kException);
    return (*static_cast<const char* (*const* const*)(const void*)>(base))[1](base);
  }
};

// The runtime's exception, as torch catches it. It starts as MSVC's std::exception does.
struct Carrier {
  struct Content {
    std::exception_ptr exception;
    std::string message;
  };

  const void* const* functions;
  const char* message;
  bool owns_message;
  std::shared_ptr<const Content> content;
};

// After its locator come the destructor, `what`, and pybind11's `set_error`.
using CarrierFunctions = std::array<const void*, 4>;

struct CarrierClass {
  CarrierClass(std::initializer_list<std::string_view> bases) {
    std::vector<std::string_view> names = {kName};
    names.insert(names.end(), bases);
    const auto copy = [](void* to, const void* from) -> void* {
      return new (to) Carrier(*static_cast<const Carrier*>(from));
    };
    const auto destroy = [](void* self) { static_cast<Carrier*>(self)->~Carrier(); };
    const auto what = [](const Carrier* self) { return self->message; };
    const auto set_error = [](const Carrier* self) noexcept {
      try {
        std::rethrow_exception(self->content->exception);
      } catch (const pybind11::builtin_exception& error) {
        error.set_error();
      }
    };
    described = describe_class(names, sizeof(Carrier), copy, destroy);
    functions = {described.locator, reinterpret_cast<void*>(+destroy),
                 reinterpret_cast<void*>(+what), reinterpret_cast<void*>(+set_error)};
  }

  static constexpr std::string_view kName = ".?AUCarrier@torchwick@@";
  MsvcClass described;
  CarrierFunctions functions;
};

struct KnownClass {
  std::string_view name;
  std::string_view base;  // empty if that is std::exception, or if only torch throws it
  bool (*is_class_of)(const std::exception*);
  void (*throws)(const Original&);
};

template <class Class>
constexpr KnownClass known(std::string_view name, std::string_view base = {}) {
  KnownClass result = {name, base,
                       [](const std::exception* exception) {
                         return dynamic_cast<const Class*>(exception) != nullptr;
                       },
                       nullptr};
  if constexpr (!std::is_abstract_v<Class>) {
    result.throws = [](const Original& original) { throw FromTorch<Class>(original); };
  }
  return result;
}

// Each comes before its bases.
constexpr std::array kKnownClasses = {
    known<c10::IndexError>(".?AVIndexError@c10@@"),
    known<c10::ValueError>(".?AVValueError@c10@@"),
    known<c10::TypeError>(".?AVTypeError@c10@@"),
    known<c10::NotImplementedError>(".?AVNotImplementedError@c10@@"),
    known<c10::OutOfMemoryError>(".?AVOutOfMemoryError@c10@@"),
    known<c10::LinAlgError>(".?AVLinAlgError@c10@@"),
    known<c10::Error>(".?AVError@c10@@"),
    known<pybind11::builtin_exception>(".?AVbuiltin_exception@pybind11@@", kRuntimeError),
    known<std::domain_error>(".?AVdomain_error@std@@", kLogicError),
    known<std::invalid_argument>(".?AVinvalid_argument@std@@", kLogicError),
    known<std::length_error>(".?AVlength_error@std@@", kLogicError),
    known<std::out_of_range>(".?AVout_of_range@std@@", kLogicError),
    known<std::logic_error>(kLogicError),
    known<std::range_error>(".?AVrange_error@std@@", kRuntimeError),
    known<std::overflow_error>(".?AVoverflow_error@std@@", kRuntimeError),
    known<std::underflow_error>(".?AVunderflow_error@std@@", kRuntimeError),
    known<std::runtime_error>(kRuntimeError),
    known<std::bad_alloc>(".?AVbad_alloc@std@@"),
    known<std::exception>(kException)};

// Null stands for what is no std::exception.
const CarrierClass& carrier_class(const std::exception* exception) {
  static std::mutex mutex;
  static std::array<const CarrierClass*, kKnownClasses.size() + 1> classes = {};
  const auto* found = std::ranges::find_if(
      kKnownClasses, [&](const KnownClass& each) { return each.is_class_of(exception); });
  const std::scoped_lock lock(mutex);
  const CarrierClass*& made = classes.at(static_cast<size_t>(found - kKnownClasses.begin()));
  if (made == nullptr) {
    made = exception == nullptr        ? new CarrierClass({})
           : found->name == kException ? new CarrierClass({kException})
           : found->base.empty()       ? new CarrierClass({found->name, kException})
                                       : new CarrierClass({found->name, found->base, kException});
  }
  return *made;
}

TorchExceptionPointer carried(const std::exception_ptr& pointer, const std::exception* exception) {
  const CarrierClass& kind = carrier_class(exception);
  const auto content = std::make_shared<const Carrier::Content>(
      pointer, exception != nullptr ? exception->what() : "");
  const Carrier carrier = {&kind.functions[1], content->message.c_str(), false, content};
  return {&carrier, kind.described.throw_info};
}

TorchExceptionPointer for_torch(const std::exception_ptr& pointer) {
  try {
    std::rethrow_exception(pointer);
  } catch (const Original& original) {
    return original.caught->pointer;
  } catch (const std::exception& exception) {
    return carried(pointer, &exception);
  } catch (...) {
    return carried(pointer, nullptr);
  }
}

}  // namespace

TorchExceptionPointer::TorchExceptionPointer(const std::exception_ptr& exception)
    : TorchExceptionPointer(for_torch(exception)) {}

TorchExceptionPointer::TorchExceptionPointer(const void* object, const void* throw_info) {
  call_for_exceptions("?__ExceptionPtrCopyException@@YAXPEAXPEBX1@Z", this, object, throw_info);
}

TorchExceptionPointer::TorchExceptionPointer(const TorchExceptionPointer& other) {
  call_for_exceptions("?__ExceptionPtrCopy@@YAXPEAXPEBX@Z", this, &other);
}

TorchExceptionPointer::~TorchExceptionPointer() {
  call_for_exceptions("?__ExceptionPtrDestroy@@YAXPEAX@Z", this);
}

const void* TorchExceptionPointer::object() const {
  return std::bit_cast<void*>(static_cast<EXCEPTION_RECORD*>(record_)->ExceptionInformation[1]);
}

MsvcCaught* take_thrown_object(void* record) noexcept {
  const ULONG_PTR* words = static_cast<EXCEPTION_RECORD*>(record)->ExceptionInformation;
  const auto* throw_info = std::bit_cast<const void*>(words[2]);
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): nothing can be thrown from a handler
  auto* caught = new MsvcCaught{{std::bit_cast<const void*>(words[1]), throw_info},
                                throw_info,
                                std::bit_cast<void*>(words[3])};
  call_for_exceptions("__DestructExceptionObject", record, true);
  return caught;
}

void throw_caught(MsvcCaught* caught) {
  const Original original = {std::shared_ptr<const MsvcCaught>(caught)};
  if (caught->image == own_image() && caught->offset_of(CarrierClass::kName) == 0) {
    std::rethrow_exception(
        static_cast<const Carrier*>(caught->pointer.object())->content->exception);
  }
  for (const KnownClass& each : kKnownClasses) {
    if (each.throws != nullptr && caught->offset_of(each.name) >= 0) {
      each.throws(original);
    }
  }
  throw Original(original);
}

void throw_copy(const void* object, const MsvcClass& described) {
  throw_caught(new MsvcCaught{{object, described.throw_info}, described.throw_info, own_image()});
}

void throw_to_torch(TorchExceptionPointer* exception) {
  MsvcCall call;
  call.address = find_in_msvc("?__ExceptionPtrRethrow@@YAXPEBX@Z");
  call.words[call.count++] = reinterpret_cast<uintptr_t>(exception);
  call.run_to_throw();
}

}  // namespace torchwick::runtime
