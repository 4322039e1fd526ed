#include "formats/orc/orc_stripe_writer.h"

#include <algorithm>
#include <bit>

#include "base/text.h"
#include "formats/orc/orc_input.h"
#include "formats/orc/orc_tail.h"

namespace forage {
namespace {

// Each of a column's streams takes three buffers of this size, and liborc clears one of them.
std::size_t OrcChunkBytes(const orc::Type& type, std::size_t plain_bytes) {
  constexpr std::size_t kAllColumnsBytesMax = 4 << 20;
  const std::size_t share =
      std::min(plain_bytes, kAllColumnsBytesMax) / (type.getMaximumColumnId() + 1);
  return std::clamp<std::size_t>(std::bit_floor(share), 1 << 10, 64 << 10);
}

// liborc copies a string whole into the statistics of its row group, its stripe and its file. It
// stores a binary in the same streams, and gives it no bounds.
bool HoldsHugeText(const orc::Type& type, const orc::ColumnVectorBatch& vector) {
  constexpr std::int64_t kHugeBytes = 256 << 10;
  const auto child = [&](std::uint64_t index, const orc::ColumnVectorBatch& values) {
    return HoldsHugeText(*type.getSubtype(index), values);
  };
  switch (type.getKind()) {
    case orc::STRING: {
      const std::int64_t* lengths =
          static_cast<const orc::StringVectorBatch&>(vector).length.data();
      for (std::uint64_t row = 0; row < vector.numElements; ++row) {
        if ((!vector.hasNulls || vector.notNull[row] != 0) && lengths[row] > kHugeBytes)
          return true;
      }
      return false;
    }
    case orc::LIST:
      return child(0, *static_cast<const orc::ListVectorBatch&>(vector).elements);
    case orc::MAP: {
      const auto& map = static_cast<const orc::MapVectorBatch&>(vector);
      return child(0, *map.keys) || child(1, *map.elements);
    }
    case orc::STRUCT:
      for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
        if (child(i, *static_cast<const orc::StructVectorBatch&>(vector).fields[i])) return true;
      }
      return false;
    default:
      return false;
  }
}

}  // namespace

OrcStripeWriter::OrcStripeWriter(OrcOutput& output, const orc::WriterOptions& options,
                                 std::size_t plain_bytes)
    : output_(output), options_(options) {
  const std::size_t chunk_bytes = OrcChunkBytes(output.type(), plain_bytes);
  options_
      .setFileVersion(orc::FileVersion::v_0_11())  // Its run lengths are quicker to encode.
      .setMemoryBlockSize(chunk_bytes)
      .setCompressionBlockSize(chunk_bytes)
      .setOutputBufferCapacity(chunk_bytes)
      .setRowIndexStride(kOrcGroupRows)
      .setMemoryPool(&OrcPool())
      .setTimezoneName("GMT");
  StartStripe(/*has_text_as_binary=*/false);
}

void OrcStripeWriter::Add(orc::ColumnVectorBatch& rows) {
  // The stripe that ends here may be empty, and still gives the file its true types.
  if (!binary_type_ && HoldsHugeText(output_.type(), rows)) {
    EndStripe();
    StartStripe(/*has_text_as_binary=*/true);
  }
  const std::size_t header_bytes = bytes_.size();
  writer_->add(rows);
  if (bytes_.size() == header_bytes) return;
  EndStripe();  // liborc has found it full.
  StartStripe(/*has_text_as_binary=*/false);
}

void OrcStripeWriter::StartStripe(bool has_text_as_binary) {
  // Its fields' names do not reach the file.
  binary_type_ = has_text_as_binary ? orc::Type::buildTypeFromString(
                                          ReplaceAll(output_.type().toString(), "string", "binary"))
                                    : nullptr;
  writer_ = orc::createWriter(binary_type_ ? *binary_type_ : output_.type(), this, options_);
}

void OrcStripeWriter::EndStripe() {
  writer_->close();
  writer_.reset();
  output_.Append(bytes_.view(), binary_type_ != nullptr);
  bytes_.Truncate(0);
}

}  // namespace forage
