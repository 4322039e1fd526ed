#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/interface/change_log.h"

namespace forage {

// One of a log's tables, with exactly the rows that it had at one position. Read it once. Its read
// throws TransientError if DDL or a burst of changes has come between, and another try may do.
class ExactInput : public Input {
 public:
  // Both are called in this order. The second gets every batch, on any thread.
  std::function<void()> on_start;
  std::function<void(const Batch&)> on_rows;

  // The log must outlive it.
  ExactInput(ChangeLog& log, const std::string& table);

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override;

  // These two are known once the read has started.
  const LoggedTable& definition() const { return definition_; }
  const LogPosition& position() const { return position_; }

 private:
  class PatchedRead;

  ChangeLog& log_;
  const std::unique_ptr<TableCopy> copy_;
  LoggedTable definition_;
  LogPosition position_;
};

}  // namespace forage
