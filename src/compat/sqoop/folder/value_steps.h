#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>

#include "types/column_view.h"

// Changes to a column's values. Each is exact, or throws an Error that names the row and column.
namespace forage {

struct ValueStep {
  HiveType result;
  // `first_row` is the number of the column's first row.
  std::function<std::shared_ptr<arrow::ArrayData>(const ColumnView& column, std::int64_t rows,
                                                  std::int64_t first_row)>
      apply;
};

// To a type that differs from `from`. Text is Sqoop's; a date or a time becomes a BIGINT as
// milliseconds since 1970 in `timezone`, as in Sqoop's Parquet.
ValueStep ConversionStep(const HiveType& from, const Column& to, const std::string& timezone);

// Such milliseconds back to a TIMESTAMP.
ValueStep FromMillisStep(const std::string& name, const std::string& timezone);

// A TIME's text to such milliseconds of 1970-01-01.
ValueStep TimeOfDayToMillisStep(const std::string& name, const std::string& timezone);

// Such milliseconds of 1970-01-01 back to a TIME's text.
ValueStep TimeOfDayFromMillisStep(const std::string& name, const std::string& timezone);

// As the driver's getString().
ValueStep DriverTextStep(const HiveType& from, const std::string& name);

// Of a TINYINT(1).
ValueStep FlagStep(const std::string& name);

// Of a TIME's text: drops a fraction that is all zeros.
ValueStep WholeTimeStep();

// Replaces each LF, CR and \001 in strings.
ValueStep DelimiterStep(const std::string& replacement);

}  // namespace forage
