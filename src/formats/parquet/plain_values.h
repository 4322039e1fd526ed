#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/parquet/leaf_shredder.h"
#include "formats/write/hive_time_encoder.h"

// Parquet's PLAIN encoding: numbers as they lie in memory, and text after a 32-bit length.
// A boolean takes a whole byte here, until its page is complete.
namespace forage {

// This many bytes past the end of plain values must be readable.
inline constexpr std::size_t kPlainSlackBytes = 32;

// Of one value. 0 if each has its own length.
std::size_t PlainWidth(const parquet::ColumnDescriptor& column);

// Calls `visit` with each value, which lacks its length.
void ForEachPlainValue(std::string_view plain, std::size_t width, const auto& visit) {
  for (const char* at = plain.begin(); at != plain.end();) {
    const std::size_t size = width > 0 ? width : LoadUnaligned<std::uint32_t>(at);
    if (width == 0) at += sizeof(std::uint32_t);
    visit(std::string_view(at, size));
    at += size;
  }
}

// What a file's footer says of its INT96 timestamps.
struct Int96Findings {
  // The longest fraction. Up to 6, a reader that keeps microseconds loses nothing.
  int fraction_digits = 0;
  bool has_other_offsets = false;
};

// How a file's dates and INT96 timestamps are stored.
struct ParquetZone {
  std::string name;  // Empty for wall-clock times.
  std::optional<HiveRelease> release;
  std::int32_t standard_offset_seconds = 0;
};

// Converts a batch's values to their stored types. One per thread.
class PlainEncoder {
 public:
  explicit PlainEncoder(const ParquetZone& zone) : zone_(zone) {}

  // Those that were shredded last.
  void Append(const LeafShredder& shredded, ByteBuffer& out);

  const Int96Findings& findings() const { return findings_; }

 private:
  void AppendTimestamps(const LeafShredder& shredded, ByteBuffer& out);
  parquet::Int96 ToInt96(Timestamp time, HiveTimeEncoder* instants);
  // Null for wall-clock times.
  HiveTimeEncoder* Instants();

  const ParquetZone& zone_;
  std::optional<HiveTimeEncoder> instants_;
  Int96Findings findings_;
};

}  // namespace forage
