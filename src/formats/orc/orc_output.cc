#include "formats/orc/orc_output.h"

#include <algorithm>

#include "formats/orc/orc_input.h"
#include "formats/orc/orc_protobuf.h"
#include "formats/orc/orc_statistics.h"
#include "formats/orc/orc_tail.h"

namespace forage {
namespace {

constexpr std::string_view kOrcMagic = "ORC";
constexpr int kOnlyField = 1;  // Of a message that is just a list.

void ListColumns(const orc::Type& type, std::vector<const orc::Type*>& columns) {
  columns.push_back(&type);
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i)
    ListColumns(*type.getSubtype(i), columns);
}

}  // namespace

OrcOutput::OrcOutput(AppendingFile file, std::unique_ptr<orc::Type> type, bool suits_old_hive)
    : file_(std::move(file)), type_(std::move(type)), suits_old_hive_(suits_old_hive) {
  // liborc numbers the columns on first use, which two threads must not do at once.
  statistics_.resize(type_->getMaximumColumnId() + 1);
  ListColumns(*type_, columns_);
  file_.Write(kOrcMagic);
}

std::int64_t OrcOutput::RetainedBytes() const {
  constexpr std::size_t kTypeBytes = 256;
  const std::lock_guard lock(mutex_);
  std::size_t bytes = footer_.capacity() + stripe_statistics_.capacity();
  for (const std::string& column : statistics_) bytes += kTypeBytes + column.capacity();
  return static_cast<std::int64_t>(bytes);
}

void OrcOutput::AddNote(std::string_view name, std::string_view value) {
  footer_ += BytesField(orc_field::kFooterNote, BytesField(1, name) + BytesField(2, value));
}

void OrcOutput::Append(std::string_view small_file, bool has_text_as_binary) {
  constexpr int kStripeOffsetField = 1;
  const std::unique_ptr<orc::Reader> part = OpenOrcBytes(small_file);
  const std::string tail = part->getSerializedFileTail();
  const std::lock_guard lock(mutex_);
  const bool is_first = chunk_bytes_ == 0;
  codec_ = part->getCompression();
  chunk_bytes_ = std::max(chunk_bytes_, part->getCompressionSize());
  has_text_as_binary_ |= has_text_as_binary;
  std::string statistics;
  std::size_t column = 0;
  for (const ProtobufField& field :
       ProtobufFields(FindProtobufField(tail, orc_field::kTailFooter).value().bytes)) {
    if (field.id == orc_field::kFooterStatistics) {
      const bool is_text = has_text_as_binary && columns_.at(column)->getKind() == orc::STRING;
      const std::string added =
          is_text ? AsStringStatistics(field.bytes) : std::string(field.bytes);
      std::string& merged = statistics_.at(column);
      merged = is_first ? added : MergeOrcStatistics(*columns_[column], merged, added);
      statistics += BytesField(kOnlyField, added);
      ++column;
    } else if (field.id == orc_field::kFooterStripe) {
      footer_ += BytesField(
          field.id, std::string(field.bytes) + NumberField(kStripeOffsetField, file_.size_bytes()));
    } else if (is_first) {
      footer_ += field.whole;
    }
  }
  if (part->getNumberOfStripes() == 0) return;
  const auto stripe = part->getStripe(0);
  file_.Write(small_file.substr(stripe->getOffset(), stripe->getLength()));
  file_.Flush();
  stripe_statistics_ += BytesField(kOnlyField, statistics);
  row_count_ += part->getNumberOfRows();
}

std::size_t OrcOutput::WriteChunks(std::string_view message) {
  constexpr std::size_t kHeaderBytes = 3;
  const std::int64_t start = file_.size_bytes();
  for (std::size_t at = 0; at < message.size(); at += chunk_bytes_) {
    const std::string_view chunk = message.substr(at, chunk_bytes_);
    const std::size_t header = chunk.size() * 2 + 1;  // It is stored as it is.
    if (codec_ != orc::CompressionKind_NONE) {
      file_.Write({reinterpret_cast<const char*>(&header), kHeaderBytes});
    }
    file_.Write(chunk);
  }
  return file_.size_bytes() - start;
}

void OrcOutput::Close(bool has_hybrid_calendar) {
  // Hive before 2.3 looks for the range of a timestamp column in fields that liborc leaves empty.
  // A query with a condition on that column would then fail, or skip all the rows. Any Hive may
  // take a row group of text with a binary's statistics for one of NULLs.
  const bool hides_statistics =
      has_text_as_binary_ || (suits_old_hive_ && HoldsOrcKind(*type_, orc::TIMESTAMP));
  for (const std::string& column : statistics_) {
    footer_ += BytesField(orc_field::kFooterStatistics, column);
  }
  footer_ += NumberField(orc_field::kFooterContentBytes, file_.size_bytes()) +
             NumberField(orc_field::kFooterRows, row_count_) +
             NumberField(orc_field::kFooterGroupRows, hides_statistics ? 0 : kOrcGroupRows) +
             NumberField(orc_field::kFooterCalendar,
                         has_hybrid_calendar ? kOrcHybridCalendar : kOrcProlepticCalendar);
  const std::size_t statistics_bytes = WriteChunks(stripe_statistics_);
  const std::size_t footer_bytes = WriteChunks(footer_);
  // Hive 2.0 to 2.2 throw on a version above 4 (ORC-125), and later readers on one below 6 from
  // liborc. All take the number that stands for a writer of the future.
  const orc::WriterVersion version =
      suits_old_hive_ ? orc::WriterVersion_MAX : orc::WriterVersion_ORC_135;
  std::string postscript =
      NumberField(orc_field::kPostscriptFooterBytes, footer_bytes) +
      NumberField(orc_field::kPostscriptCodec, codec_) +
      NumberField(orc_field::kPostscriptChunkBytes, chunk_bytes_) +
      BytesField(orc_field::kPostscriptVersion, Varint(0) + Varint(11)) +
      NumberField(orc_field::kPostscriptStatisticsBytes, hides_statistics ? 0 : statistics_bytes) +
      NumberField(orc_field::kPostscriptWriterVersion, version);
  if (hides_statistics) {
    postscript += NumberField(orc_field::kPostscriptHiddenStatisticsBytes, statistics_bytes);
  }
  postscript += BytesField(orc_field::kPostscriptMagic, kOrcMagic);
  file_.Write(postscript + static_cast<char>(postscript.size()));
  file_.Flush();
}

}  // namespace forage
