#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

// The last entry with the key, if any.
std::optional<Row> FindKey(const VectorReader& keys, RowRange entries, const VectorReader& key,
                           Row key_row) {
  for (const Row entry : entries | std::views::reverse) {
    if (CompareValues(keys, entry, key, key_row) == 0) return entry;
  }
  return std::nullopt;
}

void ArrayElement(KernelCall& call) {
  SetRows(call, 2, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    const std::int64_t index = call.in[1].Integer(row);
    if (index < 0 || std::cmp_greater_equal(index, elements.size())) return call.out.SetNull(row);
    call.out.Copy(row, call.in[0].children()[0], elements.front() + index);
  });
}

void MapValue(KernelCall& call) {
  const VectorReader& map = call.in[0];
  SetRows(call, 2, [&](Row row) {
    const auto entry = FindKey(map.children()[0], map.Elements(row), call.in[1], row);
    if (!entry) return call.out.SetNull(row);
    call.out.Copy(row, map.children()[1], *entry);
  });
}

void MapHasKey(KernelCall& call) {
  const VectorReader& map = call.in[0];
  SetRows(call, 2, [&](Row row) {
    call.out.Set(row, FindKey(map.children()[0], map.Elements(row), call.in[1], row).has_value());
  });
}

// A repeated key keeps its first place and its last value.
class MapWriter {
 public:
  MapWriter(VectorWriter& out, const VectorReader& keys, const VectorReader& values)
      : out_(out), keys_(keys), values_(values) {}

  // `value_shift` leads from a key's row to its value's.
  void Set(Row row, RowRange entries, Row value_shift) {
    sorted_.assign(entries.begin(), entries.end());
    SortRows(keys_, sorted_);
    first_and_last_.clear();
    for (const Row key : sorted_) {
      if (first_and_last_.empty() ||
          CompareValues(keys_, first_and_last_.back().first, keys_, key) != 0) {
        first_and_last_.emplace_back(key, key);
      }
      first_and_last_.back().second = key;
    }
    std::ranges::sort(first_and_last_);
    Row next = out_.SetElements(row, first_and_last_.size());
    for (const auto& [first, last] : first_and_last_) {
      out_.children()[0].Copy(next, keys_, first);
      out_.children()[1].Copy(next++, values_, last + value_shift);
    }
  }

 private:
  VectorWriter& out_;
  const VectorReader& keys_;
  const VectorReader& values_;
  std::vector<Row> sorted_;
  std::vector<std::pair<Row, Row>> first_and_last_;
};

void MapOfArrays(KernelCall& call) {
  MapWriter maps(call.out, call.in[0].children()[0], call.in[1].children()[0]);
  SetRows(call, 2, [&](Row row) {
    const RowRange keys = call.in[0].Elements(row);
    const RowRange values = call.in[1].Elements(row);
    if (keys.size() != values.size()) {
      throw Error({.place = "map_from_arrays", .cause = "the arrays differ in length"});
    }
    maps.Set(row, keys, *values.begin() - *keys.begin());
  });
}

void MapOfEntries(KernelCall& call) {
  const VectorReader& pairs = call.in[0].children()[0];
  MapWriter maps(call.out, pairs.children()[0], pairs.children()[1]);
  SetRows(call, 1, [&](Row row) {
    if (HasNullElement(call.in[0], row)) return call.out.SetNull(row);
    maps.Set(row, call.in[0].Elements(row), 0);
  });
}

// A map's keys or values, or one field of an array's structs.
void Pluck(KernelCall& call) {
  const VectorReader& list = call.in[0];
  const VectorReader& parent = list.kind() == TypeKind::kMap ? list : list.children()[0];
  SetRows(call, 2, [&](Row row) {
    SetArray(call.out, row, parent.children()[call.in[1].Integer(row)], list.Elements(row));
  });
}

// The array, whether to descend, then the fields' positions.
void SortArrayByFields(KernelCall& call) {
  const VectorReader& structs = call.in[0].children()[0];
  std::vector<Row> rows;
  SetRows(call, 1, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    rows.assign(elements.begin(), elements.end());
    StableSort(rows, [&](Row a, Row b) {
      for (const VectorReader& position : std::span(call.in).subspan(2)) {
        const VectorReader& field = structs.children()[position.Integer(row)];
        const auto order = CompareValues(field, a, field, b);
        if (order != 0) return (order < 0) != call.in[1].Get<bool>(row);
      }
      return false;
    });
    SetArray(call.out, row, structs, rows);
  });
}

void WithPositions(KernelCall& call) {
  std::vector<VectorWriter>& fields = call.out.children()[0].children();
  SetRows(call, 1, [&](Row row) {
    const RowRange elements = call.in[0].Elements(row);
    const Row first = call.out.SetElements(row, elements.size());
    for (Row i = 0; i < elements.size(); ++i) {
      fields[0].SetInteger(first + i, i);
      for (std::size_t part = 1; part < fields.size(); ++part) {
        fields[part].Copy(first + i, call.in[0].children()[part - 1], elements.front() + i);
      }
    }
  });
}

void OrNullRow(KernelCall& call) {
  for (const Row row : call.Rows()) {
    if (call.in[0].IsNull(row) || call.in[0].Elements(row).empty()) {
      call.out.children()[0].SetNull(call.out.SetElements(row, 1));
    } else {
      call.out.Copy(row, call.in[0], row);
    }
  }
}

template <bool kGreatest>
void Extreme(KernelCall& call) {
  SetRows(call, call.in.size(), [&](Row row) {
    const auto best = std::ranges::max_element(call.in, [&](const auto& a, const auto& b) {
      return kGreatest ? CompareValues(a, row, b, row) < 0 : CompareValues(a, row, b, row) > 0;
    });
    call.out.Copy(row, *best, row);
  });
}

void PositionAmongArguments(KernelCall& call) {
  for (const Row row : call.Rows()) {
    const auto found = std::find_if(call.in.begin() + 1, call.in.end(), [&](const auto& candidate) {
      return !candidate.IsNull(row) && CompareValues(call.in[0], row, candidate, row) == 0;
    });
    call.out.SetInteger(row, found == call.in.end() ? 0 : found - call.in.begin());
  }
}

void AppendBigEndian(Int128 bits, std::size_t width_bytes, ByteBuffer& key) {
  while (width_bytes-- > 0) key.AppendValue(static_cast<char>(bits >> (8 * width_bytes)));
}

// Bytes that sort as the values do. A first byte tells NULL from a value. Each element starts with
// 1, and 0 ends a list.
void AppendSortKey(const VectorReader& in, Row row, bool nulls_last, ByteBuffer& key) {
  key.AppendValue(in.IsNull(row) == nulls_last);
  if (in.IsNull(row)) return;
  if (in.kind() == TypeKind::kStruct) {
    for (const VectorReader& field : in.children()) AppendSortKey(field, row, nulls_last, key);
  } else if (in.type().IsNested()) {
    for (const Row element : in.Elements(row)) {
      key.AppendValue(true);
      for (const VectorReader& child : in.children())
        AppendSortKey(child, element, nulls_last, key);
    }
    key.AppendValue(false);
  } else if (in.width_bytes() == 0) {
    for (const char byte : in.Text(row)) key.AppendValue(std::array<char, 2>{1, byte});
    key.AppendValue(false);
  } else if (in.type().IsFloating()) {
    const double value = std::isnan(in.Real(row)) ? std::nan("") : in.Real(row) + 0.0;
    const auto bits = std::bit_cast<std::int64_t>(value);
    AppendBigEndian(bits < 0 ? ~bits : bits | INT64_MIN, sizeof bits, key);
  } else {
    AppendBigEndian(in.Wide(row) ^ Int128{1} << (8 * in.width_bytes() - 1), in.width_bytes(), key);
  }
}

void SortKey(KernelCall& call) {
  SetRows(call, 1, [&](Row row) {
    AppendSortKey(call.in[0], row, call.in[1].Get<bool>(row), call.Scratch());
    call.out.SetText(row, call.memory.scratch.view());
  });
}

void AssertTrue(KernelCall& call) {
  for (const Row row : call.Rows()) {
    if (call.in[0].IsNull(row) || !call.in[0].Get<bool>(row)) {
      throw Error({.place = "assert_true", .cause = "the assertion failed"});
    }
    call.out.SetNull(row);
  }
}

void RaiseError(KernelCall& call) {
  if (call.row_count == 0) return;
  throw Error({.place = "raise_error",
               .cause = call.in[0].IsNull(0) ? "NULL" : Printable(call.in[0].Text(0))});
}

constexpr auto kCollectionKernels = std::to_array<Kernel>({
    {"assert_true", AssertTrue, true},
    {"element", ArrayElement},
    {"field", PositionAmongArguments},
    {"greatest", Extreme<true>},
    {"least", Extreme<false>},
    {"map", MapOfArrays},
    {"map_contains_key", MapHasKey},
    {"map_from_entries", MapOfEntries},
    {"map_value", MapValue},
    {"or_null_row", OrNullRow},
    {"pluck", Pluck},
    {"posexplode", WithPositions},
    {"raise_error", RaiseError, true},
    {"sort_array_by", SortArrayByFields},
    {"sort_key", SortKey},
});

}  // namespace

std::span<const Kernel> CollectionKernels() { return kCollectionKernels; }

}  // namespace forage::engine
