#include <arrow/array/data.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/text.h"
#include "formats/binary/binary_values.h"
#include "formats/containers/cell_reader.h"
#include "formats/containers/container_tables.h"
#include "formats/read/charsets.h"
#include "formats/read/conversion.h"
#include "formats/read/line_blocks.h"
#include "formats/read/line_decoder.h"
#include "formats/read/line_reader.h"
#include "formats/text/delimited_values.h"

namespace forage {
namespace {

// Each value is one row for the table's SerDe. As in Hive, the keys are ignored.
class SequenceTableReader : public BatchReader {
 public:
  SequenceTableReader(const InputFile& file, const FileRead& read)
      : header_(ContainerHeader::Read(file, ContainerKind::kSequenceFile)),
        values_(CellReader::Open({file, header_, {1}, read.begin_byte, read.end_byte})),
        columns_(read, FieldMatch::kByPosition),
        decoder_(NewLineDecoder(read, columns_)),
        is_binary_(SpecOf(read.layout->format.Kind()).is_lazy_binary) {
    const std::string charset = CharsetOf(read.layout->properties);
    if (!charset.empty() && !is_binary_) transcoder_.emplace(charset, "UTF-8");
  }

  Batch Next() override {
    rows_ = 0;
    while (rows_ == 0) {
      if (values_->Next(columns_.BatchRowsMax()) == 0) return nullptr;
      for (const std::string_view value : values_->cells(0)) Add(RowInValue(header_, value));
      DecodeLines();
    }
    return columns_.Finish(rows_);
  }

 private:
  // Decoders are fastest on a block of lines, so only a row with a line break goes alone.
  void Add(std::string_view row) {
    if (transcoder_) row = transcoder_->ConvertWhole(row, kReplacementCharacter);
    if (is_binary_ || row.find('\n') != std::string_view::npos) {
      DecodeLines();
      rows_ += decoder_->DecodeRecord(row, columns_.builders()) ? 1 : 0;
      return;
    }
    lines_.Append(row);
    lines_.AppendValue('\n');
  }

  void DecodeLines() {
    lines_.Room(kBlockPaddingBytes);
    for (std::string_view lines = lines_.view(); !lines.empty();) {
      DecodedCounts counts;
      decoder_->Decode(lines, rows_max_, columns_.builders(), counts);
      rows_ += counts.rows;
    }
    lines_.Truncate(0);
  }

  ContainerHeader header_;
  std::unique_ptr<CellReader> values_;
  StoredColumns columns_;
  std::unique_ptr<LineDecoder> decoder_;
  bool is_binary_;
  std::int64_t rows_max_ = columns_.BatchRowsMax();
  std::optional<Transcoder> transcoder_;
  ByteBuffer lines_;
  std::int64_t rows_ = 0;
};

// Each cell is one value. Columns that the file lacks are NULL.
class RcTableReader : public BatchReader {
 public:
  RcTableReader(const InputFile& file, const FileRead& read)
      : header_(ContainerHeader::Read(file, ContainerKind::kRcFile)),
        declared_(read.layout->columns),
        columns_(read, FieldMatch::kByPosition) {
    if (SpecOf(read.layout->format.Kind()).is_lazy_binary) {
      binary_.emplace(read);
    } else {
      text_.emplace(read);
    }
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      const std::size_t position = read.columns[i].position;
      if (position >= std::min(declared_.size(), header_.cell_count)) continue;
      if (text_) text_->CheckNesting(declared_[position]);
      columns_.Add(i, declared_[position].type);
      positions_.push_back(position);
    }
    ascending_ = positions_;
    std::ranges::sort(ascending_);
    ascending_.erase(std::ranges::unique(ascending_).begin(), ascending_.end());
    cells_ = CellReader::Open({file, header_, ascending_, read.begin_byte, read.end_byte});
  }

  Batch Next() override {
    const std::size_t rows = cells_->Next(columns_.BatchRowsMax());
    if (rows == 0) return nullptr;
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      const auto index = std::ranges::lower_bound(ascending_, positions_[i]) - ascending_.begin();
      try {
        Decode(cells_->cells(index), columns_.builders()[i]);
      } catch (const Error& error) {
        error.ThrowAt("column " + declared_[positions_[i]].name);
      }
    }
    return columns_.Finish(static_cast<std::int64_t>(rows));
  }

 private:
  void Decode(const std::vector<std::string_view>& cells, ColumnBuilder& column) {
    if (binary_) return binary_->AppendCells(cells, column);
    for (const std::string_view cell : cells) text_->Append(cell, column);
  }

  ContainerHeader header_;
  const Schema& declared_;
  StoredColumns columns_;
  std::optional<BinaryValues> binary_;
  std::optional<DelimitedValues> text_;
  std::vector<std::size_t> positions_;  // One for each builder.
  std::vector<std::size_t> ascending_;
  std::unique_ptr<CellReader> cells_;
};

}  // namespace

std::string_view RowInValue(const ContainerHeader& header, std::string_view value) {
  const bool is_text = header.value_class == kTextWritable;
  if (!is_text && header.value_class != kBytesWritable) {
    throw Error({.cause = fmt::format("its values are of the class {}, which no SerDe reads",
                                      Quoted(header.value_class)),
                 .fix = "write the file with values of Hadoop's Text or BytesWritable"});
  }
  WritableInput in(value);
  const std::string_view row = is_text ? in.Text() : in.Binary();
  if (!in.AtEnd()) ThrowDamagedRecord();
  return row;
}

std::unique_ptr<BatchReader> OpenSequenceTable(const InputFile& file, const FileRead& read) {
  return std::make_unique<SequenceTableReader>(file, read);
}

std::unique_ptr<BatchReader> OpenRcTable(const InputFile& file, const FileRead& read) {
  return std::make_unique<RcTableReader>(file, read);
}

bool HoldsOnlyTextCells(const InputFile& file, const FileRead& read) {
  constexpr std::size_t kSampleRows = 1000;
  const Schema& declared = read.layout->columns;
  const ContainerHeader header = ContainerHeader::Read(file, ContainerKind::kRcFile);
  std::vector<std::size_t> positions(std::min(declared.size(), header.cell_count));
  std::iota(positions.begin(), positions.end(), 0);
  const std::unique_ptr<CellReader> sample = CellReader::Open({file, header, positions});
  if (sample->Next(kSampleRows) == 0) return false;
  BinaryValues binary(read);
  DelimitedValues text(read);
  bool can_be_binary = true;
  for (const std::size_t i : positions) {
    try {
      ColumnBuilder as_binary(declared[i].type);
      binary.AppendCells(sample->cells(i), as_binary);
    } catch (const Error&) {
      can_be_binary = false;
    }
    if (!text.CanNest(declared[i].type)) return false;
    ColumnBuilder as_text(declared[i].type);
    for (const std::string_view cell : sample->cells(i)) {
      if (!cell.empty() && cell != text.layout().null_text) text.Append(cell, as_text);
    }
    if (as_text.Finish()->GetNullCount() > 0) return false;
  }
  return !can_be_binary;
}

std::int64_t EstimateContainerRows(const InputFile& file, ContainerKind kind) {
  const ContainerHeader header = ContainerHeader::Read(file, kind);
  const std::unique_ptr<CellReader> sample = CellReader::Open({file, header});
  const auto rows = static_cast<double>(sample->Next(SIZE_MAX));
  return static_cast<std::int64_t>(rows * static_cast<double>(file.size_bytes()) /
                                   static_cast<double>(sample->offset()));
}

}  // namespace forage
