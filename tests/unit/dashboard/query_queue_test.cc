#include "dashboard/data/query_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <list>

namespace forage::dashboard {
namespace {

// Each letter is a ticket for the panel of that name.
class QueueLine {
 public:
  explicit QueueLine(std::size_t places) : queue_(places) {}

  void Arrive(std::string_view panels) {
    for (const char panel : panels) tickets_.emplace_back(queue_, panel);
  }

  // Ends the panel's oldest ticket.
  void Leave(char panel, std::chrono::seconds run_time = {}) {
    const auto held = std::ranges::find(tickets_, panel, &Held::panel);
    held->ticket.Report(run_time);
    tickets_.erase(held);
  }

  std::string Running() {
    std::string panels;
    for (Held& held : tickets_) {
      if (held.ticket.WaitForPlace({})) panels += held.panel;
    }
    return panels;
  }

 private:
  struct Held {
    Held(QueryQueue& queue, char name) : panel(name), ticket(queue, {name}) {}
    char panel;
    QueryQueue::Ticket ticket;
  };

  QueryQueue queue_;
  std::list<Held> tickets_;
};

constexpr std::chrono::seconds kSlowRun(5);

TEST(QueryQueue, ServesInTheOrderOfArrival) {
  QueueLine line(2);
  line.Arrive("abcd");
  EXPECT_EQ(line.Running(), "ab");
  line.Leave('b');
  line.Arrive("b");  // A client that asks again at once goes to the back.
  EXPECT_EQ(line.Running(), "ac");
  line.Leave('a');
  EXPECT_EQ(line.Running(), "cd");
  line.Leave('d');
  EXPECT_EQ(line.Running(), "cb");
}

TEST(QueryQueue, OneThatGivesUpFreesNoPlace) {
  QueueLine line(2);
  line.Arrive("abcd");
  line.Leave('c');
  EXPECT_EQ(line.Running(), "ab");
  line.Leave('a');
  EXPECT_EQ(line.Running(), "bd");
}

TEST(QueryQueue, SlowPanelsLeaveAPlaceForQuickOnes) {
  QueueLine line(3);
  line.Arrive("SSSSSSSq");
  EXPECT_EQ(line.Running(), "SSS");
  for (int i = 0; i < 3; ++i) line.Leave('S', kSlowRun);
  EXPECT_EQ(line.Running(), "SSq");
  line.Leave('q');
  EXPECT_EQ(line.Running(), "SS");
  line.Arrive("r");
  EXPECT_EQ(line.Running(), "SSr");
}

TEST(QueryQueue, QuickPanelsCannotStarveASlowOne) {
  QueueLine line(2);
  line.Arrive("S");
  line.Leave('S', kSlowRun);
  line.Arrive("abScd");
  line.Leave('b');
  EXPECT_EQ(line.Running(), "ac");
  line.Leave('a');
  EXPECT_EQ(line.Running(), "Sc");
}

TEST(QueryQueue, APanelThatRunsQuicklyAgainIsQuick) {
  QueueLine line(2);
  line.Arrive("S");
  line.Leave('S', kSlowRun);
  line.Arrive("SSS");
  EXPECT_EQ(line.Running(), "S");
  line.Leave('S');
  EXPECT_EQ(line.Running(), "SS");
}

}  // namespace
}  // namespace forage::dashboard
