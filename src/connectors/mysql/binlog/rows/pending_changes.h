#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/interface/row_changes.h"
#include "types/column_builder.h"

namespace forage::binlog {

// One table's changes, as they are gathered into a batch.
class PendingChanges {
 public:
  // The schema must outlive it.
  explicit PendingChanges(const Schema& schema) : schema_(schema), builder_(schema) {}

  std::int64_t rows() const { return std::ssize(changes_.kinds); }
  ColumnBuilder* columns() { return builder_.columns().data(); }
  void AppendAbsent(std::size_t column);
  void EndRow(RowKind kind) { changes_.kinds.push_back(kind); }

  // The next rows are of another transaction.
  void BeginSpan(std::int64_t commit_micros, std::string position);
  // Forgets the rows since then, of which the last may be incomplete. Only Finish() may follow.
  void DropLastSpan();

  // Throws if some text is not UTF-8. Call it once.
  RowChanges Finish();

 private:
  const Schema& schema_;
  BatchBuilder builder_;
  RowChanges changes_;
  std::int64_t span_begin_ = 0;
};

}  // namespace forage::binlog
