#pragma once

#include <span>

#include "formats/avro/avro_coding.h"
#include "formats/avro/avro_resolution.h"
#include "formats/avro/avro_times.h"
#include "formats/read/local_clock.h"
#include "formats/read/misfits.h"

namespace forage::avro {

// Decodes records straight into columns. One per thread.
class RecordDecoder {
 public:
  RecordDecoder(const TimeRules& times, Misfits misfits)
      : clock_(times.zone, /*has_early_history=*/!times.has_hybrid_calendar),
        has_hybrid_calendar_(times.has_hybrid_calendar),
        misfits_(misfits) {}

  // Appends one value to each column. `record` is a plan from ResolveRecord(). An Error names the
  // column, and the builders are then of no more use.
  void Decode(const Step& record, Decoder& in, std::span<ColumnBuilder> columns);

 private:
  void Append(const Step& step, Decoder& in, ColumnBuilder& column);
  void AppendOther(const Step& step, Decoder& in, ColumnBuilder& column);
  void AppendDecimal(const Step& step, std::string_view bytes, ColumnBuilder& column) const;
  void AppendDate(std::int64_t days, ColumnBuilder& column) const;
  void AppendTimestamp(std::int64_t count, TimeUnit unit, ColumnBuilder& column);

  LocalClock clock_;
  bool has_hybrid_calendar_;
  Misfits misfits_;
};

}  // namespace forage::avro
