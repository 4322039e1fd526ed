#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/quoting.h"
#include "hiveql/analysis/plan.h"
#include "hiveql/analysis/scope.h"
#include "hiveql/analysis/sql_writer.h"
#include "hiveql/analysis/translator.h"
#include "hiveql/analysis/window_collections.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {

class Binder;

// Of the steps in a plan: a join is one, a LATERAL VIEW two, and a SELECT up to nine.
inline constexpr int kPlanDepthMax = 400;

// A plan with the names of its columns.
struct Relation {
  Plan plan;
  std::vector<NamedColumn> columns;
  std::vector<SortColumn> order;  // That its rows are known to have.

  std::vector<ColumnId> ColumnIds() const;
};

// A view or a WITH query after its one analysis.
struct SharedRelation {
  std::size_t index = 0;
  int depth = 0;
  bool has_aggregates = false;
  std::vector<NamedColumn> columns;
  std::vector<SortColumn> order;
};

struct CommonTables;

// What a query inherits from those around it.
struct Surroundings {
  std::string database;
  CommonTables* common_tables = nullptr;
  Binder* outer = nullptr;  // For a subquery in an expression.
  int subquery_depth = 0;
};

// The queries of one WITH. Each is analysed when first used, as in Hive.
struct CommonTables {
  // What a recursive query reads under its own name: the rows of its last round.
  struct Recursion {
    std::string relation;  // Empty while its first part is analysed.
    Schema columns;
    bool is_read = false;
  };

  struct Entry {
    const CommonTable* definition = nullptr;
    bool in_analysis = false;
    std::optional<SharedRelation> relation;
    std::optional<Recursion> recursion;
  };

  CommonTables* enclosing = nullptr;
  std::map<std::string, Entry> entries;
};

// A change to a query's text that fixes its meaning as a view.
struct TextEdit {
  Position begin;
  std::size_t end_offset = 0;
  std::string replacement;
};

// What the parts of one statement's analysis share.
class Analysis {
 public:
  // With no resolver, subqueries are refused.
  explicit Analysis(NameResolver* resolver, Shortcuts allowed = {},
                    bool default_partition_is_null = false)
      : resolver_(resolver),
        allowed_(allowed),
        default_partition_is_null_(default_partition_is_null),
        writer_(column_types_, narrow_columns_, collections_.derived(), allowed) {}

  NameResolver* resolver() const { return resolver_; }
  const Shortcuts& allowed() const { return allowed_; }
  bool default_partition_is_null() const { return default_partition_is_null_; }
  // Only a script can tell whether DISTRIBUTE BY has brought a key's rows together.
  bool has_scripts() const { return has_scripts_; }
  void set_has_scripts(bool has_scripts) { has_scripts_ = has_scripts; }
  WindowCollections& collections() { return collections_; }
  SqlWriter& writer() { return writer_; }
  std::vector<TextEdit>& edits() { return edits_; }
  std::vector<std::shared_ptr<const JavaCall>>& java_calls() { return java_calls_; }
  // An entry with no value is a view in analysis.
  std::map<TableName, std::optional<SharedRelation>>& views() { return views_; }

  // `sources` are the columns whose values it takes as they are.
  ColumnId NewColumn(HiveType type, const std::vector<ColumnId>& sources = {});
  // A narrow column holds its timestamps in the form that functions/narrow.h describes.
  bool IsNarrow(ColumnId column) const { return narrow_columns_.contains(column); }
  void MarkNarrow(ColumnId column) { narrow_columns_.insert(column); }
  // The text columns in which NULL has taken the place of the default partition's name.
  ColumnSet& nulled_partition_columns() { return nulled_partition_columns_; }
  Typed Value(ColumnId column) const;
  // The column that holds `value`: itself if it is one, else a new one added to `definitions`.
  ColumnId ColumnFor(Typed value, Definitions& definitions);

  // Counts one level of recursion while it lives. The parser's limits cannot see through views.
  class Descent {
   public:
    enum class Into { kQuery, kExpression };
    Descent(Analysis& analysis, Into into, const Position& position);
    ~Descent() { --depth_; }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;

   private:
    int& depth_;
  };

 private:
  NameResolver* resolver_;
  Shortcuts allowed_;
  bool default_partition_is_null_;
  bool has_scripts_ = false;
  ColumnSet nulled_partition_columns_;
  std::vector<HiveType> column_types_;
  ColumnSet narrow_columns_;
  // By column: how many columns its SQL would name with every definition put in its place.
  std::vector<std::size_t> spelled_out_sizes_;
  // By column: how deep those definitions would nest.
  std::vector<int> spelled_out_depths_;
  WindowCollections collections_{*this};
  SqlWriter writer_;
  std::vector<TextEdit> edits_;
  std::vector<std::shared_ptr<const JavaCall>> java_calls_;
  std::map<TableName, std::optional<SharedRelation>> views_;
  int query_depth_ = 0;
  int expression_depth_ = 0;
};

// Writes the relation that `analyze` gives as SQL. It calls that again for each faster form.
TranslatedQuery TranslateRelation(NameResolver& resolver, const TranslateOptions& options,
                                  const std::function<Relation(Analysis&)>& analyze);

// The kind of function that a call names, where a macro or a Java function hides a built-in one.
// `caller` is the macro that holds the call, if one does.
std::optional<FunctionKind> FindCalledKind(Analysis& analysis, const Expression& call,
                                           const Macro* caller = nullptr);

CommonTables CommonTablesOf(const std::vector<CommonTable>& with, CommonTables* enclosing);
// As INSERT converts a value.
Typed CastToColumn(Analysis& analysis, const Typed& value, const Column& column,
                   const Position& position);
void CheckColumnCount(const Schema& target, std::size_t count, const Position& position);

// With a target, the result is converted to its columns by position.
Relation AnalyzeQuery(Analysis& analysis, const Query& query, Surroundings surroundings,
                      const Schema* target = nullptr);
// Also applies the query's ORDER BY and LIMIT.
Relation AnalyzeSelect(Analysis& analysis, const Query& query, const Surroundings& surroundings);
// The same for TRANSFORM, MAP and REDUCE.
Relation AnalyzeTransform(Analysis& analysis, const Query& query, const Surroundings& surroundings);
// A WITH query, which may be recursive.
Relation AnalyzeCommonTable(Analysis& analysis, CommonTables::Entry& entry,
                            const Surroundings& surroundings);
// If the item names the recursive query that it is a part of.
std::optional<Relation> ReadLastRound(Analysis& analysis, const FromItem& item,
                                      const Surroundings& surroundings);
// An item that has a TableFunction.
Relation AnalyzeTableFunction(Analysis& analysis, const FromItem& item,
                              const Surroundings& surroundings);
Relation AnalyzeFrom(Analysis& analysis, const From& from, const Surroundings& surroundings);
// Joins by the clause's kind and its ON.
void JoinRelations(Analysis& analysis, Relation& left, Relation right, const JoinClause& join,
                   const Surroundings& surroundings);
// A table, a view or a WITH query, under the item's alias.
Relation AnalyzeTable(Analysis& analysis, const FromItem& item, const Surroundings& surroundings);
void AddLateralViews(Analysis& analysis, Relation& relation, const std::vector<LateralView>& views,
                     const Surroundings& surroundings);

// The relation of a NamedStep.
Relation NamedRelation(Analysis& analysis, std::string from, const Schema& columns);
// Applies the query's ORDER BY and LIMIT, which can name only the relation's columns.
void SortAndLimit(Analysis& analysis, Relation& relation, const Query& query,
                  const Surroundings& surroundings);
// Widens the types so that they hold the operand's columns too.
void WidenForUnion(Analysis& analysis, Schema& columns, const Relation& operand,
                   const Position& position);
// Gives the relation's columns in these types.
std::vector<ColumnId> ConvertColumns(Analysis& analysis, Relation& relation, const Schema& columns);
Relation CombineRelations(Analysis& analysis, std::vector<Relation> operands, const Schema& columns,
                          SetOperator set_operator);

// Multiplies the input's rows by a table function's, and gives the new columns.
std::vector<NamedColumn> AddTableFunction(Analysis& analysis, Relation& input,
                                          const LateralView& view,
                                          const std::vector<Typed>& arguments, bool is_lateral);

// For sample(rate, value…): keeps every rate-th row in the order of the values, and gives those.
std::vector<NamedColumn> AddSample(Analysis& analysis, Plan& plan, const SelectItem& item,
                                   const std::vector<Typed>& arguments);

// Makes a query's columns those of a table named `alias`. `names` may be empty.
void NameColumns(std::vector<NamedColumn>& columns, const std::string& alias,
                 const std::vector<std::string>& names, const Position& position);

void CheckDepth(const Plan& plan, const Position& position);

// Runs `call`, and gives an Error that has no place this position.
template <typename Call>
auto Located(const Position& position, Call call) {
  try {
    return call();
  } catch (const Error& error) {
    if (!error.text().place.empty()) throw;
    throw ErrorAt(position, error.text().cause, error.text().fix);
  }
}

}  // namespace forage::hiveql
