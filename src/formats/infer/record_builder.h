#pragma once

#include <functional>
#include <span>
#include <vector>

#include "formats/infer/null_gaps.h"
#include "formats/infer/record_plan.h"
#include "formats/infer/scalar_appender.h"
#include "formats/json/json_parser.h"
#include "types/stream.h"

namespace forage {

// The values, NULL or not, that one row of the type takes, without those in its arrays and maps.
std::size_t CountRowValues(const HiveType& type);
// How many rows a batch should have at most, if each takes so many values.
std::size_t BatchRowsFor(std::size_t row_values);

// Turns records into batches of a plan's schema. One per thread.
class RecordBuilder {
 public:
  // `before_large_batch` is called when one record is about to make a batch far larger than usual.
  RecordBuilder(const RecordPlan& plan, const Spelling& spelling,
                std::function<void()> before_large_batch = {});

  // The record must be an object. Throws, naming the column, if a value would be changed or lost;
  // the builder is then of no more use.
  void Add(const TextValue& record);
  // Whether the batch's arrays and maps hold as many values as they should. Few bytes can give
  // many, since an object has a NULL for each field that it lacks.
  bool IsFull() const { return item_values_ >= kItemValuesPerBatch; }
  // Leaves the builder empty and ready for more.
  Batch Finish();

 private:
  static constexpr std::size_t kItemValuesPerBatch = 1 << 19;

  // A column's builder gets only its values, so that absent fields cost nothing until Finish().
  struct Presence {
    std::int64_t rows = 0;       // Up to its last value.
    std::int64_t last_met = -1;  // The last row that had its key, even with null.
    std::vector<NullGap> gaps;
  };

  void Append(const TextValue& value, ValuePlan& plan, ColumnBuilder& column);
  void AppendNested(const TextValue& value, ValuePlan& plan, ColumnBuilder& column);
  void AppendFields(const TextValue& object, ValuePlan& plan, ColumnBuilder& column);
  void AppendEntries(const TextValue& object, ValuePlan& plan, ColumnBuilder& map);
  void CountItem(const ValuePlan& item);

  ValuePlan plan_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<ColumnBuilder> columns_;
  std::vector<Presence> presences_;
  std::int64_t rows_ = 0;
  std::size_t item_values_ = 0;
  std::size_t earlier_item_values_ = 0;  // Those before the present record.
  std::function<void()> before_large_batch_;
  ScalarAppender scalars_;
  JsonParser cell_parser_;
};

}  // namespace forage
