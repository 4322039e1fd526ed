#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/read/misfits.h"
#include "types/column_builder.h"

namespace parquet {
class ColumnDescriptor;
class ColumnReader;
class RowGroupReader;
}  // namespace parquet

namespace forage {

// How a Parquet file's writer meant the timestamps of one physical type.
struct ParquetTimeRules {
  std::string zone;  // Of instants. Empty for the machine's.
  bool has_hybrid_calendar = false;
  bool has_early_history = false;  // As in TimeZone::WithEarlyHistory().
};

// How a Parquet file's writer meant its dates and timestamps.
struct ParquetClock {
  ParquetTimeRules int96;
  ParquetTimeRules int64_instants;
  bool int96_is_instant = false;
  std::optional<bool> int64_is_instant;  // Unset, each column says so itself.
  bool has_hybrid_dates = false;
  Misfits misfits = Misfits::kBecomeNull;
};

// With all `digits` of the fraction, as MySQL shows a TIME. `count` is in units of the last one.
std::string TimeOfDayText(std::int64_t count, int digits);
// Of sixteen bytes: in lower case, with hyphens.
std::string UuidText(std::string_view bytes);

// One of a Parquet file's physical columns, as a series of entries. Each has a definition and a
// repetition level, and those that are fully defined have a value.
class ParquetLeaf {
 public:
  // A time of day and a decimal of over 38 digits become text. Refuses an interval.
  static std::unique_ptr<ParquetLeaf> New(const parquet::ColumnDescriptor& column,
                                          const ParquetClock& clock);
  // Sixteen bytes become text.
  static std::unique_ptr<ParquetLeaf> NewForUuids(const parquet::ColumnDescriptor& column);
  virtual ~ParquetLeaf() = default;

  // What AppendEntries() appends.
  const HiveType& type() const { return type_; }

  // Moves on to another row group.
  void Start(parquet::RowGroupReader& group, int column);

  bool HasEntry() { return next_ < count_ || Refill(); }
  // Of the next entry. These throw if there is none.
  std::int16_t Definition() { return definitions_[Next()]; }
  std::int16_t Repetition() { return repetitions_[Next()]; }

  void SkipUndefinedEntry();
  void SkipEntries(std::int64_t count);
  // An entry with no value gives NULL.
  void AppendEntries(std::int64_t count, ColumnBuilder& column);

 protected:
  ParquetLeaf(HiveType type, std::int16_t full_definition);

 private:
  virtual std::int64_t Read(parquet::ColumnReader& reader, std::int64_t count,
                            std::int16_t* definitions, std::int16_t* repetitions) = 0;
  virtual void AppendValues(std::int64_t count, ColumnBuilder& column) = 0;
  // Of those that Read() gave.
  virtual void SkipValues(std::int64_t count) = 0;
  // Returns how many entries there were.
  virtual std::int64_t SkipUnread(parquet::ColumnReader& reader, std::int64_t count) = 0;

  bool Refill();
  std::int64_t Next();
  void SkipInPage(std::int64_t count);

  HiveType type_;
  std::int16_t full_definition_;
  std::shared_ptr<parquet::ColumnReader> reader_;
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  std::int64_t count_ = 0;
  std::int64_t next_ = 0;
  std::int64_t unread_in_page_ = 0;
  std::int64_t entries_to_pass_ = 0;  // Pages that lie within these are not decompressed.
};

}  // namespace forage
