#pragma once

#include <string>

#include "base/error.h"
#include "formats/infer/record_plan.h"
#include "formats/read/local_clock.h"
#include "types/column_builder.h"

namespace forage {

Error Misfit(const TextValue& value, const ValuePlan& plan, std::string fix = "");

// Appends a value to a column that is not nested, or throws if it would change. One per thread.
class ScalarAppender {
 public:
  explicit ScalarAppender(const Spelling& spelling)
      : spelling_(spelling),
        is_plainly_spelled_(!spelling.has_raw_bytes && spelling.decimal_mark == 0),
        clock_(spelling.zone) {}

  void Append(const TextValue& value, const ValuePlan& plan, ColumnBuilder& column) {
    if (!is_plainly_spelled_ || value.IsContainer() || !AppendUsual(value, plan, column))
      AppendAny(value, plan, column);
  }

 private:
  bool AppendUsual(const TextValue& value, const ValuePlan& plan, ColumnBuilder& column);
  void AppendAny(const TextValue& value, const ValuePlan& plan, ColumnBuilder& column);
  bool AppendText(const TextValue& value, ColumnBuilder& column);
  bool AppendBinary(std::string_view base64, ColumnBuilder& column);
  bool AppendNumber(const TextValue& value, const ValuePlan& plan, ColumnBuilder& column);
  bool AppendTime(const TextValue& value, const ValuePlan& plan, ColumnBuilder& column);

  Spelling spelling_;
  bool is_plainly_spelled_;
  LocalClock clock_;
  std::string number_room_;
  ByteBuffer text_room_;
};

}  // namespace forage
