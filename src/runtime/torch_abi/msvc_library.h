// The classes of Microsoft's C++ library, in the layouts that it has kept since 2015.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "runtime/torch_abi/msvc_calls.h"
#include "runtime/torch_abi/msvc_exceptions.h"

namespace torchwick::runtime {

void* torch_allocate(size_t size);
void torch_free(void* memory);

// As std::allocator does it, which aligns a large block further.
void* allocate_for_container(size_t size);
void free_for_container(void* memory, size_t size);

template <class T>
struct TorchAllocator {
  using value_type = T;

  TorchAllocator() = default;
  template <class Other>
  explicit TorchAllocator(const TorchAllocator<Other>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(allocate_for_container(count * sizeof(T))); }
  void deallocate(T* items, size_t count) { free_for_container(items, count * sizeof(T)); }
  bool operator==(const TorchAllocator&) const = default;
};

// Both libraries' vectors are the same three pointers.
template <class T>
using TorchVector = std::vector<T, TorchAllocator<T>>;

void* adopt_items(const uint64_t* vector);

class TorchStringView {
 public:
  TorchStringView(std::string_view text = {}) : data_(text.data()), size_(text.size()) {}
  TorchStringView(const char* text) : TorchStringView(std::string_view(text)) {}
  operator std::string_view() const { return {data_, size_}; }
  const char* data() const { return data_; }

 private:
  const char* data_;
  size_t size_;
};

class TorchString {
 public:
  TorchString() = default;
  TorchString(std::string_view text);
  TorchString(const char* text) : TorchString(std::string_view(text)) {}
  TorchString(const std::string& text) : TorchString(std::string_view(text)) {}
  TorchString(const TorchString& other) : TorchString(std::string_view(other)) {}
  TorchString& operator=(TorchString other);
  ~TorchString();

  operator std::string_view() const { return {data(), size_}; }
  const char* data() const { return capacity_ > kShort ? place_.outside : place_.inside; }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kShort = 15;

  union {
    char inside[kShort + 1];
    char* outside;
  } place_ = {};
  size_t size_ = 0;
  size_t capacity_ = kShort;
};

struct MsvcCounts {
  // They destroy the object, and free these counts.
  void (**functions)(MsvcCounts*);
  std::atomic<int32_t> strong;
  std::atomic<int32_t> weak;
};

template <class T>
class TorchShared {
 public:
  TorchShared(std::nullptr_t = nullptr) {}
  TorchShared(const TorchShared& other) : object_(other.object_), counts_(other.counts_) {
    if (counts_ != nullptr) {
      ++counts_->strong;
    }
  }
  TorchShared& operator=(const TorchShared&) = delete;
  ~TorchShared() {
    if (counts_ != nullptr && --counts_->strong == 0) {
      counts_->functions[0](counts_);
      if (--counts_->weak == 0) {
        counts_->functions[1](counts_);
      }
    }
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  auto& operator*() const { return *object_; }
  bool operator==(const TorchShared& other) const { return object_ == other.object_; }

 private:
  T* object_ = nullptr;
  MsvcCounts* counts_ = nullptr;
};

// One that the runtime makes has a target that lasts for ever, which its copies share.
template <class Argument>
class TorchCallback {
 public:
  TorchCallback() = default;
  explicit TorchCallback(std::function<void(Argument&)> action)
      : target_(new Target(std::move(action))) {}

  explicit operator bool() const { return target_ != nullptr; }
  void operator()(Argument& argument) const {
    MsvcFunction call = {(*static_cast<void* const* const*>(target_))[2]};
    call_torch<void, const void*, Argument&>(&call, target_, argument);
  }

 private:
  // Its functions are in the order of the library's.
  struct Target {
    explicit Target(std::function<void(Argument&)> action) : action(std::move(action)) {}
    virtual Target* copy() { return this; }
    virtual Target* move() { return this; }
    virtual void call(Argument& argument) {
      called_by_torch([&] { action(argument); });
    }
    virtual const void* type() { return nullptr; }
    virtual void destroy() {}

    std::function<void(Argument&)> action;
  };

  void* room_for_small_target_[7] = {};
  const void* target_ = nullptr;
};

class TorchMutex {
 public:
  void lock();
  void unlock();

 private:
  [[maybe_unused]] uint64_t state_[10];
};

// An ostream that writes to a string.
class TorchStringStream {
 public:
  TorchStringStream();
  TorchStringStream(const TorchStringStream&) = delete;
  TorchStringStream& operator=(const TorchStringStream&) = delete;
  ~TorchStringStream();

  std::string str() const { return buffer_.text; }

 private:
  struct Buffer {
    void* const* functions;
    uint64_t rest[31];
    std::string text;
  };

  uint64_t stream_[32];
  Buffer buffer_;
};
using TorchStream = TorchStringStream;

struct TorchCounted {
  TorchCounted() = default;
  TorchCounted(const TorchCounted&) = delete;
  TorchCounted& operator=(const TorchCounted&) = delete;
  // Where MSVC has its one destructor.
  virtual void destroy() { delete this; }
  virtual void release_resources() {}
  virtual ~TorchCounted() = default;
};

template <class T>
std::array<uintptr_t, 2> torch_initializer_list(const T* items, size_t count) {
  return {reinterpret_cast<uintptr_t>(items), reinterpret_cast<uintptr_t>(items + count)};
}

void write_to_stringstream(void* stream, std::string_view text);

template <class Print>
void print_through_torch(std::ostream& out, const Print& print) {
  TorchStringStream text;
  print(text);
  out << text.str();
}

}  // namespace torchwick::runtime
