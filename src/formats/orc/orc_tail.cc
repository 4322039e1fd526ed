#include "formats/orc/orc_tail.h"

#include "formats/orc/orc_protobuf.h"

namespace forage {
namespace {

std::string_view NestedMessage(std::string_view message, int id) {
  return FindProtobufField(message, id).value_or(ProtobufField()).bytes;
}

// Hive 3 is proleptic, and its ORC 1.5 has no field to say so. That is the first version to name
// the writer in the footer. Spark names itself there too, and only Hive writes all times in UTC.
bool IsOrcOfHive3(const orc::Reader& file, std::string_view footer) {
  const std::string zone =
      file.getNumberOfStripes() == 0 ? "" : file.getStripe(0)->getWriterTimezone();
  return FindProtobufField(footer, orc_field::kFooterWriter) && (zone.empty() || zone == "UTC") &&
         !file.hasMetadataValue("org.apache.spark.version");
}

}  // namespace

bool OrcFileHasHybridCalendar(const orc::Reader& file) {
  const std::string tail = file.getSerializedFileTail();
  const std::string_view footer = NestedMessage(tail, orc_field::kTailFooter);
  const auto calendar = FindProtobufField(footer, orc_field::kFooterCalendar);
  if (calendar && calendar->number != 0) return calendar->number == kOrcHybridCalendar;
  return file.getWriterId() == orc::ORC_JAVA_WRITER && !IsOrcOfHive3(file, footer);
}

bool OrcFileSuitsOldHive(const orc::Reader& file) {
  const orc::WriterVersion version = file.getWriterVersion();
  return version <= orc::WriterVersion_HIVE_13083 || version == orc::WriterVersion_MAX;
}

std::string OrcTailWithInstants(const orc::Reader& file) {
  constexpr int kTypeKindField = 1;
  std::string tail = file.getSerializedFileTail();
  for (const ProtobufField& type : ProtobufFields(NestedMessage(tail, orc_field::kTailFooter))) {
    if (type.id != orc_field::kFooterType) continue;
    const auto kind = FindProtobufField(type.bytes, kTypeKindField);
    if (kind && kind->number == orc::TIMESTAMP) {
      tail[&kind->whole.back() - tail.data()] = orc::TIMESTAMP_INSTANT;
    }
  }
  return tail;
}

std::optional<std::string> OrcTailWithHiddenStatistics(const orc::Reader& file) {
  if (file.getRowIndexStride() != 0) return std::nullopt;
  const std::string tail = file.getSerializedFileTail();
  const auto hidden = FindProtobufField(NestedMessage(tail, orc_field::kTailPostscript),
                                        orc_field::kPostscriptHiddenStatisticsBytes);
  if (!hidden) return std::nullopt;
  // Protobuf merges a repeated message into the earlier one.
  return tail +
         BytesField(orc_field::kTailPostscript,
                    NumberField(orc_field::kPostscriptStatisticsBytes, hidden->number)) +
         BytesField(orc_field::kTailFooter,
                    NumberField(orc_field::kFooterGroupRows, kOrcGroupRows));
}

}  // namespace forage
