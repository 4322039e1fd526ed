#pragma once

#include <vector>

#include "session/state.h"

namespace forage {

// The branches of a multi-insert run one after another, yet must all see the same rows. Where
// their FROM clause could give other rows each time, as with rand() or LIMIT, this runs its
// subqueries once, into temporary tables that last as long as it does.
class SharedFrom {
 public:
  SharedFrom(SessionState& session, const hiveql::Insert& insert);
  ~SharedFrom();
  SharedFrom(const SharedFrom&) = delete;
  SharedFrom& operator=(const SharedFrom&) = delete;

  const std::vector<hiveql::InsertBranch>& branches() const {
    return rewritten_.empty() ? insert_.branches : rewritten_;
  }

 private:
  std::shared_ptr<const hiveql::From> Stored(hiveql::From from);
  void Store(hiveql::FromItem& item);

  SessionState& session_;
  const hiveql::Insert& insert_;
  std::vector<hiveql::InsertBranch> rewritten_;
  std::vector<Table> tables_;
};

}  // namespace forage
