#pragma once

#include <arrow/type_fwd.h>

#include <atomic>
#include <memory>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage {

inline constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

// Replaces what is not UTF-8 by U+FFFD, as Java does.
class TextRepair {
 public:
  // The flag, if not null, is set by the first repair.
  explicit TextRepair(std::atomic<bool>* met_invalid_text) : met_invalid_text_(met_invalid_text) {}

  // The bytes themselves, or a copy that is valid until the next call.
  std::string_view AsUtf8(std::string_view bytes);

 private:
  std::atomic<bool>* met_invalid_text_;
  ByteBuffer repaired_;
};

// In any string, however deeply it is nested.
bool HoldsReplacementCharacter(const std::shared_ptr<arrow::ArrayData>& values);
bool HoldsReplacementCharacter(const arrow::RecordBatch& batch);

}  // namespace forage
