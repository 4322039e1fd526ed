#include "formats/containers/container_writer.h"

#include <utility>
#include <vector>

#include "base/cancellation.h"
#include "formats/containers/writables.h"

namespace forage {

// Some rows, column by column.
class ContainerWriter::Block {
 public:
  struct Column {
    ByteBuffer lengths;
    ByteBuffer bytes;
    std::int64_t last_length = -1;
    std::int64_t repeats = 0;

    void EndRun() {
      if (repeats > 0) AppendVLong(~std::exchange(repeats, 0), lengths);
    }
  };

  // Only an RCFile stores runs of equal lengths.
  explicit Block(const ContainerHeader& header)
      : columns(header.cell_count), has_runs_(header.kind == ContainerKind::kRcFile) {}

  void TakeRow(WritableInput& in) {
    const std::size_t left = in.rest().size();
    for (Column& column : columns) {
      const std::string_view cell = in.Binary();
      column.bytes.Append(cell);
      if (has_runs_ && std::ssize(cell) == column.last_length) {
        ++column.repeats;
        continue;
      }
      column.EndRun();
      column.last_length = std::ssize(cell);
      AppendVLong(column.last_length, column.lengths);
    }
    ++rows;
    taken_bytes += left - in.rest().size();
  }

  std::vector<Column> columns;
  std::int64_t rows = 0;
  std::size_t taken_bytes = 0;

 private:
  bool has_runs_;
};

ContainerWriter::ContainerWriter(ContainerHeader header)
    : header_(std::move(header)), codec_(WritableCodecClass(header_.kind, header_.codec_class)) {
  header_.codec_class = std::string(WritableCodecClass(header_.kind, header_.codec_class));
  header_.sync_mark = NewSyncMark();
}

std::string ContainerWriter::Header() const {
  ByteBuffer bytes;
  header_.Write(bytes);
  return std::string(bytes.view());
}

void ContainerWriter::AppendRows(std::span<const std::string_view> pieces, ByteBuffer& out) const {
  const bool is_rc = header_.kind == ContainerKind::kRcFile;
  if (!is_rc && !header_.compresses_blocks) {
    for (const std::string_view rows : pieces) AppendRecords(rows, out);
    return;
  }
  // Hadoop 3.3 fails where a value crosses two of bzip2's own 900 KB blocks. With other codecs a
  // caller's full buffer, which is a little over the usual size, stays one block.
  const std::size_t block_bytes =
      header_.codec_class == ContainerCodecClass(".bz2") ? 256 << 10 : 2 * kBlockRowBytes;
  Block block(header_);
  const auto end_block = [&] {
    ThrowIfCancelled();
    out.Append(header_.sync_mark);
    is_rc ? AppendRowGroup(block, out) : AppendSequenceBlock(block, out);
    block = Block(header_);
  };
  for (const std::string_view rows : pieces) {
    for (WritableInput in(rows); !in.AtEnd();) {
      block.TakeRow(in);
      if (block.taken_bytes >= block_bytes) end_block();
    }
  }
  if (block.rows > 0) end_block();
}

void ContainerWriter::AppendRecords(std::string_view rows, ByteBuffer& out) const {
  constexpr std::size_t kSyncIntervalBytes = 100 << 10;
  std::size_t next_sync = out.size();
  for (WritableInput in(rows); !in.AtEnd();) {
    if (out.size() >= next_sync) {
      ThrowIfCancelled();
      out.Append(header_.sync_mark);
      next_sync = out.size() + kSyncIntervalBytes;
    }
    const std::size_t start = out.size();
    out.AppendValue<std::uint32_t>(0);
    AppendWritableBinary(in.Binary(), out);
    codec_.Compress(in.Binary(), out);
    // The record's length counts neither itself nor the key's.
    StoreBigEndian(static_cast<std::uint32_t>(out.size() - start - 8), out.data() + start);
  }
}

void ContainerWriter::AppendSequenceBlock(Block& block, ByteBuffer& out) const {
  AppendVLong(block.rows, out);
  ByteBuffer packed;
  for (const Block::Column& column : block.columns) {
    for (const std::string_view plain : {column.lengths.view(), column.bytes.view()}) {
      packed.Truncate(0);
      codec_.Compress(plain, packed);
      AppendWritableText(packed.view(), out);
    }
  }
}

void ContainerWriter::AppendRowGroup(Block& block, ByteBuffer& out) const {
  ByteBuffer key;
  ByteBuffer values;
  AppendVLong(block.rows, key);
  for (Block::Column& column : block.columns) {
    const std::size_t start = values.size();
    codec_.Compress(column.bytes.view(), values);
    column.EndRun();
    AppendVLong(static_cast<std::int64_t>(values.size() - start), key);
    AppendVLong(static_cast<std::int64_t>(column.bytes.size()), key);
    AppendWritableText(column.lengths.view(), key);
  }
  AppendBigEndian(static_cast<std::uint32_t>(key.size() + values.size()), out);
  AppendBigEndian(static_cast<std::uint32_t>(key.size()), out);
  AppendWithLength(out, [&] { codec_.Compress(key.view(), out); });
  out.Append(values.view());
}

}  // namespace forage
