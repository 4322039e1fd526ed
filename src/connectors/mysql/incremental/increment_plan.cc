#include "connectors/mysql/incremental/increment_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {
namespace {

using ResultColumns = std::vector<ResultColumn>;

ResultColumns DescribeColumns(Connection& connection, const Address& shard,
                              const Selection& selection, const std::vector<std::string>& names) {
  if (selection.query.empty()) return PlanColumns(connection, shard, names).stored;
  ResultColumns columns;
  connection.Query(SelectFrom(shard, selection, "*") + " LIMIT 0", &columns);
  return columns;
}

const ResultColumn* FindResult(const ResultColumns& columns, std::string_view name) {
  const auto found = std::ranges::find_if(columns, [&](const ResultColumn& result) {
    return EqualsIgnoreCase(result.column.name, name);
  });
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> ResultNames(const ResultColumns& columns) {
  std::vector<std::string> names;
  for (const ResultColumn& result : columns) names.push_back(ToLower(result.column.name));
  return names;
}

Cursor FindCursor(const ResultColumns& columns, const std::string& name) {
  if (const ResultColumn* column = FindResult(columns, name)) return Cursor(*column);
  throw Error({.cause = "the source has no column " + Quoted(name) + " to follow",
               .fix = NearNameHint(name, ResultNames(columns),
                                   "it has " + Join(ResultNames(columns), ", "))});
}

Bookmark NewBookmark(const ReadRequest& request, const Cursor& cursor) {
  const Address& address = request.address;
  // Spaces and line breaks may be moved about.
  std::string filter = request.selection.query + '\0' + request.selection.where;
  char quote = 0;
  std::erase_if(filter, [&](char letter) {
    if (letter == quote)
      quote = 0;
    else if (quote == 0 && (letter == '\'' || letter == '"'))
      quote = letter;
    return quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0;
  });
  return {.source = Printable(fmt::format("{}/{}/{}", address.ServerName(), address.database,
                                          request.selection.query.empty() ? address.table : "")),
          .filter_hash = fmt::format("{:016x}", StableHash(filter)),
          .column = cursor.name(),
          .kind = cursor.kind()};
}

Error BookmarkConflict(const Increment& increment, const std::string& cause) {
  return Error({.cause = cause,
                .fix = increment.job.empty()
                           ? "reload the table with --mode overwrite, or say where to go on with "
                             "'forage bookmark TABLE --set VALUE'"
                           : "run the job once with '-- --last-value VALUE', or make a new job"});
}

void CheckSameImport(const Bookmark& old, const Bookmark& next, const Increment& increment) {
  const auto refuse = [&](const std::string& cause) {
    return BookmarkConflict(increment,
                            fmt::format("the bookmark{} {}",
                                        old.value.empty() ? "" : ", at " + old.value + ',', cause));
  };
  if (old.source != next.source)
    throw refuse(fmt::format("belongs to {}, not {}", old.source, next.source));
  if (old.filter_hash != next.filter_hash)
    throw refuse("belongs to another filter (--where or --query)");
  if (old.column != next.column)
    throw refuse(fmt::format("follows the column {}, not {}", old.column, next.column));
  const bool is_widened = old.kind == CursorKind::kDate && next.kind == CursorKind::kDateTime;
  if (old.kind != next.kind && !is_widened)
    throw refuse(fmt::format("was taken when {} had another type", old.column));
  const bool asks_for_versions =
      increment.job.empty() && increment.changed_rows == ChangedRows::kKeepVersions;
  if (old.takes_changes && !next.takes_changes && !asks_for_versions) {
    throw Error({.cause = "earlier runs replaced changed rows by a key, and this one would add "
                          "them beside the old",
                 .fix = "give the same --key, or --merge for the source's own"});
  }
}

// Empty if there is none that the user may read.
std::vector<std::string> ReadableKey(Connection& connection, const Address& shard,
                                     const Selection& selection, const ResultColumns& readable) {
  if (!selection.query.empty()) return {};
  for (const std::vector<std::string>& key : UniqueKeys(connection, shard)) {
    if (std::ranges::all_of(
            key, [&](const std::string& name) { return FindResult(readable, name) != nullptr; }))
      return key;
  }
  return {};
}

void SelectTag(const std::vector<std::string>& key, IncrementPlan& plan) {
  std::vector<std::string> checksums;
  for (const std::string& name : key) {
    if (!EqualsIgnoreCase(name, plan.cursor.name()))
      checksums.push_back(fmt::format("CRC32({})", QuoteName(name)));
  }
  if (checksums.empty()) return;
  const std::string checksum =
      checksums.size() == 1 ? checksums[0]
                            : fmt::format("CRC32(CONCAT_WS(',', {}))", Join(checksums, ", "));
  plan.tag_sql = fmt::format("CAST({} >> 1 AS SIGNED)", checksum);
  plan.request.selection.extra_columns.push_back(plan.tag_sql);
  ++plan.hidden_columns;
}

Position StartSetByHand(Connection& connection, const Cursor& cursor, const Bookmark& old) {
  const Position start = ParsePosition(cursor.kind(), old.value);
  // Starting early doubles nothing, since rows that the table holds are skipped.
  return old.may_be_local ? std::min(start, cursor.FromSessionText(connection, old.value)) : start;
}

char DigestKind(const ResultColumn& column) {
  const HiveType& type = column.column.type;
  if (column.is_instant) return 'i';
  if (type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp) return 't';
  if (type.IsFloating()) return 'f';
  return type.IsNumeric() || type.kind == TypeKind::kBoolean ? 'n' : 'b';
}

void SelectIdentity(const Increment& increment, const ResultColumns& readable,
                    const ResultColumns& shown, IncrementPlan& plan) {
  std::vector<std::string>& extra =
      plan.request.selection.extra_columns = {plan.cursor.PositionSql()};
  for (const std::string& name : plan.bookmark.identity) {
    if (EqualsIgnoreCase(name, plan.cursor.name())) continue;
    const bool is_key = plan.bookmark.is_identity_a_key;
    const ResultColumn* column = FindResult(is_key ? readable : shown, name);
    if (column == nullptr) {
      throw BookmarkConflict(
          increment,
          fmt::format("the bookmark knows rows by the column {}, which is no longer read", name));
    }
    plan.bookmark.identity_kinds += DigestKind(*column);
    if (column->is_instant) {  // The same in any zone.
      extra.push_back(Cursor(*column).PositionSql());
    } else if (is_key) {
      extra.push_back(QuoteName(name));
    } else {
      plan.shown_identity.push_back(name);
    }
  }
  plan.hidden_columns = extra.size();
}

// `start` is where a shard with no mark begins.
void BoundShards(const std::vector<Address>& listed, bool deletes, Position start,
                 std::int64_t further_back, IncrementPlan& plan) {
  Selection& selection = plan.request.selection;
  std::vector<ShardMark>& marks = plan.bookmark.shards;
  std::map<std::string, std::size_t> numbers;
  for (const ShardMark& mark : marks) {
    numbers[mark.name] = plan.shards.size();
    // A shard that is away loses its rows to --deletes, and must be read whole when it is back.
    plan.shards.push_back(deletes ? ShardRead() : ShardRead{{}, mark.floor, mark.rows_below});
  }
  for (const Address& address : listed) {
    const std::string name = selection.query.empty() ? ShardName(address) : "";
    const auto [number, is_new] = numbers.try_emplace(name, marks.size());
    if (is_new) {
      marks.push_back({name, start, start == kNoPosition ? start : start + 1});
      plan.shards.emplace_back();
    }
    const ShardMark& mark = marks[number->second];
    const auto from =
        static_cast<Position>(std::max<Int128>(Int128{mark.floor} - further_back, kNoPosition));
    plan.shards[number->second] = {address, from};
    if (from == kNoPosition) continue;
    plan.shards[number->second].rows_below = from == mark.floor ? mark.rows_below : kNotCounted;
    selection.bounds[name] =
        fmt::format("{} OR {}", plan.cursor.AtLeastSql(from), plan.cursor.IsMissingSql());
  }
  if (plan.request.address.HasWildcards() && plan.request.shard_column.empty()) {
    plan.request.shard_column = "_forage_shard";
    ++plan.hidden_columns;
  }
}

}  // namespace

IncrementPlan PlanIncrement(const ReadRequest& request, const Increment& increment,
                            bool takes_changes, const std::optional<Bookmark>& old) {
  const Selection& selection = request.selection;
  const std::vector<Address> listed = ListShards(request.address);
  Connection connection(listed.front());
  if (!request.time_zone.empty()) connection.SetTimeZone(request.time_zone);
  const ResultColumns shown =
      DescribeColumns(connection, listed.front(), selection, selection.columns);
  ResultColumns readable = shown;
  if (!selection.columns.empty()) {
    std::vector<std::string> names;  // Those that the user may read.
    for (const auto& row : connection.Query("SHOW COLUMNS FROM " + QuoteTable(listed.front())))
      names.push_back(row[0]);
    readable = DescribeColumns(connection, listed.front(), selection, names);
  }

  IncrementPlan plan{.cursor = FindCursor(readable, increment.column), .request = request};
  plan.server = connection.address();
  plan.request.address.password = plan.server.password;
  Bookmark& next = plan.bookmark = NewBookmark(request, plan.cursor);
  next.takes_changes = takes_changes;
  next.lookback = plan.cursor.Lookback(increment.lookback);
  const std::vector<std::string> key = ReadableKey(connection, listed.front(), selection, readable);
  next.is_identity_a_key = !takes_changes && !key.empty();
  next.identity = next.is_identity_a_key ? key : ResultNames(shown);

  Position start = kNoPosition;
  std::int64_t further_back = 0;
  if (old && !old->is_set_by_hand) {
    CheckSameImport(*old, next, increment);
    next.value = old->value;
    next.shards = old->shards;
    if (takes_changes) {  // Rows that come twice only replace themselves.
      further_back = std::max<std::int64_t>(next.lookback - old->lookback, 0);
    } else {
      next.identity = old->identity;
      next.is_identity_a_key = old->is_identity_a_key;
      if (next.lookback > old->lookback)
        plan.notes.emplace_back(
            "The longer --lookback holds from the next rows on; 'forage bookmark --set' goes back "
            "further.");
    }
  } else if (old) {
    start = StartSetByHand(connection, plan.cursor, *old);
  } else if (increment.start) {
    start = plan.cursor.FromSessionText(connection, *increment.start);
  }
  SelectIdentity(increment, readable, shown, plan);
  if (old && !old->is_set_by_hand && !takes_changes && old->identity_kinds != next.identity_kinds) {
    throw BookmarkConflict(
        increment, fmt::format("the bookmark, at {}, knows rows by a column whose type has changed",
                               old->value));
  }
  plan.has_same_identity =
      old && old->identity == next.identity && old->identity_kinds == next.identity_kinds;
  SelectTag(key, plan);
  BoundShards(listed, increment.deletes, start, further_back, plan);
  return plan;
}

}  // namespace forage::mysql
