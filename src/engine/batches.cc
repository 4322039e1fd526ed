#include "engine/batches.h"

#include <arrow/array/data.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace forage::engine {
namespace {

template <typename Stored>
void FillFixed(const ColumnView& from, std::int64_t first, std::size_t count, VectorWriter& to,
               Row to_row) {
  for (std::size_t i = 0; i < count; ++i) to.SetInteger(to_row + i, from.Value<Stored>(first + i));
}

template <typename Slot>
void CopyNarrowed(const std::uint8_t* __restrict from, std::size_t count, void* __restrict to) {
  for (std::size_t i = 0; i < count; ++i)
    static_cast<Slot*>(to)[i] = LoadUnaligned<Slot>(from + i * sizeof(Int128));
}

// DuckDB keeps a decimal in as few bytes as its precision needs.
void CopyFixed(const std::uint8_t* from, std::size_t width, std::size_t count, void* to,
               std::size_t to_width) {
  if (to_width == 8 && width > 8) return CopyNarrowed<std::int64_t>(from, count, to);
  if (to_width == 4 && width > 4) return CopyNarrowed<std::int32_t>(from, count, to);
  if (to_width == 2 && width > 2) return CopyNarrowed<std::int16_t>(from, count, to);
  std::memcpy(to, from, count * width);
}

// One copy of all the bytes, which the longer strings then point into.
void FillText(const ColumnView& from, std::int64_t first, std::size_t count, VectorWriter& to,
              Row to_row) {
  using Bits = unsigned __int128;
  static constexpr auto kPrefixMasks = [] {
    std::array<Bits, kInlineTextMaxBytes + 1> masks = {};
    for (std::size_t i = 0; i < masks.size(); ++i) masks[i] = (Bits{1} << (8 * i)) - 1;
    return masks;
  }();
  const char* const begin = from.Bytes(first).data();
  const char* const end = begin + (from.End(first + count - 1) - from.Begin(first));
  const char* retained = nullptr;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view text = from.Bytes(first + i);
    if (text.size() > kInlineTextMaxBytes) {
      if (retained == nullptr) retained = to.Retain(to_row + i, {begin, end});
      const auto address = reinterpret_cast<std::uintptr_t>(retained + (text.data() - begin));
      const Bits prefix = LoadUnaligned<std::uint32_t>(text.data());
      to.Set(to_row + i, Bits{address} << 64 | prefix << 32 | text.size());
    } else if (end - text.data() >= std::ptrdiff_t{sizeof(Bits)}) {
      const Bits bytes = LoadUnaligned<Bits>(text.data()) & kPrefixMasks[text.size()];
      to.Set(to_row + i, bytes << 32 | text.size());
    } else {
      to.SetText(to_row + i, text);
    }
  }
}

void FillNested(const ColumnView& from, std::int64_t first, std::size_t count, VectorWriter& to,
                Row to_row) {
  if (from.kind() != TypeKind::kStruct) {
    const std::int32_t begin = from.Begin(first);
    const std::size_t element_count = from.End(first + count - 1) - begin;
    const Row base = to.AddElements(element_count);
    for (std::size_t i = 0; i < count; ++i) {
      const Row length = from.End(first + i) - from.Begin(first + i);
      to.Set(to_row + i, duckdb_list_entry{base + (from.Begin(first + i) - begin), length});
    }
    first = begin;
    count = element_count;
    to_row = base;
  }
  for (std::size_t i = 0; i < from.children().size(); ++i) {
    FillVector(from.children()[i], first, count, to.children()[i], to_row);
  }
}

template <typename Append>
void AppendEach(const VectorReader& from, RowRange rows, ColumnBuilder& to, Append append) {
  for (const Row row : rows) {
    if (from.IsNull(row)) {
      to.AppendNull();
    } else {
      append(row);
    }
  }
}

template <typename Stored>
void AppendFixed(const VectorReader& from, RowRange rows, ColumnBuilder& to) {
  AppendEach(from, rows, to, [&](Row row) { to.Append(from.Get<Stored>(row)); });
}

void AppendText(std::string_view text, ColumnBuilder& to) {
  constexpr std::size_t kShortBytes = kInlineTextMaxBytes;
  ByteBuffer& bytes = to.bytes();
  if (text.size() <= kShortBytes) {  // A copy of fixed size needs no call.
    char* const room = bytes.Room(kShortBytes);
    std::memcpy(room, text.data(), kShortBytes);
    bytes.Keep(room + text.size());
  } else {
    bytes.Append(text);
  }
  to.Append(static_cast<std::int32_t>(bytes.size()));
}

// An expression may make such a map, but Arrow cannot hold one.
void RefuseNullKeys(const VectorReader& keys, RowRange entries) {
  if (!keys.MayBeNull() || std::ranges::none_of(entries, [&](Row at) { return keys.IsNull(at); }))
    return;
  throw Error({.cause = "a map with a NULL key cannot be stored or shown",
               .fix = "replace the key with nvl(), or drop it with map_filter()"});
}

}  // namespace

void FillVector(const ColumnView& from, std::int64_t first, std::size_t count, VectorWriter& to,
                Row to_row) {
  if (count == 0) return;
  const std::size_t width = FixedWidthOf(from.kind());
  if (from.type().IsNested()) {
    FillNested(from, first, count, to, to_row);
  } else if (from.kind() == TypeKind::kBoolean) {
    for (std::size_t i = 0; i < count; ++i) to.Set(to_row + i, from.Boolean(first + i));
  } else if (width == 16) {
    FillFixed<Int128>(from, first, count, to, to_row);
  } else if (width == 8) {
    FillFixed<std::int64_t>(from, first, count, to, to_row);
  } else if (width == 4) {
    FillFixed<std::int32_t>(from, first, count, to, to_row);
  } else if (width == 2) {
    FillFixed<std::int16_t>(from, first, count, to, to_row);
  } else if (width == 1) {
    FillFixed<std::int8_t>(from, first, count, to, to_row);
  } else if (from.kind() != TypeKind::kVoid) {
    FillText(from, first, count, to, to_row);
  }
  for (std::size_t i = 0; from.MayBeNull() && i < count; ++i) {
    if (from.IsNull(first + i)) to.SetNull(to_row + i);
  }
}

void FillWholeVector(const HiveType& type, const arrow::ArrayData& from, std::int64_t first,
                     std::size_t count, duckdb_vector to) {
  VectorWriter writer(type, to);
  const std::int64_t start = from.offset + first;
  if (const std::size_t width = FixedWidthOf(type.kind); width > 0) {
    CopyFixed(from.buffers[1]->data() + start * width, width, count, duckdb_vector_get_data(to),
              writer.width_bytes());
  } else if (type.IsText() || type.kind == TypeKind::kBinary) {
    FillText(ColumnView(type, from), first, count, writer, 0);
  } else {
    return FillVector(ColumnView(type, from), first, count, writer, 0);
  }
  if (!from.MayHaveNulls()) return;
  // Both keep a bit for each row that is not NULL.
  duckdb_vector_ensure_validity_writable(to);
  arrow::internal::CopyBitmap(from.buffers[0]->data(), start, static_cast<std::int64_t>(count),
                              reinterpret_cast<std::uint8_t*>(duckdb_vector_get_validity(to)), 0);
}

void AppendVector(const VectorReader& from, RowRange rows, ColumnBuilder& to) {
  if (from.type().IsNested()) {
    return AppendEach(from, rows, to, [&](Row row) {
      const RowRange members =
          from.kind() == TypeKind::kStruct ? RowRange(row, row + 1) : from.Elements(row);
      if (from.kind() == TypeKind::kMap) RefuseNullKeys(from.children()[0], members);
      for (std::size_t i = 0; i < from.children().size(); ++i) {
        AppendVector(from.children()[i], members, to.children()[i]);
      }
      to.EndValue();
    });
  }
  if (from.kind() == TypeKind::kDecimal) {
    return AppendEach(from, rows, to, [&](Row row) { to.Append(from.Wide(row)); });
  }
  switch (from.width_bytes()) {
    case 1:
      return AppendFixed<std::int8_t>(from, rows, to);
    case 2:
      return AppendFixed<std::int16_t>(from, rows, to);
    case 4:
      return AppendFixed<std::int32_t>(from, rows, to);
    case 8:
      return AppendFixed<std::int64_t>(from, rows, to);
    case 16:
      return AppendFixed<Int128>(from, rows, to);
    default:
      return AppendEach(from, rows, to, [&](Row row) { AppendText(from.Text(row), to); });
  }
}

}  // namespace forage::engine
