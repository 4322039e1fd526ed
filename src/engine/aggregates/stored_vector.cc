#include "engine/aggregates/stored_vector.h"

#include <algorithm>

namespace forage::engine {

StoredVector::StoredVector(const HiveType& type) : type_(&type) {
  children_.reserve(type.children.size());
  for (const HiveType& child : type.children) children_.emplace_back(child);
}

void StoredVector::Append(const VectorReader& from, Row row) {
  const bool is_null = from.IsNull(row);
  if (is_null || !validity_.empty()) validity_.resize(size_ / 64 + 1, UINT64_MAX);
  if (is_null) validity_.back() &= ~(std::uint64_t{1} << size_ % 64);
  ++size_;
  if (from.width_bytes() > 0) {
    slots_.Append(from.Slot(row));
  } else if (from.kind() == TypeKind::kStruct) {
    for (std::size_t i = 0; i < children_.size(); ++i) children_[i].Append(from.children()[i], row);
  } else if (is_null) {
    slots_.AppendValue(duckdb_list_entry{});  // Also an empty string.
  } else if (children_.empty()) {
    AppendText(from, row);
  } else {
    slots_.AppendValue(duckdb_list_entry{children_[0].size(), from.Elements(row).size()});
    for (std::size_t i = 0; i < children_.size(); ++i) {
      for (const Row element : from.Elements(row)) children_[i].Append(from.children()[i], element);
    }
  }
}

void StoredVector::AppendText(const VectorReader& from, Row row) {
  constexpr std::size_t kBlockBytesMax = 256 << 10;
  auto slot = from.Get<duckdb_string_t>(row);
  const std::string_view text = from.Text(row);
  if (text.size() > kInlineTextMaxBytes) {
    if (texts_.empty() || texts_.front().capacity() - texts_.front().size() <= text.size()) {
      const std::size_t last = texts_.empty() ? text.size() : texts_.front().capacity();
      texts_.emplace_front().Room(std::max(text.size(), std::min(2 * last, kBlockBytesMax)));
    }
    slot.value.pointer.ptr = texts_.front().Room(text.size());
    texts_.front().Append(text);
  }
  slots_.AppendValue(slot);
}

VectorReader StoredVector::Reader() const {
  std::vector<VectorReader> children;
  children.reserve(children_.size());
  for (const StoredVector& child : children_) children.push_back(child.Reader());
  return {*type_, size_, slots_.view().data(), validity_.empty() ? nullptr : validity_.data(),
          std::move(children)};
}

}  // namespace forage::engine
