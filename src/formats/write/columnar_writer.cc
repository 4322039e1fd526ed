#include "formats/write/columnar_writer.h"

#include <bit>
#include <cmath>
#include <vector>

#include "formats/write/packed_rows.h"

namespace forage {

void AppendingFile::Write(std::string_view bytes) {
  constexpr std::size_t kAppendBytes = 1 << 20;
  size_bytes_ += std::ssize(bytes);
  if (bytes.size() >= kAppendBytes / 2) {  // It is not worth a copy.
    if (pending_.size() > 0) Flush();
    return files_.Append(path_, bytes);
  }
  pending_.Append(bytes);
  if (pending_.size() >= kAppendBytes) Flush();
}

void AppendingFile::Flush() {
  files_.Append(path_, pending_.view());
  pending_ = {};
}

bool RepeatsOften(const ColumnView& column, std::int64_t rows) {
  const auto stride = static_cast<std::int64_t>(std::sqrt(rows) / 4) + 1;
  std::vector<std::size_t> hashes(std::bit_ceil<std::size_t>(4 * (rows / stride + 1)));
  std::int64_t sampled = 0;
  std::int64_t repeats = 0;
  const bool has_bytes = column.type().IsText() || column.kind() == TypeKind::kBinary;
  ByteBuffer value;
  for (std::int64_t row = 0; row < rows; row += stride) {
    if (column.IsNull(row)) continue;
    value.Truncate(0);
    if (!has_bytes) PackValue(column, row, value);
    const std::size_t hash =
        std::hash<std::string_view>()(has_bytes ? column.Bytes(row) : value.view()) | 1;
    std::size_t slot = hash >> 1;
    while (hashes[slot &= hashes.size() - 1] != 0 && hashes[slot] != hash) ++slot;
    repeats += std::exchange(hashes[slot], hash) == hash ? 1 : 0;
    ++sampled;
  }
  // A sample of n from d values has about n² / 2d repeats. A dictionary pays once d < rows / 8.
  return repeats * 2 > sampled || repeats * rows > 4 * sampled * sampled;
}

}  // namespace forage
