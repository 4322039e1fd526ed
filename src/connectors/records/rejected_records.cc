#include "connectors/records/rejected_records.h"

#include <fmt/format.h>

#include "base/text.h"

namespace forage {

Schema RejectedRecords::Columns() {
  return {{"source", {TypeKind::kString}},
          {"line", {TypeKind::kBigInt}},
          {"record", {TypeKind::kBigInt}},
          {"value", {TypeKind::kBinary}},
          {"error", {TypeKind::kString}}};
}

void RejectedRecords::Add(const RejectedRecord& record) {
  constexpr std::size_t kHeldBytesMax = 1 << 20;
  if (tally_.count++ == 0) {
    tally_.first =
        record.error.At(fmt::format("{}, {} {}", record.source, record.line ? "line" : "row",
                                    WithThousands(record.line.value_or(record.number))));
  }
  if (table_ == nullptr) return;
  const ErrorText& text = record.error.text();
  const std::string reason = Printable(Error({text.place, text.cause}).what());
  std::vector<ColumnBuilder>& columns = held_.columns();
  columns[0].AppendBytes(record.source);
  record.line ? columns[1].Append(*record.line) : columns[1].AppendNull();
  columns[2].Append(record.number);
  columns[3].AppendBytes(record.text);
  columns[4].AppendBytes(reason);
  held_bytes_ += record.source.size() + record.text.size() + reason.size();
  if (held_bytes_ > kHeldBytesMax) Flush();
}

void RejectedRecords::Flush() {
  const std::int64_t rows = held_.columns()[0].size();
  if (rows == 0) return;
  table_->Write(held_.Finish(rows), tally_.count - rows + 1);
  held_bytes_ = 0;
}

}  // namespace forage
