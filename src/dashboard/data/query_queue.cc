#include "dashboard/data/query_queue.h"

#include <utility>

namespace forage::dashboard {

QueryQueue::Ticket::Ticket(QueryQueue& queue, std::string panel)
    : queue_(queue), panel_(std::move(panel)) {
  const std::lock_guard lock(queue_.mutex_);
  queue_.waiting_.push_back(this);
  queue_.Admit();
}

QueryQueue::Ticket::~Ticket() {
  const std::lock_guard lock(queue_.mutex_);
  if (place_ == nullptr) {
    queue_.waiting_.remove(this);
  } else {
    ++*place_;
    queue_.Admit();
  }
}

bool QueryQueue::Ticket::WaitForPlace(std::chrono::seconds timeout) {
  std::unique_lock lock(queue_.mutex_);
  return admitted_.wait_for(lock, timeout, [&] { return place_ != nullptr; });
}

void QueryQueue::Ticket::Report(std::chrono::steady_clock::duration run_time) {
  constexpr std::chrono::milliseconds kQuickRunMax(500);
  const std::lock_guard lock(queue_.mutex_);
  if (run_time > kQuickRunMax) {
    queue_.slow_panels_.insert(panel_);
  } else {
    queue_.slow_panels_.erase(panel_);
  }
}

void QueryQueue::Admit() {
  for (auto next = waiting_.begin();
       next != waiting_.end() && free_common_places_ + free_quick_places_ > 0;) {
    Ticket& ticket = **next;
    if (free_common_places_ == 0 && slow_panels_.contains(ticket.panel_)) {
      ++next;
      continue;
    }
    ticket.place_ = free_common_places_ > 0 ? &free_common_places_ : &free_quick_places_;
    --*ticket.place_;
    ticket.admitted_.notify_one();
    next = waiting_.erase(next);
  }
}

}  // namespace forage::dashboard
