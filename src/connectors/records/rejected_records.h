#pragma once

#include "connectors/interface/input.h"
#include "formats/records/record_set.h"
#include "types/column_builder.h"

namespace forage {

// Counts the records that cannot become rows, and may pass them to a table of rejects.
class RejectedRecords {
 public:
  // As InputFacts::reject_columns.
  static Schema Columns();

  void SendTo(BatchWriter& table) { table_ = &table; }
  void Add(const RejectedRecord& record);
  void Flush();

  const UnfitValues& tally() const { return tally_; }

 private:
  BatchWriter* table_ = nullptr;
  BatchBuilder held_{Columns()};
  std::size_t held_bytes_ = 0;
  UnfitValues tally_;
};

}  // namespace forage
