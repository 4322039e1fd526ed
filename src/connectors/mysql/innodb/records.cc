#include "connectors/mysql/innodb/records.h"

#include <algorithm>

namespace forage::innodb {
namespace {

// Of an index page.
constexpr std::size_t kHeapTopAt = 40;
constexpr std::size_t kHeapCountAt = 42;
constexpr std::size_t kGarbageBytesAt = 46;
constexpr std::uint32_t kCompactFlag = 0x8000;
constexpr std::size_t kInfimumAt = 99;
constexpr std::size_t kSupremumAt = 112;
constexpr std::size_t kHeapAt = 120;

// A record's values follow its origin. Before that lie, going backwards: five fixed bytes, perhaps
// a version or a count of fields, a bit for each field that may be NULL, and the lengths.
constexpr std::size_t kFixedHeaderBytes = 5;
constexpr std::uint32_t kDeletedFlag = 0x20;
constexpr std::uint32_t kVersionFlag = 0x40;
constexpr std::uint32_t kFieldCountFlag = 0x80;

constexpr std::size_t kLargeDefaultBytes = 1024;

// Calls `visit` with each record's origin. It returns the record's size, and these must add up to
// what the page declares: so a record that is read by the wrong definition does not pass.
template <typename Visit>
void ForEachRecord(const Page& page, const Visit& visit) {
  if ((Read16(page.at(kHeapCountAt)) & kCompactFlag) == 0)
    FailUnsupported("tables with ROW_FORMAT=REDUNDANT");
  const std::size_t heap_top = Read16(page.at(kHeapTopAt));
  if (heap_top > page.bytes.size() - kPageTrailerBytes)
    FailDamaged("its records overflow the page");
  const std::uint32_t status = LevelOf(page) == 0 ? 0 : 1;
  const auto after = [&](std::size_t origin) {
    return (origin + Read16(page.at(origin - 2))) & (page.bytes.size() - 1);
  };
  std::size_t origin = after(kInfimumAt);
  std::size_t used_bytes = kHeapAt + Read16(page.at(kGarbageBytesAt));
  for (std::uint32_t left = RecordCountOf(page); left > 0; --left, origin = after(origin)) {
    if (origin < kHeapAt + kFixedHeaderBytes || origin >= heap_top ||
        (Read8(page.at(origin - 3)) & 7) != status)
      FailDamaged("its list of records is broken");
    used_bytes += visit(origin);
  }
  if (origin != kSupremumAt) FailDamaged("its list of records is broken");
  if (used_bytes != heap_top) FailDamaged("its records do not fit the table's definition");
}

// The byte before `start`, which moves back to it.
inline std::uint32_t TakeHeaderByte(const Page& page, std::size_t& start) {
  if (start <= kHeapAt) FailDamaged("a record starts outside the page");
  return Read8(page.at(--start));
}

}  // namespace

RecordParser::RecordParser(const IndexShape& shape, const std::vector<std::size_t>& wanted)
    : shape_(shape), stride_(wanted.size() + 1), cell_of_(shape.fields.size(), wanted.size()) {
  for (std::size_t i = 0; i < wanted.size(); ++i) cell_of_[wanted[i]] = i;
  int last_version = 0;
  for (const FieldShape& field : shape.fields) {
    if (field.added_in == 0) ++first_version_fields_;
    last_version = std::max({last_version, field.added_in,
                             field.dropped_in == FieldShape::kNever ? 0 : field.dropped_in});
  }
  unmarked_ = MakeLayout(0, first_version_fields_ - shape.appended_fields);
  by_version_.resize(last_version + 1);
  by_field_count_.resize(first_version_fields_ + 1);
}

RecordParser::Layout RecordParser::MakeLayout(int version, std::size_t field_count) const {
  Layout layout;
  std::size_t nullable = 0;
  for (std::size_t i = 0; i < shape_.fields.size(); ++i) {
    const FieldShape& field = shape_.fields[i];
    const bool is_wanted = cell_of_[i] != stride_ - 1;
    if (i >= field_count || field.added_in > version || field.dropped_in <= version) {
      if (!is_wanted) continue;
      if (!field.default_value && !field.is_null_by_default)
        FailDamaged("a record lacks a column that has no default");
      Cell& cell = layout.defaults.emplace_back(cell_of_[i], Cell()).second;
      if (!field.default_value) continue;
      ByteBuffer& bytes = layout.default_bytes.emplace_back();
      bytes.Append(*field.default_value);
      bytes.Room(kSlackBytes);
      cell = {bytes.data(), static_cast<std::uint32_t>(bytes.size()), Cell::State::kWhole};
      layout.has_large_default |= bytes.size() > kLargeDefaultBytes;
    } else if (!is_wanted && !field.is_nullable && field.fixed_bytes != 0) {
      layout.last_skipped_bytes += field.fixed_bytes;
    } else {
      layout.steps.push_back({std::exchange(layout.last_skipped_bytes, 0), field.fixed_bytes,
                              cell_of_[i], field.is_nullable, field.may_be_long});
      nullable += field.is_nullable ? 1 : 0;
    }
  }
  layout.null_bytes = (nullable + 7) / 8;
  return layout;
}

const RecordParser::Layout& RecordParser::MarkedLayout(const Page& page, std::size_t origin,
                                                       std::size_t& header_start) {
  const bool has_version = (Read8(page.at(origin - kFixedHeaderBytes)) & kVersionFlag) != 0;
  std::size_t number = TakeHeaderByte(page, header_start);
  if (!has_version && number >= 0x80)
    number = (number & 0x7F) << 8 | TakeHeaderByte(page, header_start);
  std::vector<std::optional<Layout>>& layouts = has_version ? by_version_ : by_field_count_;
  if (number >= layouts.size()) FailDamaged("a record is newer than the table's definition");
  std::optional<Layout>& layout = layouts[number];
  if (!layout) {
    layout = has_version ? MakeLayout(static_cast<int>(number), shape_.fields.size())
                         : MakeLayout(0, number);
  }
  return *layout;
}

// Returns the record's size.
[[gnu::always_inline]] inline std::size_t RecordParser::ReadFields(const Page& page,
                                                                   std::size_t origin,
                                                                   std::size_t header_start,
                                                                   const Layout& layout,
                                                                   Cell* row) {
  if (header_start < kHeapAt + layout.null_bytes) FailDamaged("a record starts outside the page");
  const char* null_bits = page.at(header_start - 1);
  header_start -= layout.null_bytes;
  std::size_t nullable = 0;
  std::size_t end = origin;
  for (const Step step : layout.steps) {
    end += step.skipped_bytes;
    if (step.is_nullable) {
      const bool is_null = (Read8(null_bits - nullable / 8) >> (nullable % 8) & 1) != 0;
      ++nullable;
      if (is_null) {
        row[step.cell].state = Cell::State::kNull;
        continue;
      }
    }
    std::uint32_t size = step.fixed_bytes;
    Cell::State state = Cell::State::kWhole;
    if (size == 0) {
      size = TakeHeaderByte(page, header_start);
      if (size >= 0x80 && step.may_be_long) {
        if ((size & 0x40) != 0) {
          state = Cell::State::kOffPage;
          has_large_values_ = true;
        }
        size = (size & 0x3F) << 8 | TakeHeaderByte(page, header_start);
      }
    }
    row[step.cell] = {page.at(end), size, state};
    end += size;
  }
  end += layout.last_skipped_bytes;
  if (end > page.bytes.size() - kPageTrailerBytes) FailDamaged("a record ends outside the page");
  return end - header_start;
}

std::vector<std::uint32_t> RecordParser::Children(const Page& page) {
  // The key and a page's number, under as many NULL bits as the table first had.
  Layout layout{.null_bytes = unmarked_.null_bytes};
  for (std::size_t i = 0; i < shape_.key_fields; ++i)
    layout.steps.push_back(
        {0, shape_.fields[i].fixed_bytes, 0, false, shape_.fields[i].may_be_long});
  layout.steps.push_back({0, sizeof(std::uint32_t), 0, false, false});
  std::vector<std::uint32_t> children;
  ForEachRecord(page, [&](std::size_t origin) {
    Cell last;
    const std::size_t size = ReadFields(page, origin, origin - kFixedHeaderBytes, layout, &last);
    children.push_back(Read32(last.data));
    return size;
  });
  return children;
}

std::size_t RecordParser::ParseLeaf(const Page& page) {
  const std::size_t records = RecordCountOf(page);
  if (records * kFixedHeaderBytes > page.bytes.size()) FailDamaged("its records overflow the page");
  if (cells_.size() < records * stride_) cells_.resize(records * stride_);
  has_large_values_ = unmarked_.has_large_default;
  Cell* row = cells_.data();
  ForEachRecord(page, [&](std::size_t origin) {
    std::size_t header_start = origin - kFixedHeaderBytes;
    const std::uint32_t flags = Read8(page.at(header_start));
    const Layout& layout = (flags & (kVersionFlag | kFieldCountFlag)) == 0
                               ? unmarked_
                               : MarkedLayout(page, origin, header_start);
    const std::size_t size = ReadFields(page, origin, header_start, layout, row);
    for (const auto& [cell, value] : layout.defaults) row[cell] = value;
    if ((flags & kDeletedFlag) == 0) row += stride_;
    return size;
  });
  return (row - cells_.data()) / stride_;
}

}  // namespace forage::innodb
