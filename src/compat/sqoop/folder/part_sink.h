#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "compat/sqoop/folder/folder_import.h"
#include "compat/sqoop/folder/split_ranges.h"
#include "formats/row_encoder.h"

namespace forage {

// Encodes rows into the parts that their split column puts them in. It takes one writer.
class PartSink : public Sink {
 public:
  // The encoder and the parts must outlive it.
  PartSink(Schema schema, Splitting splitting, RowEncoder& encoder, PartFiles& parts);

  std::unique_ptr<BatchWriter> NewWriter() override;
  // Hands the last rows to the parts, which the caller publishes.
  void Finish();

 private:
  struct HeldBatch {
    Batch batch;
    std::int64_t first_row;
  };

  void Take(const Batch& batch, std::int64_t first_row);
  void Widen(const ColumnView& keys, std::int64_t rows);
  void Begin(bool knows_bounds);
  void Encode(const Batch& batch, std::int64_t first_row);

  Schema schema_;
  Splitting splitting_;
  RowEncoder& encoder_;
  PartFiles& parts_;
  std::optional<Int128> min_;
  std::optional<Int128> max_;
  std::vector<HeldBatch> held_;
  std::int64_t held_bytes_ = 0;
  std::optional<SplitRanges> ranges_;
  std::size_t part_count_ = 0;  // 0 while rows are held back.
  std::size_t batches_dealt_ = 0;
};

}  // namespace forage
