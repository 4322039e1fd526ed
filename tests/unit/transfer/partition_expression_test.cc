#include "transfer/table/partition_expression.h"

#include <gmock/gmock.h>

#include <random>

#include "support/shown_rows.h"
#include "types/column_builder.h"
#include "types/date_pattern.h"

namespace forage {
namespace {

TEST(PartitionExpression, RememberedDaysAndHoursEqualFormattingEachTime) {
  const Schema schema = SchemaOf("ts:timestamp");
  std::mt19937_64 random(5);
  for (const std::string pattern :
       {"yyyyMM", "yyyy-MM-dd-HH", "ha", "HHmm", "S", "EEEE, MMMM dd yyyy G"}) {
    const auto expression =
        CompilePartitionExpression("date_format(ts,'" + pattern + "')", schema, {});
    for (const std::int64_t span_seconds : {10'000LL, 1'000'000LL, 60'000'000'000LL}) {
      BatchBuilder times(schema);
      Rows expected;
      for (int row = 0; row < 1000; ++row) {
        const Timestamp time = {
            static_cast<std::int64_t>(random() % span_seconds) - span_seconds / 2,
            static_cast<std::int32_t>(random() % kNanosPerSecond)};
        ByteBuffer text;
        DatePattern(pattern).Format(time, text);
        row % 50 == 0 ? times.columns()[0].AppendNull() : times.columns()[0].Append(time.ToNanos());
        expected.emplace_back(row % 50 == 0 ? "NULL" : text.view());
      }
      const auto result = expression->Evaluate(times.Finish(std::ssize(expected)));
      for (std::int64_t row = 0; row < std::ssize(expected); ++row) {
        ASSERT_EQ(ShownValue(ColumnView(expression->type(), *result), row), expected[row])
            << pattern;
      }
    }
  }
}

}  // namespace
}  // namespace forage
