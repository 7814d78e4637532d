// c10::List, whose copies share their items, and the vectors that torch uses for sizes.
#pragma once

#include <torchwick_lean/call.h>

#include <memory>
#include <vector>

namespace c10 {
inline namespace torchwick_v1 {

template <class T>
class List {
 public:
  List() = default;
  List(std::initializer_list<T> items) : List(ArrayRef<T>(items)) {}
  explicit List(ArrayRef<T> items) { items_->assign(items.begin(), items.end()); }
  // Moving would leave no list behind, so there are only copies.
  List(const List&) = default;
  List& operator=(const List&) = default;
  ~List() = default;

  size_t size() const { return items_->size(); }
  bool empty() const { return items_->empty(); }
  T get(size_t position) const { return items_->at(position); }
  void set(size_t position, T item) const { items_->at(position) = std::move(item); }
  void reserve(size_t count) const { items_->reserve(count); }
  void push_back(T item) const { items_->push_back(std::move(item)); }
  template <class... Parts>
  void emplace_back(Parts&&... parts) const {
    items_->emplace_back(std::forward<Parts>(parts)...);
  }
  std::vector<T> vec() const { return *items_; }

 private:
  std::shared_ptr<std::vector<T>> items_ = std::make_shared<std::vector<T>>();
};

template <class T, unsigned InlineCount = 0>
class SmallVector : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  SmallVector() = default;
  template <class Items, class = decltype(T(*std::declval<Items>().begin()))>
  explicit SmallVector(const Items& items) : std::vector<T>(items.begin(), items.end()) {}
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    this->insert(this->end(), first, last);
  }
};
using DimVector = SmallVector<int64_t, 5>;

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
