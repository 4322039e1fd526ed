#include "iceberg/table/store/updated_rows.h"

#include <arrow/compare.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/read/text_repair.h"
#include "iceberg/table/write/stored_rows.h"

namespace forage::iceberg {
namespace {

bool HoldsAnInstant(const Field& field) {
  return field.type.IsInstant() || std::ranges::any_of(field.type.fields, HoldsAnInstant);
}

}  // namespace

UpdatedRows::UpdatedRows(const FileIo& io, const Metadata& metadata, std::string timezone)
    : schema_(metadata.schema()),
      timezone_(std::move(timezone)),
      reader_(io, metadata, schema_, timezone_),
      utc_reader_(io, metadata, schema_, "UTC") {
  for (FileTask& task : PlanScan(io, metadata, metadata.CurrentSnapshot()).tasks) {
    task.deletes.clear();  // The query has found the rows to be live.
    std::string path = task.file.path;
    tasks_.emplace(std::move(path), std::move(task));
  }
}

void UpdatedRows::Read(const std::string& file, const RowSet& positions, const Schema& columns,
                       const std::function<void(const Batch&)>& take) const {
  const FileTask& task = tasks_.at(file);
  RowRead read = {.only_positions = &positions};
  for (const Column& column : columns) {
    const Field& field = schema_.fields.at(schema_.PositionOf(column.name).value());
    if (timezone_ != "UTC" && HoldsAnInstant(field)) CheckInstants(task, positions, field);
    read.field_ids.push_back(field.id);
  }
  const std::unique_ptr<BatchReader> rows = reader_.Open(task, read);
  while (const Batch batch = rows->Next()) {
    if (reader_.MetInvalidText() && HoldsReplacementCharacter(*batch)) {
      throw Error({.place = file,
                   .cause = "an updated row holds text that is not UTF-8, which would change",
                   .fix = "set that column too"});
    }
    take(batch);
  }
}

// When clocks go back, two instants show as one time, and only one of them can be written again.
void UpdatedRows::CheckInstants(const FileTask& task, const RowSet& positions,
                                const Field& field) const {
  const TableSchema one = {.fields = {field}};
  const RowRead read = {.field_ids = {field.id}, .only_positions = &positions};
  const std::unique_ptr<BatchReader> shown = reader_.Open(task, read);
  const std::unique_ptr<BatchReader> exact = utc_reader_.Open(task, read);
  RowStorer from_shown(one, timezone_);
  RowStorer from_exact(one, "UTC");
  while (const Batch batch = shown->Next()) {
    if (from_shown.Store(*batch, kUnnumberedRow)
            ->Equals(*from_exact.Store(*exact->Next(), kUnnumberedRow),
                     arrow::EqualOptions().nans_equal(true))) {
      continue;
    }
    throw Error({.place = fmt::format("{}, column {}", task.file.path, Printable(field.name)),
                 .cause = "an updated row holds an instant whose local time comes twice, as clocks "
                          "go back, so writing it again would shift it",
                 .fix = "run the statement with FORAGE_TIMEZONE=UTC"});
  }
}

}  // namespace forage::iceberg
