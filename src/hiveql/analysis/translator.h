#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/bucket_sample.h"
#include "catalog/table.h"
#include "hiveql/analysis/predicate.h"
#include "hiveql/syntax/tree.h"
#include "types/hive_type.h"

namespace forage::hiveql {

struct JavaCall;
struct JavaFunction;
struct KeyQuery;
struct Macro;
struct QueryStage;
struct RuntimePruning;

class NameResolver {
 public:
  virtual ~NameResolver() = default;

  virtual std::string CurrentDatabase() = 0;
  // A table or a view.
  virtual std::optional<Table> FindTable(const TableName& name) = 0;
  // For the hint after a wrong name. Empty when there is no such database.
  virtual std::vector<std::string> TableNames(const std::string& database) = 0;
  // The fix if another database has a table of this name, or else empty.
  virtual std::string OtherDatabaseHint(const TableName& /*missing*/) { return ""; }
  // As TableStore::TableAt(). By default it refuses.
  virtual Table TableAt(const Table& table, const TableVersion& version);
  // These give null if there is none. `database` is empty where the call names none.
  virtual std::shared_ptr<const Macro> FindMacro(const std::string& /*name*/) { return nullptr; }
  virtual std::shared_ptr<const JavaFunction> FindJavaFunction(const std::string& /*database*/,
                                                               const std::string& /*name*/) {
    return nullptr;
  }
  // The value of one of Hive's settings, if the session has set it.
  virtual std::optional<std::string> FindSetting(std::string_view /*name*/) { return std::nullopt; }
};

// Generated SQL never holds a user's names. Column i of a scan, of a lone expression's input and
// of a query's result is "c<i>", counted from 0.
std::string PositionalName(std::size_t column);

// A scan's VARCHAR column for INPUT__FILE__NAME.
inline constexpr std::string_view kFileNameColumn = "file_name";
// Its BIGINT column for ROW__POSITION, the row's number in that file from 0. It comes last.
inline constexpr std::string_view kRowPositionColumn = "row_position";

// One reading of a table. Its columns are the table's, then the partition columns.
struct QueryScan {
  Table table;
  // The plain identifier by which the SQL selects from it, which the engine binds.
  std::string relation;
  // Ascending. The SQL names no others, and there may be none, as for count(*).
  std::vector<std::size_t> used_columns;
  bool uses_file_name = false;
  bool uses_row_position = false;
  // DuckDB SQL over the partition columns, under their unqualified positional names. Partitions
  // for which it is not TRUE need not be read. Empty when all must be.
  std::string partition_predicate;
  // What the rows that matter satisfy, under the positional names. Readers skip by it.
  Predicate row_predicate;
  // What else the engine may leave out, once it has read other rows. Null if there is nothing.
  std::shared_ptr<const RuntimePruning> runtime_pruning;
  // The query's current_timestamp, since 1970 in UTC. The engine sets it before it opens the scan.
  std::optional<std::int64_t> now_millis;
  std::optional<BucketSample> sample;
};

// Faster ways to the same rows. Only the engine can tell whether the tables' files allow them.
struct Shortcuts {
  // Scans give each column for which MayBeNarrow() holds as DuckDB's TIMESTAMP.
  bool narrow_timestamps = false;
  // A grouping, which cannot spill, stands for a sort: under row_number() = 1, or for a window
  // over whole partitions.
  bool first_rows = false;

  bool operator==(const Shortcuts&) const = default;
};

// `column` counts as in QueryScan::used_columns.
bool MayBeNarrow(const Table& table, std::size_t column);

struct FasterSql {
  Shortcuts shortcuts;
  std::string sql;
};

struct TranslatedQuery {
  std::string sql;  // One SELECT, which may start with WITH.
  Schema schema;    // Under Hive's names, which may repeat.
  // As Hive's header line names the columns: "t.id" for one that came from t.* or t.id.
  std::vector<std::string> headings;
  bool ordered = false;  // The query sorts its result, so the rows' order must be kept.
  std::vector<QueryScan> scans;
  std::vector<FasterSql> faster;  // Other forms of `sql` over the same scans, the best first.
  std::vector<std::shared_ptr<const JavaCall>> java_calls;
  std::vector<std::shared_ptr<const QueryStage>> stages;
  // By the numbers that the scans' runtime pruning gives them. Null where there is none.
  std::vector<std::shared_ptr<const KeyQuery>> key_queries;
};

struct TranslateOptions {
  // Converts the result to these columns by position, as INSERT does, and refuses another count.
  std::optional<Schema> target;
  // A text partition column is NULL in the default partition, where Hive shows the folder's name.
  bool default_partition_is_null = false;
};

TranslatedQuery TranslateQuery(const Query& query, NameResolver& resolver,
                               const TranslateOptions& options = {});

// What to store as a view's text: the query as written, with each table's database named and each
// star spelled out, so that neither USE nor ADD COLUMNS changes the view. A view's columns take
// the query's by position.
std::string ExpandViewText(const Query& query, NameResolver& resolver);

struct TranslatedExpression {
  std::string sql;
  HiveType type;
  std::vector<std::size_t> used_columns;  // Ascending.
};

// An expression over one row of `input`, which may be empty; converted to `target`, if given, as
// by CAST. Aggregates, windows and subqueries are refused.
TranslatedExpression TranslateExpression(const Expression& expression, const Schema& input,
                                         const std::optional<HiveType>& target = std::nullopt);

// As QueryScan::row_predicate, but it holds exactly where the condition does. Nothing if the
// condition is not deterministic.
std::optional<Predicate> TranslateCondition(const Expression& condition, const Schema& input);

}  // namespace forage::hiveql
