#include "runtime/torch_abi/torch_abi.h"

#define TORCHWICK_OF_CHAR(name) "?$" name "@DU?$char_traits@D@std@@@std@@"

namespace torchwick::runtime {
namespace {

// A block of this size starts on such a boundary, just after the address that malloc gave.
constexpr size_t kLargeBlock = 4096;
constexpr size_t kLargeAlignment = 32;

// For a function that throws nothing.
template <class Function>
Function* msvc_function(const char* symbol) {
  return reinterpret_cast<Function*>(find_in_msvc(symbol));
}

}  // namespace

void* torch_allocate(size_t size) {
  static auto* const allocate = msvc_function<void*(size_t)>("malloc");
  void* memory = allocate(size);
  return memory != nullptr ? memory : throw std::bad_alloc();
}

void torch_free(void* memory) {
  static auto* const release = msvc_function<void(void*)>("free");
  release(memory);
}

void* allocate_for_container(size_t size) {
  if (size < kLargeBlock) {
    return torch_allocate(size);
  }
  constexpr size_t kExtra = sizeof(void*) + kLargeAlignment - 1;
  void* block = torch_allocate(size + kExtra);
  auto* start =
      reinterpret_cast<void**>((reinterpret_cast<uintptr_t>(block) + kExtra) & -kLargeAlignment);
  start[-1] = block;
  return static_cast<void*>(start);
}

void free_for_container(void* memory, size_t size) {
  torch_free(size < kLargeBlock ? memory : static_cast<void**>(memory)[-1]);
}

void* adopt_items(const uint64_t* vector) {
  auto* items = std::bit_cast<std::byte*>(vector[0]);
  const size_t size = vector[1] - vector[0];
  auto* copy = static_cast<std::byte*>(::operator new(size));
  std::copy_n(items, size, copy);
  free_for_container(items, vector[2] - vector[0]);
  return copy;
}

TorchString::TorchString(std::string_view text)
    : size_(text.size()), capacity_(std::max(text.size(), kShort)) {
  char* start = place_.inside;
  if (capacity_ > kShort) {
    start = place_.outside = static_cast<char*>(allocate_for_container(capacity_ + 1));
  }
  start[text.copy(start, size_)] = '\0';
}

TorchString& TorchString::operator=(TorchString other) {
  std::swap(place_, other.place_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  return *this;
}

TorchString::~TorchString() {
  if (capacity_ > kShort) {
    free_for_container(place_.outside, capacity_ + 1);
  }
}

void TorchMutex::lock() {
  static auto* const take = msvc_function<int(void*)>("_Mtx_lock");
  take(this);
}

void TorchMutex::unlock() {
  static auto* const leave = msvc_function<int(void*)>("_Mtx_unlock");
  leave(this);
}

// The buffer is a plain streambuf, but for `overflow`. Having no memory, it calls that for each
// character.
TorchStringStream::TorchStringStream() {
  constexpr size_t kFunctions = 15;
  constexpr size_t kOverflow = 3;
  msvc_function<void(void*)>("??0" TORCHWICK_OF_CHAR("basic_streambuf") "IEAA@XZ")(&buffer_);
  // The type's description comes before the first function.
  static const auto functions = [&] {
    std::array<void*, kFunctions + 1> copy = {};
    std::copy_n(buffer_.functions - 1, copy.size(), copy.begin());
    copy[kOverflow + 1] = reinterpret_cast<void*>(+[](Buffer* buffer, int character) noexcept {
      buffer->text += static_cast<char>(character);
      return character;
    });
    return copy;
  }();
  buffer_.functions = functions.data() + 1;
  constexpr int kIsWholeObject = 1;
  msvc_function<void(void*, void*, bool, int)>("??0" TORCHWICK_OF_CHAR(
      "basic_ostream") "QEAA@PEAV?$basic_streambuf@DU?$char_traits@D@std@@@1@_N@Z")(
      static_cast<void*>(stream_), &buffer_, false, kIsWholeObject);
}

TorchStringStream::~TorchStringStream() {
  msvc_function<void(void*)>("??_D" TORCHWICK_OF_CHAR("basic_ostream") "QEAAXXZ")(
      static_cast<void*>(stream_));
  msvc_function<void(void*)>("??1" TORCHWICK_OF_CHAR("basic_streambuf") "UEAA@XZ")(&buffer_);
}

void write_to_stringstream(void* stream, std::string_view text) {
  constexpr size_t kIstreamSize = 16;  // which comes before the ostream
  MsvcFunction write = {
      find_in_msvc("?write@" TORCHWICK_OF_CHAR("basic_ostream") "QEAAAEAV12@PEBD_J@Z")};
  call_torch<void, void*, const char*, size_t>(&write, static_cast<char*>(stream) + kIstreamSize,
                                               text.data(), text.size());
}

}  // namespace torchwick::runtime
