#include "connectors/mysql/incremental/source_drift.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {
namespace {

// Counting more old rows in every run would cost the source more than the increment does.
constexpr std::int64_t kCountedRowsMax = 1'000'000;
// Fewer rows may all be edited by chance.
constexpr std::int64_t kTellingWindowRows = 10;

class DriftCheck {
 public:
  DriftCheck(Connection& connection, const Increment& increment, IncrementPlan& plan)
      : connection_(connection), increment_(increment), plan_(plan) {
    selection_.bounds.clear();
  }

  void CheckNotRestarted(std::size_t shard, const ShardTally& tally) {
    ShardMark& mark = plan_.bookmark.shards[shard];
    const bool has_only_window = plan_.shards[shard].rows_below == 0;
    if (increment_.deletes && has_only_window) {  // The run has seen every row and every key.
      mark.greatest = std::min(mark.greatest, tally.greatest);
      return;
    }
    const bool is_renewed = plan_.has_same_identity && tally.has_new_old_rows &&
                            tally.missing_rows == tally.window_rows;
    if (is_renewed && !has_only_window && tally.window_rows >= kTellingWindowRows && !IsJob()) {
      throw Mismatch(shard, "all of its newest rows have changed, and so may the older ones");
    }
    if (tally.greatest >= mark.greatest) return;
    if (const std::optional<Position> next = NextAutoIncrement(shard)) {
      if (*next > mark.greatest) return;
      throw Mismatch(shard, fmt::format("its AUTO_INCREMENT has gone back to {}", *next));
    }
    if (IsJob()) return;
    // Rows that are known by their key alone look the same under new values.
    if (tally.greatest != kNoPosition && !is_renewed && !plan_.bookmark.is_identity_a_key) return;
    const std::optional<Position> greatest = Greatest(shard);
    if (greatest && *greatest < mark.greatest)
      throw Mismatch(shard, fmt::format("its greatest {} is {}", cursor_.name(), *greatest));
  }

  void CheckNotAhead(std::size_t shard, const ShardTally& tally) {
    const Position start = plan_.bookmark.shards[shard].greatest;
    if (tally.greatest >= start || !cursor_.IsFuture(connection_, start)) return;
    throw Error({.place = Place(shard),
                 .cause = fmt::format("the bookmark, {}, lies in the future, so new rows would be "
                                      "passed over",
                                      cursor_.ToSessionText(connection_, start)),
                 .fix = fmt::format("run 'forage bookmark TABLE --set VALUE' with the table's "
                                    "greatest {}",
                                    cursor_.name())});
  }

  // Returns how many of the rows below the window have left it.
  std::int64_t RecountOldRows(std::size_t shard, bool must_count) {
    ShardRead& read = plan_.shards[shard];
    const std::int64_t known = read.rows_below;
    if (read.from == kNoPosition || (known > kCountedRowsMax && !must_count)) return 0;
    const std::string rows = fmt::format("{} AND {}", SelectFrom(read.address, selection_, "1"),
                                         cursor_.BelowSql(read.from));
    const std::string limit = must_count ? "" : fmt::format(" LIMIT {}", kCountedRowsMax + 1);
    read.rows_below = *ParseInteger(connection_.Query(
        fmt::format("SELECT COUNT(*) FROM ({}{}) AS old_rows", rows, limit))[0][0]);
    if (known == kNotCounted) return 0;
    if (read.rows_below <= known) return known - read.rows_below;
    throw Error(
        {.place = Place(shard),
         .cause = fmt::format("it has gained {} with {} below {}, where the import no longer looks",
                              Counted(read.rows_below - known, "row"), cursor_.name(),
                              cursor_.ToSessionText(connection_, read.from)),
         .fix =
             "go back with 'forage bookmark TABLE --set VALUE', or reload with --mode overwrite; "
             "a longer --lookback then takes such rows by itself"});
  }

  bool IsJob() const { return !increment_.job.empty(); }

  std::string Place(std::size_t shard) const {
    return selection_.query.empty() ? plan_.shards[shard].address.ToString() : "--query";
  }

 private:
  Error Mismatch(std::size_t shard, const std::string& finding) const {
    return Error(
        {.place = Place(shard),
         .cause = fmt::format("the source no longer matches the bookmark, which is at {}: {}",
                              plan_.bookmark.shards[shard].greatest, finding),
         .fix = IsJob() ? "run the job once with '-- --last-value VALUE'"
                        : "if the source was emptied or reloaded, import with --mode overwrite or "
                          "into a new table; otherwise say where to go on with 'forage bookmark "
                          "TABLE --set VALUE'"});
  }

  // Nothing unless the cursor is a table's AUTO_INCREMENT column.
  std::optional<Position> NextAutoIncrement(std::size_t shard) const {
    if (!selection_.query.empty()) return std::nullopt;
    const std::string table = DescribesTable(plan_.shards[shard].address);
    const auto columns =
        connection_.Query(fmt::format("SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE {} "
                                      "AND EXTRA LIKE '%auto_increment%'",
                                      table));
    if (columns.empty() || !EqualsIgnoreCase(columns[0][0], cursor_.name())) return std::nullopt;
    // MySQL 8 would give a value that is up to a day old. Other servers lack the setting.
    connection_.Try("SET SESSION information_schema_stats_expiry = 0");
    const auto rows =
        connection_.Query("SELECT AUTO_INCREMENT FROM information_schema.TABLES WHERE " + table);
    return ParseInteger(rows.at(0)[0]).value_or(1);
  }

  // Whatever --where says, since rows may leave a filter for good reasons.
  std::optional<Position> Greatest(std::size_t shard) const {
    const std::string list = fmt::format("MAX({})", QuoteName(cursor_.name()));
    return ParseInteger(connection_.Query(
        SelectFrom(plan_.shards[shard].address, {.query = selection_.query}, list))[0][0]);
  }

  Connection& connection_;
  const Increment& increment_;
  IncrementPlan& plan_;
  const Cursor& cursor_ = plan_.cursor;
  Selection selection_ = plan_.request.selection;
};

}  // namespace

bool CheckSourceFitsBookmark(Connection& connection, const Increment& increment,
                             const std::vector<ShardTally>& tallies, std::int64_t edited_rows,
                             bool was_set_by_hand, IncrementPlan& plan) {
  DriftCheck check(connection, increment, plan);
  const bool is_integer = plan.cursor.kind() == CursorKind::kInteger;
  // A row that keeps its value in the column cannot come again.
  const bool minds_left_rows = increment.stops_if_rows_left && !plan.cursor.is_key();
  std::int64_t left_rows = -edited_rows;
  for (std::size_t shard = 0; shard < tallies.size(); ++shard) {
    if (!plan.WasRead(shard) || plan.bookmark.shards[shard].greatest == kNoPosition) continue;
    if (is_integer) check.CheckNotRestarted(shard, tallies[shard]);
    if (!is_integer && was_set_by_hand) check.CheckNotAhead(shard, tallies[shard]);
    if (check.IsJob()) continue;
    left_rows += check.RecountOldRows(shard, minds_left_rows) + tallies[shard].missing_rows;
  }
  if (!minds_left_rows || left_rows <= 0) return true;
  if (std::ranges::none_of(tallies, &ShardTally::has_new_rows)) return false;
  throw Error(
      {.place = plan.request.address.ToString(),
       .cause = fmt::format("{} that the table holds changed at the source or left it, and no "
                            "key tells whether the new rows are their new versions",
                            Counted(left_rows, "row")),
       .fix = "choose once: --key COLUMNS replaces old versions, and --keep-versions adds "
              "every new row"});
}

}  // namespace forage::mysql
