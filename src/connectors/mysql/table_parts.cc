#include "connectors/mysql/table_parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "connectors/mysql/table_facts.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

constexpr std::int64_t kRangesPerConnection = 16;
constexpr std::int64_t kRangeRowsMin = 100;
// Finding a range's end loads its pages, which should still be in memory when it is read.
constexpr std::int64_t kRangeRowsMax = 500'000;

enum class KeyKind { kInteger, kDecimal, kQuoted, kText, kBytes };

// The other types do not compare with their own text as their index is ordered: floats are
// rounded, and ENUM and SET sort by number.
const std::map<std::string, KeyKind> kKeyKinds = {
    {"tinyint", KeyKind::kInteger},   {"smallint", KeyKind::kInteger},
    {"mediumint", KeyKind::kInteger}, {"int", KeyKind::kInteger},
    {"bigint", KeyKind::kInteger},    {"decimal", KeyKind::kDecimal},
    {"year", KeyKind::kDecimal},      {"date", KeyKind::kQuoted},
    {"datetime", KeyKind::kQuoted},   {"timestamp", KeyKind::kQuoted},
    {"uuid", KeyKind::kQuoted},       {"char", KeyKind::kText},
    {"varchar", KeyKind::kText},      {"binary", KeyKind::kBytes},
    {"varbinary", KeyKind::kBytes}};

struct KeyColumn {
  std::string quoted_name;
  KeyKind kind;
  std::string charset;

  std::string Literal(const std::string& value) const {
    if (kind == KeyKind::kInteger || kind == KeyKind::kDecimal) return value;
    if (kind == KeyKind::kQuoted) return QuoteText(value);
    // Text comes in its column's character set, and goes back in it.
    return fmt::format("_{} X'{:02X}'", kind == KeyKind::kText ? charset : "binary",
                       fmt::join(std::vector<std::uint8_t>(value.begin(), value.end()), ""));
  }
};

// The first columns of an index, as far as ranges can be cut on them.
struct RangeKey {
  std::string index;
  std::vector<KeyColumn> columns;
  bool may_be_null = false;  // Only the first column may.
  bool is_unique = false;
  std::int64_t distinct_values = 0;
};

// In any other zone, a TIMESTAMP's text may stand for two moments.
bool HasFixedOffset(Connection& connection) {
  const std::string zone =
      connection.Query("SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)")
          .at(0)
          .at(0);
  return zone == "UTC" || (zone.size() == 6 && zone[3] == ':');
}

std::vector<RangeKey> ListRangeKeys(Connection& connection, const Address& table) {
  std::map<std::string, KeyColumn> usable;
  for (const auto& row : connection.Query(
           "SELECT COLUMN_NAME, DATA_TYPE, CHARACTER_SET_NAME FROM information_schema.COLUMNS "
           "WHERE " +
           DescribesTable(table))) {
    const auto kind = kKeyKinds.find(ToLower(row[1]));
    if (kind == kKeyKinds.end() || (kind->first == "timestamp" && !HasFixedOffset(connection)))
      continue;
    usable[row[0]] = {QuoteName(row[0]), kind->second, row[2]};
  }
  std::vector<RangeKey> keys;
  for (const Index& index : ListIndexes(connection, table)) {
    RangeKey key{.index = index.name, .may_be_null = index.parts[0].may_be_null};
    for (const IndexPart& part : index.parts) {
      if (!usable.contains(part.column) || part.prefix_length > 0 ||
          part.is_descending != index.parts[0].is_descending ||
          (part.may_be_null && !key.columns.empty())) {
        break;
      }
      key.columns.push_back(usable.at(part.column));
      key.distinct_values = part.distinct_values;
    }
    key.is_unique = index.is_unique && key.columns.size() == index.parts.size();
    if (index.reads_ranges && !key.columns.empty()) keys.push_back(std::move(key));
  }
  return keys;
}

// Ranges of about equal numbers of rows. The first has no lower end and the last no upper one,
// and each starts where the last ended, so no estimate decides which rows are read.
class KeyRanges : public TableParts {
 public:
  KeyRanges(Connection& connection, Address table, const Selection& selection, RangeKey key,
            std::size_t connections)
      : table_(std::move(table)),
        key_(std::move(key)),
        range_count_(kRangesPerConnection * static_cast<std::int64_t>(connections)),
        hint_(fmt::format("FORCE INDEX ({})", QuoteName(key_.index))),
        estimated_rows_(ReadTableFacts(connection, table_).estimated_rows.value_or(0)),
        has_nulls_left_(key_.may_be_null) {
    if (!RowFilter(table_, selection).empty()) ConsiderFilter(connection, selection);
    if (key_.is_unique && key_.columns.size() == 1 && key_.columns[0].kind == KeyKind::kInteger) {
      ConsiderEvenSteps(connection);
    }
  }

  std::optional<TablePart> Next(Connection& connection) override {
    if (std::exchange(has_nulls_left_, false)) {
      return TablePart{hint_, key_.columns[0].quoted_name + " IS NULL"};
    }
    if (is_done_) return std::nullopt;
    TablePart part{hint_, AfterLastEnd()};
    end_ = even_steps_ ? NextEvenEnd() : NextCountedEnd(connection);
    is_done_ = end_.empty();
    if (!is_done_) part.condition += (part.condition.empty() ? "" : " AND ") + Compared("<", "<=");
    return part;
  }

 private:
  using Values = std::vector<std::string>;

  struct EvenSteps {
    Int128 end;
    Int128 width;
    Int128 greatest;
  };

  // A filter that an index answers narrows what is divided. Any other would only be run twice.
  void ConsiderFilter(Connection& connection, const Selection& selection) {
    NamedRow plan = QueryNamedRows(connection, "EXPLAIN FORMAT=TRADITIONAL " +
                                                   SelectFrom(table_, selection, "1"))
                        .at(0);
    const std::int64_t rows = ParseInteger(plan["rows"]).value_or(0);
    if (plan["type"] == "ALL" || plan["type"] == "index") return;
    if (plan["key"] != key_.index) {
      if (rows > estimated_rows_ / 10) return;
      hint_.clear();
    }
    divided_ = selection;
    estimated_rows_ = rows;
  }

  // Where unique integers fill half of their span, no stretch of it can hold more than twice its
  // share of rows, and nothing needs counting.
  void ConsiderEvenSteps(Connection& connection) {
    const std::string list = fmt::format("MIN({0}), MAX({0})", key_.columns[0].quoted_name);
    const Values ends = connection.Query(SelectFrom(table_, divided_, list, {hint_})).at(0);
    const auto least = ParseDecimal(ends[0], kDecimalPrecisionMax, 0);
    const auto greatest = ParseDecimal(ends[1], kDecimalPrecisionMax, 0);
    if (!least || !greatest || *greatest - *least >= Int128{2} * estimated_rows_) return;
    even_steps_ = {*least - 1, (*greatest - *least) / range_count_ + kRangeRowsMin, *greatest};
  }

  Values NextEvenEnd() {
    even_steps_->end += even_steps_->width;
    if (even_steps_->end >= even_steps_->greatest) return {};
    return {fmt::format("{}", even_steps_->end)};
  }

  Values NextCountedEnd(Connection& connection) {
    // The estimate may be far too low, as after a bulk load.
    const std::int64_t rows = std::clamp(std::max(estimated_rows_, counted_rows_) / range_count_,
                                         kRangeRowsMin, kRangeRowsMax);
    counted_rows_ += rows;
    Values names;
    for (const KeyColumn& column : key_.columns) names.push_back(column.quoted_name);
    const std::string list = Join(names, ", ");
    const Connection::Rows found = connection.Query(
        fmt::format("{} ORDER BY {} LIMIT 1 OFFSET {}",
                    SelectFrom(table_, divided_, list, {hint_, AfterLastEnd()}), list, rows - 1));
    if (found.empty()) return {};
    // A value that does not equal its own text would end every range from here on.
    return found[0] == end_ ? Values() : found[0];
  }

  std::string AfterLastEnd() const {
    if (!end_.empty()) return Compared(">", ">");
    return key_.may_be_null ? key_.columns[0].quoted_name + " IS NOT NULL" : "";
  }

  // The key against `end_`, column by column: MySQL uses no index for (a, b) > (1, 2).
  std::string Compared(std::string_view sign, std::string_view last_sign) const {
    std::string sql;
    for (std::size_t i = end_.size(); i-- > 0;) {
      const std::string& name = key_.columns[i].quoted_name;
      const std::string value = key_.columns[i].Literal(end_[i]);
      sql = sql.empty() ? fmt::format("{} {} {}", name, last_sign, value)
                        : fmt::format("({0} {1} {2} OR {0} = {2} AND {3})", name, sign, value, sql);
    }
    return sql;
  }

  Address table_;
  RangeKey key_;
  std::int64_t range_count_;
  std::string hint_;
  Selection divided_;
  std::int64_t estimated_rows_;
  std::int64_t counted_rows_ = 0;
  std::optional<EvenSteps> even_steps_;
  Values end_;  // Of the last range.
  bool has_nulls_left_;
  bool is_done_ = false;
};

class MysqlPartitions : public TableParts {
 public:
  explicit MysqlPartitions(Connection::Rows smallest_first) : left_(std::move(smallest_first)) {}

  std::optional<TablePart> Next(Connection& /*connection*/) override {
    if (left_.empty()) return std::nullopt;
    TablePart part{fmt::format("PARTITION ({})", QuoteName(left_.back()[0]))};
    left_.pop_back();
    return part;
  }

 private:
  Connection::Rows left_;
};

}  // namespace

std::unique_ptr<TableParts> DivideTable(Connection& connection, const Address& table,
                                        const Selection& selection, std::size_t connections) {
  std::vector<RangeKey> keys = ListRangeKeys(connection, table);
  // Such an index would leave the rows to a few connections, and look each row up besides.
  std::erase_if(keys, [&](const RangeKey& key) {
    return key.index != "PRIMARY" && !key.is_unique &&
           std::cmp_less(key.distinct_values, connections);
  });
  const auto best = std::ranges::max_element(keys, {}, [](const RangeKey& key) {
    return std::tuple(key.index == "PRIMARY", key.is_unique && !key.may_be_null,
                      key.distinct_values);
  });
  if (best == keys.end() || best->index != "PRIMARY") {
    Connection::Rows partitions = connection.Query(fmt::format(
        "SELECT IFNULL(SUBPARTITION_NAME, PARTITION_NAME) FROM information_schema.PARTITIONS "
        "WHERE {} AND PARTITION_NAME IS NOT NULL ORDER BY TABLE_ROWS",
        DescribesTable(table)));
    if (partitions.size() > 1) return std::make_unique<MysqlPartitions>(std::move(partitions));
  }
  if (best == keys.end()) return nullptr;
  return std::make_unique<KeyRanges>(connection, table, selection, *best, connections);
}

}  // namespace forage::mysql
