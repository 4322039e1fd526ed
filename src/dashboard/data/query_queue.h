#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <list>
#include <mutex>
#include <set>
#include <string>

namespace forage::dashboard {

// Lets a few queries run at once, first come first served. One place is closed to the panels that
// were slow last time, so a quick panel need not wait for those. Safe from any thread.
class QueryQueue {
 public:
  // Waits in the queue, and then holds a place, for as long as it lives.
  class Ticket {
   public:
    Ticket(QueryQueue& queue, std::string panel);
    ~Ticket();
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;

    // False if it has no place by then.
    bool WaitForPlace(std::chrono::seconds timeout);
    // Notes how long the panel's query ran.
    void Report(std::chrono::steady_clock::duration run_time);

   private:
    friend class QueryQueue;

    QueryQueue& queue_;
    std::string panel_;
    std::size_t* place_ = nullptr;  // The count of free places that it took one from.
    std::condition_variable admitted_;
  };

  explicit QueryQueue(std::size_t places) : free_common_places_(places - 1) {}

 private:
  // A freed place is handed over, so that no newcomer can take it first. It needs the mutex.
  void Admit();

  std::mutex mutex_;
  std::size_t free_common_places_;
  std::size_t free_quick_places_ = 1;
  std::list<Ticket*> waiting_;
  std::set<std::string> slow_panels_;
};

}  // namespace forage::dashboard
