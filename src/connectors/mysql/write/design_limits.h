#pragma once

#include <string>
#include <vector>

#include "connectors/interface/native_table.h"
#include "types/stream.h"

namespace forage::mysql {

// How far a new table must depart from its source's definition to take the rows. Zero dates come as
// NULL, and a table of the warehouse may have been changed since its import, or hold a row's
// versions. Each method that returns true has given way, and the rows must be sent again.
class DesignLimits {
 public:
  NativeTable Applied(NativeTable table) const;

  // Looks for NULL where `table` has NOT NULL.
  bool AllowNulls(const NativeTable& table, const Schema& columns, const arrow::RecordBatch& rows);
  // After the new table has refused a row.
  bool GiveWayTo(const NativeTable& table, const Error& refusal);

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  bool has_null_dates_ = false;
  bool has_nulls_ = false;
  bool repeats_keys_ = false;
  bool is_plain_ = false;
  std::vector<std::string> notes_;
};

}  // namespace forage::mysql
