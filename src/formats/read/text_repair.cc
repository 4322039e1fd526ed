#include "formats/read/text_repair.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"

namespace forage {
namespace {

struct Utf8Sequence {
  std::size_t size = 1;
  bool is_valid = false;
};

// A character, or the longest start of one.
Utf8Sequence FirstSequence(std::string_view bytes) {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(bytes[index]); };
  const unsigned lead = byte(0);
  if (lead < 0xC2 || lead > 0xF4) return {1, lead < 0x80};
  const std::size_t whole = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned most = lead == 0xF4 ? 0x8F : 0xBF;
  std::size_t size = 1;
  while (size < whole && size < bytes.size() && byte(size) >= least && byte(size) <= most) {
    ++size;
    least = 0x80;
    most = 0xBF;
  }
  return {size, size == whole && !(lead == 0xED && byte(1) >= 0xA0)};
}

}  // namespace

std::string_view TextRepair::AsUtf8(std::string_view bytes) {
  if (IsValidUtf8(bytes)) return bytes;
  if (met_invalid_text_ != nullptr) met_invalid_text_->store(true, std::memory_order_relaxed);
  repaired_.Truncate(0);
  while (!bytes.empty()) {
    const Utf8Sequence sequence = FirstSequence(bytes);
    repaired_.Append(sequence.is_valid ? bytes.substr(0, sequence.size) : kReplacementCharacter);
    bytes.remove_prefix(sequence.size);
  }
  return repaired_.view();
}

bool HoldsReplacementCharacter(const std::shared_ptr<arrow::ArrayData>& values) {
  if (values->type->id() != arrow::Type::STRING) {
    return std::ranges::any_of(values->child_data,
                               [](const auto& child) { return HoldsReplacementCharacter(child); });
  }
  const arrow::StringArray texts(values);
  for (std::int64_t row = 0; row < texts.length(); ++row) {
    if (texts.GetView(row).find(kReplacementCharacter) != std::string_view::npos) return true;
  }
  return false;
}

bool HoldsReplacementCharacter(const arrow::RecordBatch& batch) {
  return std::ranges::any_of(batch.column_data(),
                             [](const auto& column) { return HoldsReplacementCharacter(column); });
}

}  // namespace forage
