// c10::List, whose copies share their items, and the vectors that torch uses for sizes.
#pragma once

#include <torchwick_lean/call.h>

#include <memory>
#include <vector>

namespace c10 {
inline namespace torchwick_v1 {

class IValue;

template <class T>
class List {
  using Items = std::vector<T>;
  struct Shared : Items {
    bool is_changed = false;
    bool is_frozen = false;
  };

 public:
  class Reference;
  class iterator;
  using value_type = T;
  using size_type = size_t;
  using const_iterator = iterator;

  List() = default;
  List(std::initializer_list<T> items) : List(ArrayRef<T>(items)) {}
  explicit List(ArrayRef<T> items) { items_->assign(items.begin(), items.end()); }
  // Moving would leave no list behind, so there are only copies.
  List(const List&) = default;
  List& operator=(const List&) = default;
  ~List() = default;

  size_t size() const { return items_->size(); }
  bool empty() const { return items_->empty(); }
  T get(size_t position) const { return std::as_const(*items_).at(position); }
  typename Items::const_reference operator[](size_t position) const {
    return std::as_const(*items_).at(position);
  }
  Reference operator[](size_t position) {
    static_cast<void>(items_->at(position));
    return {*this, position};
  }
  iterator begin() const { return {*this, 0}; }
  iterator end() const { return {*this, size()}; }
  std::vector<T> vec() const { return *items_; }
  List copy() const { return torchwick_adopt(vec()); }
  bool is(const List& other) const { return items_ == other.items_; }

  void set(size_t position, T item) const { changed().at(position) = std::move(item); }
  void reserve(size_t count) const { items_->reserve(count); }
  void push_back(T item) const { changed().push_back(std::move(item)); }
  template <class... Parts>
  void emplace_back(Parts&&... parts) const {
    changed().emplace_back(std::forward<Parts>(parts)...);
  }
  void pop_back() const { changed().pop_back(); }
  void clear() const { changed().clear(); }
  void resize(size_t count, const T& item = T()) const { changed().resize(count, item); }

  static List torchwick_adopt(Items items) {
    List list;
    list.items_->swap(items);
    return list;
  }
  void torchwick_assign(const List& other) const { changed() = other.vec(); }
  bool torchwick_is_changed() const { return items_->is_changed; }
  // For a copy of what torch would have shared, and that cannot be written back.
  void torchwick_freeze() { items_->is_frozen = true; }

 private:
  Items& changed() const {
    TORCH_CHECK(!items_->is_frozen,
                "a lean extension cannot change this c10::List from an IValue; change its copy(), "
                "or rebuild it with headers=\"full\"");
    items_->is_changed = true;
    return *items_;
  }

  std::shared_ptr<Shared> items_ = std::make_shared<Shared>();
};

// As in torch, indexing and iterating give this, which reads or assigns an item.
template <class T>
class List<T>::Reference {
 public:
  operator typename Items::const_reference() const {
    return std::as_const(*list_.items_)[position_];
  }
  Reference& operator=(T item) && {
    list_.set(position_, std::move(item));
    return *this;
  }
  Reference& operator=(const Reference& other) && { return std::move(*this) = T(other); }
  Reference(const Reference&) = default;
  ~Reference() = default;
  template <class Item = T, class = std::enable_if_t<std::is_same_v<Item, IValue>>>
  const Item& get() const {
    return *this;
  }

 private:
  friend class List;
  Reference(const List& list, size_t position) : list_(list), position_(position) {}
  List list_;
  size_t position_;
};

template <class T>
class List<T>::iterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = T;
  using difference_type = ptrdiff_t;
  using pointer = void;
  using reference = Reference;

  Reference operator*() const { return {list_, position_}; }
  iterator& operator++() { return ++position_, *this; }
  iterator operator++(int) { return {list_, position_++}; }
  iterator operator+(size_t count) const { return {list_, position_ + count}; }
  bool operator==(const iterator& other) const { return position_ == other.position_; }
  bool operator!=(const iterator& other) const { return position_ != other.position_; }

 private:
  friend class List;
  iterator(const List& list, size_t position) : list_(list), position_(position) {}
  List list_;
  size_t position_;
};

template <class T, unsigned InlineCount = 0>
class SmallVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  SmallVector() = default;
  template <class Items, class = decltype(T(*std::declval<Items>().begin()))>
  explicit SmallVector(const Items& items) : std::vector<T>(items.begin(), items.end()) {}
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  void append(Iterator first, Iterator last) {
    this->insert(this->end(), first, last);
  }
  void append(std::initializer_list<T> items) { this->insert(this->end(), items); }
  void append(const SmallVector& items) { append(items.begin(), items.end()); }
  void append(size_t count, const T& item) { this->insert(this->end(), count, item); }
};
using DimVector = SmallVector<int64_t, 5>;
#ifdef TORCHWICK_USES_SYMBOLIC
using SymDimVector = SmallVector<SymInt, 5>;
#endif

}  // namespace torchwick_v1
}  // namespace c10

namespace torchwick::lean {

// The indices of an operator such as index_put. It lasts until the end of the call's statement.
class IndexList {
 public:
  explicit IndexList(const c10::List<std::optional<Tensor>>& indices) {
    for (size_t i = 0; i < indices.size(); ++i) {
      handles_.push_back(indices.get(i).value_or(Tensor()).torchwick_handle());
    }
  }
  tw_value torchwick_argument() const {
    return make_span(TW_TENSORS, static_cast<const void*>(handles_.data()),
                     static_cast<int64_t>(handles_.size()));
  }

 private:
  std::vector<tw_tensor> handles_;
};

}  // namespace torchwick::lean
