#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The messages at the end of an ORC file, which liborc gives only in protobuf's wire format. It has
// already checked them. Appending a field to a message replaces its earlier value.
namespace forage {

struct ProtobufField {
  int id = 0;
  std::uint64_t number = 0;  // Or a double's bits.
  std::string_view bytes;    // Of a string or a nested message.
  std::string_view whole;    // With its tag, as it is stored.

  std::int64_t Signed() const { return static_cast<std::int64_t>(number >> 1 ^ -(number & 1)); }
};

std::uint64_t TakeVarint(std::string_view& bytes);
std::vector<ProtobufField> ProtobufFields(std::string_view message);
std::optional<ProtobufField> FindProtobufField(std::string_view message, int id);

std::string Varint(std::uint64_t number);
std::string NumberField(int id, std::uint64_t number);
std::string SignedField(int id, std::int64_t number);
std::string RealField(int id, double real);
std::string BytesField(int id, std::string_view bytes);

// The ids of fields in orc_proto.proto.
namespace orc_field {
inline constexpr int kTailPostscript = 1;
inline constexpr int kTailFooter = 2;
inline constexpr int kFooterContentBytes = 2;
inline constexpr int kFooterStripe = 3;
inline constexpr int kFooterType = 4;
inline constexpr int kFooterNote = 5;
inline constexpr int kFooterRows = 6;
inline constexpr int kFooterStatistics = 7;
inline constexpr int kFooterGroupRows = 8;
inline constexpr int kFooterWriter = 9;
inline constexpr int kFooterCalendar = 11;
inline constexpr int kPostscriptFooterBytes = 1;
inline constexpr int kPostscriptCodec = 2;
inline constexpr int kPostscriptChunkBytes = 3;
inline constexpr int kPostscriptVersion = 4;
inline constexpr int kPostscriptStatisticsBytes = 5;
inline constexpr int kPostscriptWriterVersion = 6;
inline constexpr int kPostscriptMagic = 8000;
// This one is forage's own, and other readers pass over it.
inline constexpr int kPostscriptHiddenStatisticsBytes = 7100;
}  // namespace orc_field

}  // namespace forage
