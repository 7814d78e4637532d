// These records refer to each other by 32-bit offsets from the start of the DLL that holds them.
#include <algorithm>
#include <atomic>
#include <typeinfo>

#include "runtime/loader/loader.h"
#include "runtime/torch_abi/msvc_classes.h"
#include "runtime/torch_abi/torch_abi.h"
#include "support/text.h"
#include "support/windows.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's
extern "C" IMAGE_DOS_HEADER __ImageBase;

namespace torchwick::runtime {
namespace {

using Offset = int32_t;

// A std::type_info, which the library compares by the name that follows.
struct TypeDescriptor {
  const void* functions;
  void* readable_name;

  const char* name() const { return reinterpret_cast<const char*>(this + 1); }
};

struct Displacement {
  int32_t member = 0;
  int32_t to_virtual_bases = -1;
  int32_t among_virtual_bases = 0;
};

struct CatchableType {
  uint32_t properties;
  Offset type;
  Displacement place;
  int32_t size;
  Offset copy;
};

struct ThrowInfo {
  uint32_t attributes;
  Offset destroy;
  Offset unused;
  Offset catchable;  // a count, and then an offset for each
};

struct BaseDescriptor {
  Offset type;
  uint32_t bases;
  Displacement place;
  uint32_t attributes;
  Offset hierarchy;
};

struct Hierarchy {
  uint32_t signature;
  uint32_t attributes;
  uint32_t count;
  Offset bases;
};

struct Locator {
  uint32_t signature;
  uint32_t offset;
  uint32_t constructor_offset;
  Offset type;
  Offset hierarchy;
  Offset self;
};

template <class T>
const T& at_offset(const void* image, Offset offset) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(image) + offset);
}

Offset offset_of(const void* address) {
  return static_cast<Offset>(reinterpret_cast<intptr_t>(address) -
                             reinterpret_cast<intptr_t>(&__ImageBase));
}

// Zeroed, and inside this DLL.
void* reserve_in_image(size_t size) {
  static uint64_t room[2048];
  static std::atomic<size_t> used = 0;
  const size_t words = (size + 7) / 8;
  const size_t start = used.fetch_add(words);
  return start + words <= std::size(room) ? room + start : throw std::bad_alloc();
}

template <class T>
T* put_in_image(const T& record) {
  return new (reserve_in_image(sizeof(T))) T(record);
}

void* write_descriptor(std::string_view name, void* (*allocate)(size_t)) {
  auto* type = new (allocate(sizeof(TypeDescriptor) + name.size() + 1)) TypeDescriptor();
  char* text = reinterpret_cast<char*>(type + 1);
  text[name.copy(text, name.size())] = '\0';
  return type;
}

}  // namespace

MsvcClass describe_class(std::span<const std::string_view> names, size_t size,
                         void* (*copy)(void*, const void*), void (*destroy)(void*)) {
  const auto count = static_cast<uint32_t>(names.size());
  auto* catchable = static_cast<Offset*>(reserve_in_image((count + 1) * sizeof(Offset)));
  auto* bases = static_cast<Offset*>(reserve_in_image((count + 1) * sizeof(Offset)));
  catchable[0] = static_cast<Offset>(count);
  for (uint32_t i = 0; i < count; ++i) {
    const Offset type = offset_of(write_descriptor(names[i], reserve_in_image));
    // A base cannot be caught by value, for which it would need a size and a copy of its own.
    constexpr uint32_t kByReferenceOnly = 2;
    catchable[i + 1] =
        offset_of(put_in_image(CatchableType{i == 0 ? 0 : kByReferenceOnly,
                                             type,
                                             {},
                                             static_cast<int32_t>(size),
                                             offset_of(reinterpret_cast<void*>(copy))}));
    constexpr uint32_t kHasHierarchy = 0x40;
    const Offset own = offset_of(put_in_image(Hierarchy{0, 0, count - i, offset_of(bases + i)}));
    bases[i] = offset_of(put_in_image(BaseDescriptor{type, count - i - 1, {}, kHasHierarchy, own}));
  }
  const auto& whole = at_offset<BaseDescriptor>(&__ImageBase, bases[0]);
  Locator* locator = put_in_image(Locator{1, 0, 0, whole.type, whole.hierarchy, 0});
  locator->self = offset_of(locator);
  return {put_in_image(
              ThrowInfo{0, offset_of(reinterpret_cast<void*>(destroy)), 0, offset_of(catchable)}),
          locator};
}

ptrdiff_t offset_of_base(const void* throw_info, const void* image, std::string_view name) {
  const Offset* catchable =
      &at_offset<Offset>(image, static_cast<const ThrowInfo*>(throw_info)->catchable);
  for (const Offset each : std::span(catchable + 1, static_cast<size_t>(catchable[0]))) {
    const auto& base = at_offset<CatchableType>(image, each);
    if (at_offset<TypeDescriptor>(image, base.type).name() == name &&
        base.place.to_virtual_bases < 0) {
      return base.place.member;
    }
  }
  return -1;
}

const void* own_image() { return &__ImageBase; }

const void* torch_type_info(const void* type) {
  const std::string name = static_cast<const std::type_info*>(type)->name();
  return write_descriptor(".?AV" + name + "@@", torch_allocate);
}

bool has_exact_class(const void* object, std::string_view name) {
  const Locator* locator = (*static_cast<const Locator* const* const*>(object))[-1];
  const void* image = reinterpret_cast<const char*>(locator) - locator->self;
  // After ".?AV" or ".?AU", the innermost name comes first.
  Strings parts = split(demangle(std::string(name).c_str()), ":");
  std::ranges::reverse(parts);
  return at_offset<TypeDescriptor>(image, locator->type).name() + 4 == join(parts, "@") + "@@";
}

}  // namespace torchwick::runtime
