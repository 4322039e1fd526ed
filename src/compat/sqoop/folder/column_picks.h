#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>
#include <vector>

#include "compat/sqoop/folder/export_text.h"
#include "compat/sqoop/folder/value_steps.h"

namespace forage {

// Whether each of MySQL's columns has its name among the stored ones.
bool HasAllNames(const Schema& stored, const std::vector<ExportedColumn>& columns);

// Fills MySQL's columns from Parquet's, as Sqoop does: by name where every name is there, and with
// a BIGINT as a time's milliseconds.
class ColumnPicks {
 public:
  // Unless it has all the names, `stored` must have at least as many columns as MySQL.
  ColumnPicks(Schema stored, const std::vector<ExportedColumn>& columns,
              const std::string& timezone);

  const Schema& schema() const { return schema_; }
  arrow::ArrayDataVector From(const arrow::ArrayDataVector& stored, std::int64_t rows);

 private:
  struct Pick {
    std::size_t index = 0;
    std::optional<ValueStep> step;
  };

  Schema stored_;
  Schema schema_;
  std::vector<Pick> picks_;
  std::int64_t rows_ = 0;
};

}  // namespace forage
