#include "connectors/mysql/incremental/late_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "base/text.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/text_rows.h"

namespace forage::mysql {
namespace {

// The range below a floor is compared in this many stretches, over all shards. Only those that
// differ are then compared row by row.
constexpr std::int64_t kStretchCount = 1 << 16;
constexpr std::int64_t kStretchesPerShardMin = 64;
constexpr std::int64_t kStretchModulus = 1'000'003;
// A clock tells a time that is too great, but nothing tells such an integer. So the greatest
// integers of a run do not move the floor.
constexpr std::size_t kOutliersMax = 100;

struct Stretch {
  std::int64_t rows = 0;
  std::int64_t sum = 0;  // Of the tags, and of the positions, each modulo kStretchModulus.
};

struct ShardAdvance {
  Position least = std::numeric_limits<Position>::max();
  // The greatest that are not in the future. The least of them is on top.
  std::priority_queue<Position, std::vector<Position>, std::greater<>> reached;
  Position floor = kNoPosition;
  std::int64_t stretch_width = 1;
  std::map<std::int64_t, Stretch> stretches;
  std::set<std::int64_t> differing;
};

class MarkAdvancer {
 public:
  MarkAdvancer(Connection& connection, const ScratchArray<ReadRow>& read, IncrementPlan& plan)
      : connection_(connection), read_(read), plan_(plan), advances_(plan.shards.size()) {
    selection_.bounds.clear();
  }

  void Advance(const std::filesystem::path& scratch_folder) {
    ProposeFloors();
    ForEachPlacedRow([&](const ReadRow& row, ShardAdvance& advance) {
      if (row.seen.position >= advance.floor) return;
      Stretch& stretch = advance.stretches[row.seen.position / advance.stretch_width];
      ++stretch.rows;
      stretch.sum += row.seen.position % kStretchModulus + row.tag;
    });
    if (connection_.server().has_read_uncommitted)
      connection_.Query("SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED");
    for (std::size_t i = 0; i < advances_.size(); ++i) {
      if (advances_[i].floor > plan_.shards[i].from) FindDifferingStretches(i);
    }
    if (std::ranges::any_of(advances_, [](const auto& each) { return !each.differing.empty(); }))
      LowerFloorsToLateRows(scratch_folder);
    MoveMarks();
  }

 private:
  void ForEachPlacedRow(const auto& take) {
    read_.ReadAll([&](const std::vector<ReadRow>& rows) {
      for (const ReadRow& row : rows) {
        if (row.seen.position != kNoPosition) take(row, advances_[row.seen.shard]);
      }
    });
  }

  void ProposeFloors() {
    // One row dated years ahead must not carry the floor past the rows that are still to come.
    const Position now = cursor_.Now(connection_);
    const std::size_t kept = cursor_.kind() == CursorKind::kInteger ? kOutliersMax + 1 : 1;
    ForEachPlacedRow([&](const ReadRow& row, ShardAdvance& advance) {
      const Position position = row.seen.position;
      ShardMark& mark = plan_.bookmark.shards[row.seen.shard];
      mark.greatest = std::max(mark.greatest, position);
      advance.least = std::min(advance.least, position);
      if (position > now) return;
      advance.reached.push(position);
      if (advance.reached.size() > kept) advance.reached.pop();
    });
    const std::int64_t stretch_count =
        std::max(kStretchCount / std::ssize(advances_), kStretchesPerShardMin);
    for (std::size_t i = 0; i < advances_.size(); ++i) {
      ShardAdvance& advance = advances_[i];
      advance.floor = plan_.shards[i].from;
      if (advance.reached.empty() || !plan_.WasRead(i)) continue;
      advance.floor = static_cast<Position>(
          std::max<Int128>(Int128{advance.reached.top()} - plan_.bookmark.lookback, advance.floor));
      advance.stretch_width = static_cast<std::int64_t>(
          std::max<Int128>((Int128{advance.floor} - advance.least) / stretch_count, 1));
    }
  }

  std::string SelectBelowFloor(std::size_t shard, const std::string& list, Position from) const {
    return fmt::format("{} AND {} AND {}",
                       SelectFrom(plan_.shards[shard].address, selection_, list),
                       cursor_.AtLeastSql(from), cursor_.BelowSql(advances_[shard].floor));
  }

  void FindDifferingStretches(std::size_t shard) {
    ShardAdvance& advance = advances_[shard];
    const std::string list =
        fmt::format("{0} DIV {1}, COUNT(*), SUM({0} MOD {2} + {3})", cursor_.PositionSql(),
                    advance.stretch_width, kStretchModulus, plan_.tag_sql);
    const std::string sql = SelectBelowFloor(shard, list, plan_.shards[shard].from) + " GROUP BY 1";
    ForEachRow(connection_, sql, [&](std::span<const std::string_view> row) {
      const std::int64_t number = *ParseInteger(row[0]);
      const auto read = advance.stretches.find(number);
      if (read != advance.stretches.end() && ParseInteger(row[1]) == read->second.rows &&
          ParseInteger(row[2]) == read->second.sum)
        return;
      advance.differing.insert(number);
    });
  }

  static Digest DigestOf(std::size_t shard, Position position, std::int64_t tag) {
    return {static_cast<std::uint64_t>(position), shard << 32 | static_cast<std::uint64_t>(tag)};
  }

  // A stretch also differs when rows have only left it, as some always do on a busy table.
  void LowerFloorsToLateRows(const std::filesystem::path& scratch_folder) {
    SeenRows known(scratch_folder);
    std::vector<SeenRow> some;
    ForEachPlacedRow([&](const ReadRow& row, const ShardAdvance& advance) {
      if (!advance.differing.contains(row.seen.position / advance.stretch_width)) return;
      some.push_back({DigestOf(row.seen.shard, row.seen.position, row.tag)});
      if (some.size() == kStretchCount) known.Add(std::exchange(some, {}));
    });
    known.Add(some);
    known.Seal();
    for (std::size_t shard = 0; shard < advances_.size(); ++shard) {
      ShardAdvance& advance = advances_[shard];
      if (advance.differing.empty()) continue;
      // Division rounds towards zero, so a stretch of negative values starts one width lower.
      const auto from = static_cast<Position>(
          std::max<Int128>((Int128{*advance.differing.begin()} - 1) * advance.stretch_width,
                           plan_.shards[shard].from));
      const std::string sql = fmt::format(
          "{} AND {} DIV {} IN ({})",
          SelectBelowFloor(shard, cursor_.PositionSql() + ", " + plan_.tag_sql, from),
          cursor_.PositionSql(), advance.stretch_width, fmt::join(advance.differing, ","));
      ForEachRow(connection_, sql, [&](std::span<const std::string_view> row) {
        const Position position = *ParseInteger(row[0]);
        if (!known.Take(DigestOf(shard, position, *ParseInteger(row[1]))))
          advance.floor = std::min(advance.floor, position);
      });
    }
  }

  void MoveMarks() {
    std::vector<ShardMark>& marks = plan_.bookmark.shards;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      marks[i].floor = advances_[i].floor;
      marks[i].rows_below = plan_.shards[i].rows_below;
    }
    ForEachPlacedRow([&](const ReadRow& row, const ShardAdvance& advance) {
      std::int64_t& count = marks[row.seen.shard].rows_below;
      if (row.seen.position < advance.floor && count != kNotCounted) ++count;
    });
  }

  Connection& connection_;
  const ScratchArray<ReadRow>& read_;
  IncrementPlan& plan_;
  const Cursor& cursor_ = plan_.cursor;
  Selection selection_ = plan_.request.selection;
  std::vector<ShardAdvance> advances_;
};

}  // namespace

void AdvanceMarks(Connection& connection, const ScratchArray<ReadRow>& read,
                  const std::filesystem::path& scratch_folder, IncrementPlan& plan) {
  MarkAdvancer(connection, read, plan).Advance(scratch_folder);
}

}  // namespace forage::mysql
