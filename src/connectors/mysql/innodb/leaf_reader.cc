#include "connectors/mysql/innodb/leaf_reader.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"

namespace forage::innodb {
namespace {

// Pages, and then their batch, stay in the core's cache on their way to the encoders.
constexpr std::size_t kReadBytesMax = 128 << 10;
constexpr std::int64_t kBatchRowsEnough = 4096;
constexpr std::int64_t kBatchValuesEnough = 128 << 10;
constexpr std::size_t kBatchBytesEnough = 1 << 20;

std::vector<std::size_t> DistinctFields(const std::vector<StoredColumn>& columns) {
  std::set<std::size_t> fields;
  for (const StoredColumn& column : columns) fields.insert(column.field);
  return {fields.begin(), fields.end()};
}

}  // namespace

Schema SchemaOf(const std::vector<StoredColumn>& columns) {
  Schema schema;
  for (const StoredColumn& stored : columns) schema.push_back(stored.column);
  return schema;
}

LeafReader::LeafReader(const Tablespace& space, const LeafScan& scan,
                       const std::vector<StoredColumn>& columns, const ZoneOffsets& zone,
                       std::uint32_t first_page, std::uint32_t end_page)
    : space_(space),
      scan_(scan),
      next_page_(first_page),
      end_page_(end_page),
      schema_(SchemaOf(columns)),
      fields_(DistinctFields(columns)),
      parser_(scan.shape, fields_),
      off_page_(space),
      builder_(schema_) {
  for (const StoredColumn& column : columns) {
    decoders_.emplace_back(column, zone, off_page_);
    cells_.push_back(std::ranges::lower_bound(fields_, column.field) - fields_.begin());
  }
}

Batch LeafReader::Next() {
  std::int64_t rows = 0;
  std::vector<PageRows> pages;
  while (!IsBatchFull(rows) && (next_row_ < leaf_rows_ || StartNextLeaf())) {
    const std::size_t count = parser_.has_large_values() ? 1 : leaf_rows_ - next_row_;
    DecodeRows(count);
    rows += static_cast<std::int64_t>(count);
    pages.push_back({leaf_.number(), rows});
  }
  if (rows == 0) return nullptr;
  Batch batch = builder_.Finish(rows);
  CheckText(*batch, pages);
  return batch;
}

bool LeafReader::IsBatchFull(std::int64_t rows) {
  std::size_t bytes = 0;
  for (ColumnBuilder& column : builder_.columns()) bytes += column.bytes().size();
  return rows >= kBatchRowsEnough || rows * std::ssize(schema_) >= kBatchValuesEnough ||
         bytes >= kBatchBytesEnough;
}

bool LeafReader::ReadMorePages() {
  const auto is_leaf = [&](std::uint32_t page) { return scan_.leaves.has_page[page]; };
  while (next_page_ < end_page_ && !is_leaf(next_page_)) ++next_page_;
  if (next_page_ == end_page_) return false;
  const std::uint32_t first = next_page_;
  while (next_page_ < end_page_ && is_leaf(next_page_) &&
         (next_page_ - first) * space_.page_bytes() < kReadBytesMax)
    ++next_page_;
  unread_pages_ = space_.ReadPages(first, next_page_ - first, buffer_);
  return true;
}

// The next that has rows.
bool LeafReader::StartNextLeaf() {
  for (next_row_ = leaf_rows_ = 0; leaf_rows_ == 0;) {
    if (unread_pages_.empty() && !ReadMorePages()) return false;
    leaf_ = {unread_pages_.substr(0, space_.page_bytes())};
    unread_pages_.remove_prefix(space_.page_bytes());
    CheckIndexPage(leaf_, scan_.index, 0);
    links_ += LinksOf(leaf_);
    leaf_rows_ =
        Placing([&] { return PageName(leaf_.number()); }, [&] { return parser_.ParseLeaf(leaf_); });
  }
  return true;
}

void LeafReader::DecodeRows(std::size_t count) {
  for (std::size_t i = 0; i < decoders_.size(); ++i) {
    try {
      decoders_[i].Decode({parser_.Row(next_row_) + cells_[i], count, parser_.stride()},
                          builder_.columns()[i]);
    } catch (const Error& error) {
      ThrowIfCancelled();
      FailAtValue(error, leaf_.number(), i);
    }
  }
  next_row_ += count;
}

void LeafReader::CheckText(const arrow::RecordBatch& batch,
                           const std::vector<PageRows>& pages) const {
  const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].type().IsText() || mysql::IsAllUtf8(columns[i], batch.num_rows())) continue;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      if (IsValidUtf8(columns[i].Bytes(row))) continue;
      FailAtValue(mysql::NotTextError(columns[i].Bytes(row)),
                  std::ranges::upper_bound(pages, row, {}, &PageRows::end_row)->page, i);
    }
  }
}

void LeafReader::FailAtValue(const Error& error, std::uint32_t page, std::size_t column) const {
  ErrorText text =
      error.At(fmt::format("{}, column {}", PageName(page), schema_[column].name)).text();
  if (text.fix.ends_with("--query")) text.fix += ", with the plain import";
  throw Error(text);
}

}  // namespace forage::innodb
