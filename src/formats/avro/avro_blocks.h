#pragma once

#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "formats/avro/avro_container.h"
#include "formats/write/block_writer.h"
#include "formats/write/columnar_writer.h"

// Container files of any size, a block at a time.
namespace forage::avro {

class BlockReader {
 public:
  // Gives the blocks whose preceding sync marker starts in the range. The file must outlive it.
  explicit BlockReader(const InputFile& file, std::int64_t begin_byte = 0,
                       std::int64_t end_byte = std::numeric_limits<std::int64_t>::max());

  const Header& header() const { return header_; }
  // Where the next block starts.
  std::int64_t position() const { return position_; }

  // Valid until the next call.
  std::optional<Block> Next();
  // Its records, decompressed.
  Decoder Records(const Block& block);

 private:
  // From `position_` on. It has fewer than `size` bytes only if the file ends.
  std::string_view Window(std::size_t size);
  void ReadHeader();
  void SkipPastMarker();

  const InputFile& file_;
  const std::int64_t end_byte_;
  Header header_;
  Codec codec_ = Codec::kNull;
  std::int64_t position_ = 0;
  std::int64_t window_start_ = 0;
  std::size_t read_ahead_bytes_ = 16 << 10;
  ByteBuffer window_;
  ByteBuffer plain_;
};

// Appends a record's bytes as a row that a BlockEncoder takes. NewRecordEncoder() makes the same.
inline void AppendRow(std::string_view record, ByteBuffer& out) {
  out.AppendValue(static_cast<std::uint32_t>(record.size()));
  out.Append(record);
}

class BlockEncoder : public BlockWriter {
 public:
  // `metadata` has the schema and the codec.
  explicit BlockEncoder(Properties metadata)
      : header_(avro::Header::New(std::move(metadata))), codec_(header_.BlockCodec()) {}

  std::string Header() const override;
  void AppendRows(std::span<const std::string_view> pieces, ByteBuffer& out) const override;
  // One that is compressed with the file's codec already.
  void AppendBlock(const Block& block, ByteBuffer& out) const;

 private:
  avro::Header header_;
  Codec codec_;
};

// Writes one file through a BlockEncoder.
class FileWriter {
 public:
  FileWriter(AppendingFile file, Properties metadata)
      : file_(std::move(file)), blocks_(std::move(metadata)) {}

  void AddRows(std::string_view rows);
  void AddBlock(const Block& block);
  // Writes what waits, and frees its memory. The file is then whole, and may still grow.
  void Flush();

 private:
  void Write(std::string_view bytes);

  AppendingFile file_;
  BlockEncoder blocks_;
};

}  // namespace forage::avro
