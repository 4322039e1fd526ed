#include "hiveql/analysis/change_query.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/pruning.h"

namespace forage::hiveql {
namespace {

bool HasSubquery(const Expression& expression) {
  return expression.query || std::ranges::any_of(expression.operands, HasSubquery);
}

// Plans one pass over the target, joined once with the source if there is one. It picks each row's
// action first, and then computes only that action's values.
class ChangeAnalyzer {
 public:
  ChangeAnalyzer(Analysis& analysis, const ChangeRows& change, ChangeQuery& result)
      : analysis_(analysis),
        change_(change),
        result_(result),
        common_tables_(CommonTablesOf(change.with, nullptr)),
        surroundings_{analysis.resolver()->CurrentDatabase(), &common_tables_} {}

  Relation Analyze() && {
    ScanTarget();
    if (change_.source) {
      JoinSource();
      ChooseMergeActions();
    } else {
      FilterTarget();
    }
    Definitions computed;
    // A MERGE that only inserts has no use for the old rows' files.
    const Typed file = RemovesRows() ? analysis_.Value(file_) : NullLiteral({TypeKind::kString});
    std::vector<NamedColumn> columns = {{.name = "action", .id = action_},
                                        {.name = "file", .id = analysis_.ColumnFor(file, computed)},
                                        {.name = "position", .id = position_}};
    columns.insert(columns.end(), key_.begin(), key_.end());
    AddNewValues(columns, computed);
    AddColumns(rows_.plan, std::move(computed));
    CheckDepth(rows_.plan, change_.target.table.position);
    result_.key_count = key_.size();
    // Subqueries have been written by now, and the target is the plan's first input.
    result_.target_scan = analysis_.writer().scan_count();
    return {.plan = std::move(rows_.plan), .columns = std::move(columns)};
  }

 private:
  using When = RowAction::When;
  using Kind = RowAction::Kind;

  bool Has(When when) const {
    return std::ranges::count(change_.actions, when, &RowAction::when) > 0;
  }
  bool RemovesRows() const { return Has(When::kMatched) || Has(When::kNotMatchedBySource); }

  ColumnId Define(Plan& plan, Typed value) {
    Definitions definition;
    const ColumnId column = analysis_.ColumnFor(std::move(value), definition);
    AddColumns(plan, std::move(definition));
    return column;
  }

  void ScanTarget() {
    FromItem item = {.position = change_.target.table.position,
                     .table = change_.target.table,
                     .alias = change_.alias};
    // With its database named, no WITH query can hide the table.
    if (item.table->database.empty()) item.table->database = surroundings_.database;
    rows_ = AnalyzeFrom(analysis_, {item}, surroundings_);
    const auto* scan = std::get_if<ScanStep>(&rows_.plan.step);
    if (scan == nullptr) throw ErrorAt(item.position, "only a table's own rows can be changed");
    schema_ = AllColumns(scan->table);
    if (FindColumn(schema_, "input__file__name")) {
      throw ErrorAt(item.position, "its column input__file__name hides the rows' files",
                    "rename that column");
    }
    target_ = rows_.columns;
    file_ = scan->columns[schema_.size()];
    position_ = scan->columns[schema_.size() + 1];
    partition_columns_.insert(scan->columns.begin() + std::ssize(scan->table.columns),
                              scan->columns.begin() + std::ssize(schema_));
  }

  void FilterTarget() {
    bool is_by_partition = true;
    if (change_.condition) {
      const Scope scope(target_);
      Binder binder(analysis_, surroundings_, {.name = "WHERE", .scope = &scope});
      BoundCondition where = binder.BindCondition(*change_.condition);
      is_by_partition =
          !HasSubquery(*change_.condition) && binder.Bind(*change_.condition).deterministic &&
          std::ranges::all_of(MentionedColumns(where.sql),
                              [&](ColumnId id) { return partition_columns_.contains(id); }) &&
          !PartitionPredicate(std::get<ScanStep>(rows_.plan.step), Predicate::Test(where.sql))
               .KnowsNothing();
      // As one test it is kept whole, so it picks exactly the partitions that lose their rows.
      if (is_by_partition) where.predicate = Predicate::Test(where.sql);
      AddFilter(rows_.plan, std::move(where));
    }
    result_.deletes_whole_partitions = is_by_partition && change_.actions[0].kind == Kind::kDelete;
    action_ = Define(rows_.plan, NumberLiteral("0"));
  }

  void JoinSource() {
    const FromItem& item = *change_.source;
    Relation source = AnalyzeFrom(analysis_, {item}, surroundings_);
    source_ = source.columns;
    if (Scope(source_).HasQualifier(change_.alias)) {
      throw ErrorAt(item.position,
                    "the target and the source are both called " + Quoted(change_.alias),
                    "give one another alias");
    }
    JoinClause join = {.kind = Has(When::kNotMatched) ? JoinKind::kRight : JoinKind::kInner,
                       .on = change_.condition};
    if (Has(When::kNotMatchedBySource)) {
      join.kind = Has(When::kNotMatched) ? JoinKind::kFull : JoinKind::kLeft;
      has_source_ = ColumnSql(Define(source.plan, BooleanLiteral(true))) + " IS NOT NULL";
    }
    JoinRelations(analysis_, rows_, std::move(source), join, surroundings_);

    ColumnSet compared;
    const BoundCondition& on = std::get<JoinStep>(rows_.plan.step).on;
    // The predicate still names the columns of an operand that is computed before the join.
    AddColumnsOf(on.sql + on.predicate.ToSql(), compared);
    for (std::size_t i = 0; RemovesRows() && i < schema_.size(); ++i) {
      if (compared.contains(target_[i].id) && !schema_[i].type.IsNested())
        key_.push_back(target_[i]);
    }
  }

  // A clause sees the side that its rows have. Hive also lets an INSERT name the target's NULLs.
  Scope ScopeOf(const RowAction& action) const {
    std::vector<NamedColumn> columns = target_;
    if (action.when == When::kNotMatched) {
      for (NamedColumn& column : columns)
        column.visibility = NamedColumn::Visibility::kQualifiedOnly;
    }
    if (action.when != When::kNotMatchedBySource) {
      columns.insert(columns.end(), source_.begin(), source_.end());
    }
    return Scope(std::move(columns));
  }

  std::string TestOf(When when) const {
    const std::string position = ColumnSql(position_);
    if (when == When::kNotMatched) return position + " IS NULL";
    return fmt::format("{} IS NOT NULL AND {}({})", position, when == When::kMatched ? "" : "NOT ",
                       has_source_);
  }

  void ChooseMergeActions() {
    std::string branches;
    for (std::size_t i = 0; i < change_.actions.size(); ++i) {
      const RowAction& action = change_.actions[i];
      std::string test = TestOf(action.when);
      if (action.condition) {
        const Scope scope = ScopeOf(action);
        Binder binder(analysis_, surroundings_, {.name = "WHEN", .scope = &scope});
        test = fmt::format("(CASE WHEN {} THEN {} END)", test,
                           binder.BindCondition(*action.condition).sql);
      }
      branches += fmt::format(" WHEN {} THEN {}", test, i);
    }
    if (Has(When::kMatched)) {
      branches += fmt::format(" WHEN {} THEN {}", TestOf(When::kMatched), ChangeQuery::kNoAction);
    }
    action_ = Define(rows_.plan, {.sql = fmt::format("(CASE{} END)", branches),
                                  .type = {TypeKind::kInt},
                                  .deterministic = false});
    AddFilter(rows_.plan, {.sql = ColumnSql(action_) + " IS NOT NULL"});
  }

  // The positions in the table of the columns that the action's values go to.
  std::vector<std::size_t> AssignedColumns(const RowAction& action) const {
    std::vector<std::size_t> positions;
    Schema assigned;
    for (const Name& name : action.columns) {
      const std::optional<std::size_t> position = FindColumn(schema_, name.text);
      if (!position) {
        throw ErrorAt(name.position,
                      fmt::format("{} has no column {}", Quoted(change_.alias), Quoted(name.text)),
                      NearNameHint(name.text, ColumnNames(schema_)));
      }
      if (FindColumn(assigned, name.text)) {
        throw ErrorAt(name.position, Quoted(name.text) + " is named twice");
      }
      positions.push_back(*position);
      assigned.push_back(schema_[*position]);
    }
    for (std::size_t i = 0; action.columns.empty() && i < schema_.size(); ++i) {
      positions.push_back(i);
      assigned.push_back(schema_[i]);
    }
    CheckColumnCount(assigned, action.values.size(), action.values.front().position);
    return positions;
  }

  Typed SourceValue(const Column& column, const Position& position) const {
    const Expression name = {
        .kind = ExpressionKind::kName, .text = ToLower(column.name), .position = position};
    const Scope scope(source_);
    if (const NamedColumn* found = scope.Find(name)) return analysis_.Value(found->id);
    throw ErrorAt(position,
                  "* takes each column from the source, which has no " + Quoted(column.name),
                  "add it to the source, or list the columns");
  }

  // The action's value for each column of the table, where it gives one. What must be computed is
  // added to `computed`, so that it is computed once and only for the action's own rows.
  std::vector<std::optional<Typed>> GivenValues(std::size_t index, Definitions& computed) {
    const RowAction& action = change_.actions[index];
    std::vector<std::optional<Typed>> values(schema_.size());
    if (action.copies_source) {
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        values[i] = CastToColumn(analysis_, SourceValue(schema_[i], action.position), schema_[i],
                                 action.position);
      }
      return values;
    }
    const Scope scope = ScopeOf(action);
    Binder binder(analysis_, surroundings_,
                  {.name = action.kind == Kind::kInsert ? "VALUES" : "SET", .scope = &scope});
    const std::vector<std::size_t> positions = AssignedColumns(action);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const Expression& written = action.values[i];
      // No column has a default, so DEFAULT is NULL.
      const bool is_default = written.kind == ExpressionKind::kName && written.text == "default" &&
                              scope.Find(written) == nullptr;
      Typed value = is_default ? NullLiteral() : binder.Bind(written);
      if (!value.constant && !AsColumn(value.sql)) {
        if (change_.source) {
          value.sql =
              fmt::format("(CASE WHEN {} = {} THEN {} END)", ColumnSql(action_), index, value.sql);
        }
        value = analysis_.Value(analysis_.ColumnFor(std::move(value), computed));
      }
      values[positions[i]] =
          CastToColumn(analysis_, value, schema_[positions[i]], written.position);
    }
    return values;
  }

  void AddNewValues(std::vector<NamedColumn>& columns, Definitions& chosen) {
    result_.carried_columns.assign(change_.actions.size(), {});
    Definitions computed;
    std::vector<std::string> branches(schema_.size());
    bool writes_rows = false;
    for (std::size_t index = 0; index < change_.actions.size(); ++index) {
      const Kind kind = change_.actions[index].kind;
      if (kind == Kind::kDelete) continue;
      writes_rows = true;
      std::vector<std::optional<Typed>> values = GivenValues(index, computed);
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        if (!values[i] && kind == Kind::kUpdate) result_.carried_columns[index].push_back(i);
        const std::string sql = values[i].value_or(NullLiteral(schema_[i].type)).sql;
        branches[i] += change_.source ? fmt::format(" WHEN {} THEN {}", index, sql) : sql;
      }
    }
    AddColumns(rows_.plan, std::move(computed));
    for (std::size_t i = 0; writes_rows && i < schema_.size(); ++i) {
      const std::string sql = change_.source
                                  ? fmt::format("(CASE {}{} END)", ColumnSql(action_), branches[i])
                                  : branches[i];
      columns.push_back(
          {.name = schema_[i].name, .id = analysis_.ColumnFor({sql, schema_[i].type}, chosen)});
    }
  }

  Analysis& analysis_;
  const ChangeRows& change_;
  ChangeQuery& result_;
  CommonTables common_tables_;
  Surroundings surroundings_;
  Relation rows_;
  Schema schema_;                    // All of the table's columns.
  std::vector<NamedColumn> target_;  // Those, then the hidden ones.
  std::vector<NamedColumn> source_;
  std::vector<NamedColumn> key_;
  ColumnSet partition_columns_;
  ColumnId file_ = 0;
  ColumnId position_ = 0;
  ColumnId action_ = 0;
  std::string has_source_ = "TRUE";  // Tests whether a joined row has a source row.
};

}  // namespace

ChangeQuery TranslateChange(const ChangeRows& change, NameResolver& resolver) {
  ChangeQuery result;
  result.query = TranslateRelation(resolver, {}, [&](Analysis& analysis) {
    return ChangeAnalyzer(analysis, change, result).Analyze();
  });
  return result;
}

}  // namespace forage::hiveql
