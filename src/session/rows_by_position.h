#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/byte_buffer.h"
#include "storage/scratch_array.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/stream.h"

namespace forage {

// Groups of rows that arrive in any order, and are read back in the order of their positions. Past
// a limit of memory they wait in a scratch file.
class RowsByPosition {
 private:
  // The rows of one group in a range of positions, few enough to sort in memory.
  struct Range {
    std::string held;
    std::vector<std::pair<std::size_t, std::size_t>> spilled;  // Offsets and sizes.
  };
  using Group = std::map<std::uint64_t, Range>;

 public:
  explicit RowsByPosition(std::filesystem::path scratch_folder,
                          std::size_t held_bytes_max = 32 << 20)
      : scratch_folder_(std::move(scratch_folder)), held_bytes_max_(held_bytes_max) {}

  std::size_t NewGroup();
  // Takes the row's values in the `chosen` columns, of which there is at least one.
  void Add(std::size_t group, std::uint64_t position, const std::vector<ColumnView>& columns,
           const std::vector<std::size_t>& chosen, std::int64_t row);

  // For use after the last Add(). Several may read at once.
  class Reader {
   public:
    Reader(const RowsByPosition& rows, std::size_t group, const Schema& schema);

    // The group must have that many more.
    Batch Next(std::int64_t count);
    std::uint64_t rows_read() const { return rows_read_; }

   private:
    void LoadRange();

    const RowsByPosition& rows_;
    Group::const_iterator next_range_;
    Group::const_iterator end_;
    BatchBuilder builder_;
    std::string bytes_;
    std::vector<std::pair<std::uint32_t, std::string_view>> unread_;  // The next is the last.
    std::uint64_t rows_read_ = 0;
  };

 private:
  void Spill();

  std::filesystem::path scratch_folder_;
  std::size_t held_bytes_max_;
  std::vector<Group> groups_;
  ByteBuffer packed_;
  std::size_t held_bytes_ = 0;
  std::optional<UnnamedFile> scratch_;
};

}  // namespace forage
