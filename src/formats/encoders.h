#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "formats/row_encoder.h"
#include "formats/storage_format.h"

namespace forage {

// Shared by the encoders of one write to delimited text that may turn on escaping. They write
// escaped text from the start, as the value that needs it may come last.
struct EscapingTrial {
  std::atomic<bool> doubled_a_backslash = false;
  std::mutex mutex;
  // Set by the first value that needs escaping: the error to give if it cannot be turned on.
  std::optional<Error> first_need;
};

struct EncoderOptions {
  EscapingTrial* escaping_trial = nullptr;
  bool refuses_null_lookalikes = false;
  // The rows go into a container, so a line break inside one does not end it.
  bool keeps_line_breaks = false;
};

// Parquet and ORC get packed rows, for a ColumnarWriter. Refuses a format that cannot be written.
std::unique_ptr<RowEncoder> NewRowEncoder(FileFormat format, const Schema& schema,
                                          const Properties& properties,
                                          const EncoderOptions& options);
// The same for a table, whose SerDe's rows may go into SequenceFiles.
std::unique_ptr<RowEncoder> NewTableEncoder(const StorageFormat& format, const Schema& schema,
                                            const Properties& properties, EncoderOptions options);

}  // namespace forage
