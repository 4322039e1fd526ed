#include "session/rows_by_position.h"

#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "support/temporary_folder.h"
#include "types/projection.h"

namespace forage {
namespace {

TEST(RowsByPosition, GivesEachGroupBackInOrderThoughItSpills) {
  constexpr std::int64_t kRows = 30'000;
  const Schema schema = {{"text", {TypeKind::kString}}};
  BatchBuilder builder(schema);
  for (std::int64_t row = 0; row < kRows; ++row)
    builder.columns()[0].AppendBytes(std::to_string(row));
  const Batch batch = builder.Finish(kRows);
  const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
  std::vector<std::size_t> order = AllPositions(kRows);
  std::ranges::shuffle(order, std::mt19937(GTEST_FLAG_GET(random_seed)));

  const TemporaryFolder folder;
  RowsByPosition rows(folder.path(), 50'000);
  const std::vector groups = {rows.NewGroup(), rows.NewGroup()};
  for (const std::size_t row : order) {
    rows.Add(groups[row % 2], row * 3, columns, {0}, static_cast<std::int64_t>(row));
  }
  for (const std::size_t group : groups) {
    RowsByPosition::Reader reader(rows, group, schema);
    for (std::size_t expected = group; expected < kRows;) {
      const Batch read = reader.Next(1000);
      const ColumnView texts = ViewColumns(schema, *read)[0];
      for (std::int64_t row = 0; row < 1000; ++row, expected += 2) {
        ASSERT_EQ(texts.Bytes(row), std::to_string(expected));
      }
    }
  }
}

}  // namespace
}  // namespace forage
