#include "formats/write/columnar_writer.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "formats/write/packed_rows.h"

namespace forage {

void AppendingFile::Write(std::string_view bytes) {
  constexpr std::size_t kAppendBytes = 1 << 20;
  size_bytes_ += std::ssize(bytes);
  pending_.Append(bytes);
  if (pending_.size() < kAppendBytes) return;
  files_.Append(path_, pending_.view());
  pending_.Truncate(0);
}

void AppendingFile::Flush() {
  files_.Append(path_, pending_.view());
  pending_ = {};
}

bool RepeatsOften(const ColumnView& column, std::int64_t rows) {
  const auto stride = static_cast<std::int64_t>(std::sqrt(rows) / 4) + 1;
  std::vector<std::size_t> hashes;
  ByteBuffer value;
  for (std::int64_t row = 0; row < rows; row += stride) {
    if (column.IsNull(row)) continue;
    value.Truncate(0);
    PackValue(column, row, value);
    hashes.push_back(std::hash<std::string_view>()(value.view()));
  }
  std::ranges::sort(hashes);
  const auto repeats = static_cast<std::int64_t>(std::ranges::unique(hashes).size());
  // A sample of n from d values has about n² / 2d repeats. A dictionary pays once d < rows / 8.
  const std::int64_t sampled = std::ssize(hashes);
  return repeats * 2 > sampled || repeats * rows > 4 * sampled * sampled;
}

}  // namespace forage
