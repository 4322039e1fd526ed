#pragma once

#include <orc/OrcFile.hh>

#include <optional>
#include <string>
#include <vector>

#include "formats/read/conversion.h"
#include "formats/read/local_clock.h"
#include "formats/read/misfits.h"

// From liborc's types and vectors to forage's.
namespace forage {

std::vector<std::string> OrcFieldNames(const orc::Type& type);

// The type in which values are collected. Text is binary, as it has not been validated.
HiveType StoredOrcType(const orc::Type& type, int depth = 0);
// The same, with its text as strings.
HiveType DeclaredOrcType(const orc::Type& type, HiveType stored);
// Makes a string of each binary that is wanted as text. Hive shows its bytes in hexadecimal.
HiveType WithBinaryAsText(const orc::Type& type, HiveType stored, const HiveType& wanted,
                          FieldMatch match);

struct OrcClock {
  LocalClock instants;
  std::optional<LocalClock> writers;  // Unless liborc gives wall-clock times.
  bool has_hybrid_calendar;
  Misfits misfits;
  // Times count from the start of 2015 in the writer's zone. Where liborc takes that for UTC, this
  // is how much later it is.
  std::int64_t epoch_shift_seconds = 0;
};

// The first rows of a vector, as an array of the type from StoredOrcType().
std::shared_ptr<arrow::ArrayData> ConvertOrcValues(const orc::Type& type,
                                                   const orc::ColumnVectorBatch& vector,
                                                   std::int64_t row_count, const HiveType& stored,
                                                   OrcClock& clock);

}  // namespace forage
