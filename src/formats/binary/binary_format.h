#pragma once

#include <memory>
#include <optional>

#include "formats/encoders.h"
#include "formats/read/line_decoder.h"

// Hive's LazyBinary encoding: whole rows for LazyBinarySerDe, and an RCFile's cells for
// LazyBinaryColumnarSerDe. It stores no types, so a file reads only with those that wrote it.
namespace forage {

// The zone in which Hive 1 and 2 turn timestamps into instants. Hive 3 and 4 store wall-clock times
// on the Gregorian calendar, which the value kBinaryWallClock stands for.
inline constexpr const char* kBinaryTimesProperty = "forage.lazybinary.timestamps";
inline constexpr const char* kBinaryWallClock = "wall-clock";

// With this property, the last column is a string that is not NULL if a row has more fields than
// the columns before it. No table stores it.
inline constexpr const char* kBinaryRestProperty = "forage.lazybinary.shows.rest";

std::unique_ptr<LineDecoder> NewBinaryRowDecoder(const FileRead& read, ColumnPositions positions);

std::unique_ptr<RowEncoder> NewBinaryRowEncoder(const Schema& schema, const Properties& properties,
                                                const EncoderOptions& options);
// Rows for a ContainerWriter.
std::unique_ptr<RowEncoder> NewBinaryCellEncoder(const Schema& schema, const Properties& properties,
                                                 const EncoderOptions& options);

// Whether a value that was stored as one type can be read as the other.
bool BinarySurvivesWidening(const HiveType& from, const HiveType& to);
// The first column whose new type would misread LazyBinary files. Nothing for other formats.
std::optional<std::size_t> FindMisreadColumn(const StorageFormat& format, const Schema& before,
                                             const Schema& after);

}  // namespace forage
