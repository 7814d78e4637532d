// c10::Dict, which keeps its entries in the order of their insertion. Its copies share them.
#pragma once

#include <torchwick_lean/error.h>

#include <list>
#include <memory>
#include <stdexcept>
#include <unordered_map>

namespace c10 {
inline namespace torchwick_v1 {

template <class Key, class T>
class Dict {
  struct Entries;

 public:
  class Entry {
   public:
    Entry(const Entries* owner, Key key, T value)
        : owner_(owner), key_(std::move(key)), value_(std::move(value)) {}
    const Key& key() const { return key_; }
    T value() const { return value_; }
    void setValue(T value) const {
      owner_->is_changed = true;
      value_ = std::move(value);
    }

   private:
    const Entries* owner_;
    Key key_;
    mutable T value_;
  };

  using key_type = Key;
  using mapped_type = T;
  using size_type = size_t;
  using iterator = typename std::list<Entry>::const_iterator;

  explicit Dict() = default;
  // Moving would leave no entries behind, so there are only copies.
  Dict(const Dict&) = default;
  Dict& operator=(const Dict&) = default;
  ~Dict() = default;

  iterator begin() const { return entries_->ordered.begin(); }
  iterator end() const { return entries_->ordered.end(); }
  size_t size() const { return entries_->ordered.size(); }
  bool empty() const { return size() == 0; }
  void reserve(size_t count) const { entries_->by_key.reserve(count); }

  iterator find(const Key& key) const {
    const auto found = entries_->by_key.find(key);
    return found != entries_->by_key.end() ? found->second : end();
  }
  bool contains(const Key& key) const { return find(key) != end(); }
  T at(const Key& key) const {
    const auto found = find(key);
    if (found == end()) {
      throw std::out_of_range("Argument passed to at() was not in the map.");
    }
    return found->value();
  }

  std::pair<iterator, bool> insert(const Key& key, T value) const {
    if (const auto found = find(key); found != end()) {
      return {found, false};
    }
    entries_->is_changed = true;
    const auto added = entries_->ordered.emplace(end(), entries_.get(), key, std::move(value));
    entries_->by_key.emplace(key, added);
    return {added, true};
  }
  std::pair<iterator, bool> insert_or_assign(const Key& key, T value) const {
    const std::pair<iterator, bool> result = insert(key, value);
    result.first->setValue(std::move(value));
    return result;
  }
  size_t erase(const Key& key) const {
    const auto found = find(key);
    if (found == end()) {
      return 0;
    }
    entries_->is_changed = true;
    entries_->by_key.erase(key);
    entries_->ordered.erase(found);
    return 1;
  }
  Dict copy() const {
    Dict other;
    for (const Entry& entry : *this) {
      other.insert(entry.key(), entry.value());
    }
    return other;
  }

  void torchwick_assign(const Dict& other) const {
    entries_->is_changed = true;
    entries_->by_key.clear();
    entries_->ordered.clear();
    for (const Entry& entry : other) {
      insert(entry.key(), entry.value());
    }
  }
  bool torchwick_is_changed() const { return entries_->is_changed; }
  void torchwick_forget_changes() { entries_->is_changed = false; }

 private:
  struct Entries {
    std::list<Entry> ordered;
    std::unordered_map<Key, iterator> by_key;
    mutable bool is_changed = false;
  };

  std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
};

}  // namespace torchwick_v1
}  // namespace c10
