#include "formats/records/text_record_writer.h"

#include <arrow/array/data.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <future>
#include <utility>

#include "base/job.h"
#include "base/parallel.h"
#include "formats/json/json_encoder.h"
#include "formats/records/each_row.h"
#include "formats/records/text_output.h"

namespace forage {
namespace {

// Of an array, and of those within it.
std::size_t CountArrayValues(const arrow::ArrayData& array) {
  std::size_t count = array.length;
  for (const auto& child : array.child_data) count += CountArrayValues(*child);
  return count;
}

// Roughly, of a batch and its text. NULLs and booleans take next to no room until they are text.
std::size_t HeldBytesOf(const arrow::RecordBatch& batch) {
  constexpr std::size_t kBytesPerValue = 4;
  std::size_t bytes = arrow::util::TotalBufferSize(batch);
  for (const auto& column : batch.column_data())
    bytes += kBytesPerValue * CountArrayValues(*column);
  return bytes;
}

// Batches are gathered into parts, which are encoded side by side and written in their order.
class TextRecordWriter : public RecordWriter {
 public:
  TextRecordWriter(const std::string& path, const Schema& schema, const FileStyle& style)
      : schema_(schema),
        style_(style),
        is_array_(style.format == RecordFormat::kJson),
        output_(path, style.is_gzip, style.encoding),
        parts_(std::min(CoreCount(), kEncodersMax) + 1) {
    if (style.has_byte_order_mark) output_.WriteByteOrderMark();
    ByteBuffer header;
    if (IsDelimited(style.format))
      parts_[0].delimited.emplace(schema, style.delimited).EncodeHeader(header);
    output_.Write(is_array_ ? "[" : header.view());
  }

  void Write(const Batch& batch, std::int64_t first_row) override {
    Part& part = parts_[started_ % parts_.size()];
    part.batches.emplace_back(batch, first_row);
    part.bytes += HeldBytesOf(*batch);
    if (part.bytes < kPartBytes) return;
    Start(part);
    while (started_ - written_ == parts_.size() || held_bytes_ > kHeldBytesMax) WriteOldest();
  }

  std::vector<std::string> Close() override {
    if (Part& part = parts_[started_ % parts_.size()]; !part.batches.empty()) Start(part);
    while (written_ < started_) WriteOldest();
    if (is_array_) output_.Write("\n]\n");
    output_.Close();
    DelimitedTally tally;
    for (const Part& part : parts_) {
      if (!part.delimited) continue;
      tally.escaped_values += part.delimited->tally().escaped_values;
      tally.empty_rows += part.delimited->tally().empty_rows;
    }
    return tally.Notes();
  }

 private:
  static constexpr std::size_t kEncodersMax = 8;
  static constexpr std::size_t kPartBytes = 1 << 20;
  static constexpr std::size_t kHeldBytesMax = 32 << 20;

  struct Part {
    std::vector<std::pair<Batch, std::int64_t>> batches;  // With the numbers of their first rows.
    std::size_t bytes = 0;
    std::optional<DelimitedEncoder> delimited;
    std::unique_ptr<RowEncoder> json;
    ByteBuffer text;
    std::future<void> work;  // Last, as its end waits for the thread.
  };

  void Start(Part& part) {
    if (!IsDelimited(style_.format)) {
      if (!part.json) part.json = NewJsonEncoder(FileFormat::kHCatalogJson, schema_, {});
    } else if (!part.delimited) {
      part.delimited.emplace(schema_, style_.delimited);
    }
    ++started_;
    held_bytes_ += part.bytes;
    part.work = std::async(std::launch::async, InThisJob([this, &part] {
                             for (const auto& [batch, first_row] : part.batches) {
                               WriteEachRow(batch, schema_, first_row,
                                            [&](std::span<const ColumnView> columns, auto row) {
                                              Encode(part, columns, row);
                                            });
                             }
                           }));
  }

  void Encode(Part& part, std::span<const ColumnView> columns, std::int64_t row) const {
    if (part.delimited) return part.delimited->Encode(columns, row, part.text);
    if (is_array_) part.text.Append(",\n");
    part.json->Encode(columns, row, part.text);
    if (is_array_) part.text.Truncate(part.text.size() - 1);
  }

  void WriteOldest() {
    Part& part = parts_[written_++ % parts_.size()];
    part.work.get();
    std::string_view text = part.text.view();
    if (is_array_ && !text.empty() && !std::exchange(has_rows_, true)) text.remove_prefix(1);
    try {
      output_.Write(text);
    } catch (const Error&) {
      CheckEachRow(part);
      throw;
    }
    part.batches.clear();
    held_bytes_ -= std::exchange(part.bytes, 0);
    if (part.text.size() > kHeldBytesMax / parts_.size()) part.text = {};
    part.text.Truncate(0);
  }

  // Finds the row and the column of a character that the encoding lacks.
  void CheckEachRow(Part& part) {
    for (const auto& [batch, first_row] : part.batches) {
      WriteEachRow(batch, schema_, first_row, [&](std::span<const ColumnView> columns, auto row) {
        part.text.Truncate(0);
        Encode(part, columns, row);
        try {
          output_.Encoded(part.text.view());
        } catch (const Error& error) {
          throw AtUnwritableColumn(error, columns, row);
        }
      });
    }
  }

  Error AtUnwritableColumn(const Error& error, std::span<const ColumnView> columns,
                           std::int64_t row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      ByteBuffer text;
      NewJsonValueEncoder(schema_[i].type)->Encode(columns.subspan(i, 1), row, text);
      if (!output_.CanEncode(text.view())) return error.At("column " + schema_[i].name);
    }
    return error;
  }

  const Schema& schema_;
  const FileStyle style_;
  const bool is_array_;
  bool has_rows_ = false;
  TextOutput output_;
  std::size_t started_ = 0;
  std::size_t written_ = 0;
  std::size_t held_bytes_ = 0;  // Of the parts that are started and not yet written.
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<RecordWriter> NewTextRecordWriter(const std::string& machine_path,
                                                  const Schema& schema, const FileStyle& style) {
  return std::make_unique<TextRecordWriter>(machine_path, schema, style);
}

}  // namespace forage
