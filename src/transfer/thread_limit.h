#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace forage {

// Lets as many threads work at once as there is memory for, judging by the sizes of recent batches.
// It starts with one, and allows one more for each batch, so huge rows are met by few threads.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  // While it lives, its thread counts as working. It waits for that.
  class Place {
   public:
    explicit Place(ThreadLimit& limit);
    ~Place();
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;

    // Tells of a batch, or with 0 of a split's end. It waits if too many threads are now working.
    void Saw(std::size_t batch_bytes);

   private:
    ThreadLimit& limit_;
  };

 private:
  std::size_t AllowedThreads() const;
  void Enter(std::unique_lock<std::mutex>& lock);

  const std::size_t memory_bytes_;
  std::mutex mutex_;
  std::condition_variable has_room_;
  std::size_t working_ = 0;
  std::size_t batches_ = 0;
  std::size_t recent_batch_bytes_ = 0;  // The largest, which fades.
};

}  // namespace forage
