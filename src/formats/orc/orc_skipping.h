#pragma once

#include <orc/OrcFile.hh>

#include <deque>
#include <functional>
#include <map>

#include "formats/bounds/bounds_filter.h"
#include "formats/read/file_reader.h"

namespace forage {

// By their positions in the file.
struct OrcRowRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  bool IsEmpty() const { return begin == end; }
};

// What the file's statistics say about a column, less all that its writer may have got wrong.
ColumnBounds OrcFileBounds(const orc::Reader& file, const orc::Type& column);

// Finds the rows to read: those of the read's stripes, less the stripes and row groups whose
// statistics fail its filter.
class OrcSkipping {
 public:
  // Both must outlive it.
  OrcSkipping(const orc::Reader& file, const FileRead& read, bool uses_filter)
      : file_(file), read_(read), filter_(uses_filter ? read.filter : nullptr) {}

  // Call it for each column first. `stored` is null if the file lacks it.
  void AddColumn(const WantedColumn& wanted, const orc::Type* stored);

  // In the file's order, and empty at the end. Each lies in one stripe.
  OrcRowRange NextRange();
  // Of the read's first stripe, whether or not that is skipped. NextRange() finds it.
  std::int64_t first_row() const { return first_row_; }

 private:
  using BoundsOf = std::function<ColumnBounds(const orc::Type& column)>;

  bool MayMatch(const BoundsOf& bounds_of) const;
  void AddRanges(std::uint64_t stripe, OrcRowRange rows);

  const orc::Reader& file_;
  const FileRead& read_;
  const BoundsFilter* filter_;
  std::map<std::size_t, const orc::Type*> columns_;  // By their positions in the table.
  std::uint64_t next_stripe_ = 0;
  std::int64_t next_stripe_row_ = 0;
  std::int64_t first_row_ = 0;
  std::deque<OrcRowRange> ranges_;
};

}  // namespace forage
