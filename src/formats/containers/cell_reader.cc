#include "formats/containers/cell_reader.h"

#include <algorithm>

namespace forage {
namespace {

// Each record is its length, its key's length, the key and the value, which may be compressed.
class SequenceRecordReader : public CellReader {
 public:
  explicit SequenceRecordReader(const CellRead& read) : CellReader(read) {}

 private:
  std::size_t ReadBlock() override {
    constexpr std::size_t kGatheredBytes = 256 << 10;
    std::size_t rows = 0;
    std::size_t bytes = 0;
    do {
      const std::size_t size = input.TakeLength();
      WritableInput record(input.Take(4 + size));
      const std::string_view key = record.Binary();
      bytes += 8;
      for (std::size_t i = 0; i < positions.size(); ++i) {
        ByteBuffer& out = columns[i].bytes;
        const std::size_t start = out.size();
        if (positions[i] == 0) {
          out.Append(key);
        } else {
          codec.Decompress(record.rest(), out);
        }
        AppendVLong(static_cast<std::int64_t>(out.size() - start), columns[i].lengths);
        bytes += out.size() - start;
      }
      ++rows;
    } while (bytes < kGatheredBytes && input.HasNext());
    return rows;
  }
};

// Each block is its number of rows, and then four compressed pieces: the keys' lengths, the keys,
// the values' lengths and the values.
class SequenceBlockReader : public CellReader {
 public:
  explicit SequenceBlockReader(const CellRead& read) : CellReader(read) {}

 private:
  std::size_t ReadBlock() override {
    const std::size_t rows = input.TakeVLong();
    for (std::size_t position = 0, i = 0; position < header.cell_count; ++position) {
      if (i < positions.size() && positions[i] == position) {
        codec.Decompress(input.Take(input.TakeVLong()), columns[i].lengths);
        codec.Decompress(input.Take(input.TakeVLong()), columns[i++].bytes);
      } else {
        input.Skip(input.TakeVLong());
        input.Skip(input.TakeVLong());
      }
    }
    // Hadoop writes no empty block.
    if (rows == 0 || rows > kContainerPieceMaxBytes) ThrowDamagedRecord();
    return rows;
  }
};

// Each row group starts with a key, which gives the sizes of its columns and the lengths of their
// cells. The columns follow, each compressed on its own.
class RcGroupReader : public CellReader {
 public:
  explicit RcGroupReader(const CellRead& read) : CellReader(read) {}

 private:
  std::size_t ReadBlock() override {
    const std::size_t group_bytes = input.TakeLength();
    std::size_t counted_bytes = input.TakeLength();
    key_.Truncate(0);
    codec.Decompress(input.Take(input.TakeLength()), key_);
    WritableInput key(key_.view());
    const auto rows = static_cast<std::size_t>(key.VLong());
    for (std::size_t position = 0, i = 0; position < header.cell_count; ++position) {
      const auto stored_bytes = static_cast<std::size_t>(key.VLong());
      const auto plain_bytes = static_cast<std::size_t>(key.VLong());
      const std::string_view lengths = key.Text();
      // This checks the number of rows even if no column is wanted.
      if (position == 0 && CountCells(lengths) != rows) ThrowDamagedRecord();
      const bool is_wanted = i < positions.size() && positions[i] == position;
      if (is_wanted && plain_bytes > 0) {
        codec.Decompress(input.Take(stored_bytes), columns[i].bytes);
      } else {
        input.Skip(stored_bytes);
      }
      if (is_wanted) columns[i++].lengths.Append(lengths);
      counted_bytes += stored_bytes;
    }
    if (counted_bytes != group_bytes || rows > INT32_MAX) ThrowDamagedRecord();
    return rows;
  }

  static std::size_t CountCells(std::string_view lengths) {
    std::size_t count = 0;
    for (WritableInput in(lengths); !in.AtEnd();) {
      const std::int64_t length = in.VLong();
      count += length < 0 ? ~length : 1;
    }
    return count;
  }

  ByteBuffer key_;
};

}  // namespace

std::unique_ptr<CellReader> CellReader::Open(const CellRead& read) {
  if (read.header.kind == ContainerKind::kRcFile) return std::make_unique<RcGroupReader>(read);
  if (read.header.compresses_blocks) return std::make_unique<SequenceBlockReader>(read);
  return std::make_unique<SequenceRecordReader>(read);
}

CellReader::CellReader(const CellRead& read)
    : header(read.header),
      positions(read.positions),
      codec(header.codec_class),
      input(read.file, header, read.begin_byte, read.end_byte),
      columns(positions.size()),
      cursors_(positions.size()),
      cells_(positions.size()) {}

std::size_t CellReader::Next(std::size_t rows_max) {
  while (rows_left_ == 0) {
    if (!input.HasNext()) return 0;
    for (BlockColumn& column : columns) {
      column.lengths.Truncate(0);
      column.bytes.Truncate(0);
    }
    rows_left_ = ReadBlock();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      cursors_[i] = {WritableInput(columns[i].lengths.view()),
                     WritableInput(columns[i].bytes.view())};
    }
  }
  const std::size_t rows = std::min(rows_max, rows_left_);
  rows_left_ -= rows;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Cursor cursor = cursors_[i];
    cells_[i].resize(rows);
    for (std::string_view& cell : cells_[i]) {
      while (cursor.repeats == 0) {
        const std::int64_t length = cursor.lengths.VLong();
        cursor.repeats = length < 0 ? ~length : 1;
        if (length >= 0) cursor.length = length;
      }
      --cursor.repeats;
      cell = cursor.bytes.Bytes(cursor.length);
    }
    if (rows_left_ == 0 && !cursor.bytes.AtEnd()) ThrowDamagedRecord();
    cursors_[i] = cursor;
  }
  return rows;
}

}  // namespace forage
