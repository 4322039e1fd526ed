#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace forage {

// Hands items between threads. A full queue blocks the producer, which keeps memory flat.
template <typename Item>
class BoundedQueue {
 public:
  explicit BoundedQueue(std::size_t capacity) : capacity_(capacity) {}

  // False once the queue is closed. An item takes `weight` of the capacity, and an empty queue
  // accepts any item.
  bool Push(Item item, std::size_t weight = 1) {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [&] { return closed_ || items_.empty() || load_ + weight <= capacity_; });
    if (closed_) return false;
    items_.emplace_back(std::move(item), weight);
    load_ += weight;
    lock.unlock();
    has_items_.notify_one();
    return true;
  }

  // Empty once the queue is closed and drained.
  std::optional<Item> Pop() {
    std::unique_lock lock(mutex_);
    has_items_.wait(lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    Item item = std::move(items_.front().first);
    load_ -= items_.front().second;
    items_.pop_front();
    lock.unlock();
    has_room_.notify_all();
    return item;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    has_room_.notify_all();
    has_items_.notify_all();
  }

 private:
  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_items_;
  std::deque<std::pair<Item, std::size_t>> items_;
  std::size_t load_ = 0;
  bool closed_ = false;
};

}  // namespace forage
