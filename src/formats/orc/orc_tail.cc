#include "formats/orc/orc_tail.h"

#include <cstdint>
#include <string_view>

namespace forage {
namespace {

// The ids of fields in orc_proto.proto.
constexpr int kTailFooterField = 2;
constexpr int kFooterTypeField = 4;
constexpr int kTypeKindField = 1;
constexpr int kFooterWriterField = 9;
constexpr int kFooterCalendarField = 11;
constexpr int kPostscriptFooterLengthField = 1;
constexpr int kPostscriptStatisticsLengthField = 5;
constexpr int kPostscriptWriterVersionField = 6;

constexpr std::uint64_t kHybridCalendarId = 1;
constexpr std::uint64_t kProlepticCalendarId = 2;

// Takes a number of protobuf from the start of `bytes`.
std::uint64_t TakeVarint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const char byte = bytes[0];
    bytes.remove_prefix(1);
    number |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
    if ((byte & 0x80) == 0) break;
  }
  return number;
}

// Takes a protobuf message's fields up to the wanted one, and returns that: the bytes of a nested
// message, or those of a number.
std::string_view TakeProtobufField(std::string_view& message, std::uint64_t wanted) {
  while (!message.empty()) {
    const std::uint64_t tag = TakeVarint(message);
    const std::string_view start = message;
    const std::uint64_t number = TakeVarint(message);
    const bool is_nested = (tag & 7) == 2;
    const auto value =
        is_nested ? message.substr(0, number) : start.substr(0, start.size() - message.size());
    if (is_nested) message.remove_prefix(value.size());
    if (tag >> 3 == wanted) return value;
  }
  return {};
}

std::string_view ProtobufField(std::string_view message, std::uint64_t wanted) {
  return TakeProtobufField(message, wanted);
}

std::uint64_t ProtobufNumber(std::string_view message, int field) {
  std::string_view bytes = ProtobufField(message, field);
  return TakeVarint(bytes);
}

std::string NumberField(int field, std::uint64_t number) {
  std::string bytes = {static_cast<char>(field << 3)};
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

// Hive 3 is proleptic, and its ORC 1.5 has no field to say so. That is the first version to name
// the writer in the footer. Spark names itself there too, and only Hive writes all times in UTC.
bool IsOrcOfHive3(const orc::Reader& file, std::string_view footer) {
  const std::string zone =
      file.getNumberOfStripes() == 0 ? "" : file.getStripe(0)->getWriterTimezone();
  return !ProtobufField(footer, kFooterWriterField).empty() && (zone.empty() || zone == "UTC") &&
         !file.hasMetadataValue("org.apache.spark.version");
}

bool HoldsOrcTimestamps(const orc::Type& type) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (type.getSubtype(i)->getKind() == orc::TIMESTAMP) return true;
  }
  return false;
}

}  // namespace

OrcMarks OrcMarksOf(const orc::Reader& file) {
  const std::string tail = file.getSerializedFileTail();
  const std::string_view footer = ProtobufField(tail, kTailFooterField);
  const std::uint64_t calendar = ProtobufNumber(footer, kFooterCalendarField);
  const orc::WriterVersion version = file.getWriterVersion();
  return {.has_hybrid_calendar = calendar == 0 ? file.getWriterId() == orc::ORC_JAVA_WRITER &&
                                                     !IsOrcOfHive3(file, footer)
                                               : calendar == kHybridCalendarId,
          .suits_old_hive =
              version <= orc::WriterVersion_HIVE_13083 || version == orc::WriterVersion_MAX};
}

std::string OrcTailWithInstants(const orc::Reader& file) {
  std::string tail = file.getSerializedFileTail();
  for (std::string_view footer = ProtobufField(tail, kTailFooterField); !footer.empty();) {
    const auto kind = ProtobufField(TakeProtobufField(footer, kFooterTypeField), kTypeKindField);
    if (kind.size() == 1 && kind[0] == orc::TIMESTAMP) {
      tail[kind.data() - tail.data()] = orc::TIMESTAMP_INSTANT;
    }
  }
  return tail;
}

bool MustHideOrcStatistics(const orc::Type& type, bool suits_old_hive) {
  return suits_old_hive && HoldsOrcTimestamps(type);
}

// Both messages only gain fields: in protobuf, the last value of a field is the one that counts.
void MarkOrcTail(std::string& tail, OrcMarks marks, const orc::Type& type, bool is_compressed) {
  const std::size_t start = tail.size() - 1 - static_cast<std::uint8_t>(tail.back());
  std::string postscript = tail.substr(start, tail.size() - 1 - start);

  std::string more_footer = NumberField(
      kFooterCalendarField, marks.has_hybrid_calendar ? kHybridCalendarId : kProlepticCalendarId);
  // The header of a chunk that is stored as it is.
  if (is_compressed) more_footer.insert(0, {static_cast<char>(more_footer.size() * 2 + 1), 0, 0});

  std::string fields =
      NumberField(kPostscriptFooterLengthField,
                  ProtobufNumber(postscript, kPostscriptFooterLengthField) + more_footer.size());
  // Hive 2.0 to 2.2 throw on a version above 4 (ORC-125), and later readers on one below 6 from
  // liborc. All take the number that stands for a writer of the future.
  if (marks.suits_old_hive) {
    fields += NumberField(kPostscriptWriterVersionField, orc::WriterVersion_MAX);
  }
  if (MustHideOrcStatistics(type, marks.suits_old_hive)) {
    fields += NumberField(kPostscriptStatisticsLengthField, 0);
  }
  constexpr std::size_t kMagicFieldBytes = 7;  // Readers look for "ORC" at the very end.
  postscript.insert(postscript.size() - kMagicFieldBytes, fields);
  tail = tail.substr(0, start) + more_footer + postscript + static_cast<char>(postscript.size());
}

}  // namespace forage
