#pragma once

#include <map>
#include <mutex>
#include <optional>

namespace ringside {

/// A value that is made when it is first asked for. Other threads wait for it. If making it throws, the next to ask
/// tries again.
template <typename Value>
class Lazy {
 public:
  template <typename Make>
  const Value& get(Make&& make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_.emplace(make());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<Value> value_;
};

/// One such value for each key.
template <typename Key, typename Value>
class LazyMap {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make&& make) const {
    std::unique_lock lock(mutex_);
    const Lazy<Value>& value = values_[key];
    lock.unlock();
    return value.get(make);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<Key, Lazy<Value>> values_;
};

}  // namespace ringside
