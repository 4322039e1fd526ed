#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "connectors/mysql/charset.h"
#include "connectors/mysql/read_request.h"
#include "types/column_builder.h"
#include "types/stream.h"

namespace forage::mysql {

// Turns row packets into batches.
class RowDecoder {
 public:
  struct Field {
    ResultColumn result;
    Charset* charset = nullptr;  // Null for UTF-8.
    ZeroDatePolicy zero_date_policy = ZeroDatePolicy::kNull;
    std::int64_t zero_dates = 0;
  };

  explicit RowDecoder(std::vector<Field> fields, bool counts_unfit_values = false);

  // Takes a row of the binary protocol. Throws, naming the row and the column, on a value that Hive
  // cannot hold, unless those are counted.
  void Decode(std::string_view packet);
  // The same for a row of the text protocol.
  void DecodeText(std::string_view packet);

  std::int64_t pending_rows() const { return pending_rows_; }
  Batch Finish();

  const std::vector<Field>& fields() const { return fields_; }
  const UnfitValues& unfit() const { return unfit_; }

 private:
  void MeetUnfitValue(const Error& error, std::size_t field, std::int64_t pending_row);
  void CheckUtf8(const arrow::RecordBatch& batch);

  std::vector<Field> fields_;
  Schema schema_;
  BatchBuilder builder_;
  bool counts_unfit_values_;
  UnfitValues unfit_;
  std::int64_t finished_rows_ = 0;
  std::int64_t pending_rows_ = 0;
};

}  // namespace forage::mysql
