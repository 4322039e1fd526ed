#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/java_calls.h"
#include "hiveql/analysis/join_operands.h"
#include "hiveql/analysis/table_sample.h"
#include "hiveql/functions/conversions.h"
#include "hiveql/functions/functions.h"
#include "hiveql/functions/operators.h"

namespace forage::hiveql {
namespace {

// Puts each subquery of an ON on the side whose columns it uses.
void ComputeBeforeJoin(const Definitions& subqueries, Plan& left, Plan& right,
                       const Position& position) {
  for (const auto& [column, value] : subqueries) {
    const std::vector<ColumnId> used = MentionedColumns(value.sql);
    const auto uses = [&](const Plan& side) {
      return std::ranges::any_of(used, [&](ColumnId id) { return side.columns.contains(id); });
    };
    if (uses(left) && uses(right)) {
      throw ErrorAt(position, "a subquery in this ON cannot use both sides of the join",
                    "only an inner join allows that");
    }
    AddColumns(uses(left) ? left : right, {{column, value}});
    CheckDepth(left, position);
    CheckDepth(right, position);
  }
}

bool KeepsRightColumns(JoinKind kind) {
  return kind != JoinKind::kLeftSemi && kind != JoinKind::kLeftAnti;
}

// Plans one FROM, whose tables need different aliases.
class FromAnalyzer {
 public:
  FromAnalyzer(Analysis& analysis, const Surroundings& surroundings)
      : analysis_(analysis), surroundings_(surroundings) {}

  Relation Analyze(const From& from) {
    Relation relation = AnalyzeItem(from.first);
    for (const JoinClause& join : from.joins) {
      Relation right = AnalyzeItem(join.right);
      const std::vector<Expression> names =
          join.natural ? SharedColumns(relation, right, *join.natural) : join.using_columns;
      if (names.empty()) {
        JoinRelations(analysis_, relation, std::move(right), join, surroundings_);
      } else {
        JoinUsing(relation, std::move(right), join.kind, names);
      }
      relation.order.clear();
      CheckDepth(relation.plan, join.right.position);
      AddLateralViews(analysis_, relation, join.lateral_views, surroundings_);
    }
    return relation;
  }

 private:
  Relation AnalyzeItem(const FromItem& item) {
    const std::string& alias = item.alias.empty() && item.table ? item.table->table : item.alias;
    if (!alias.empty() && !aliases_.insert(alias).second) {
      throw ErrorAt(item.position, "two tables here are called " + Quoted(alias),
                    "give one another alias");
    }
    Relation relation;
    if (item.joins) {
      const Analysis::Descent descent(analysis_, Analysis::Descent::Into::kQuery, item.position);
      relation = Analyze(*item.joins);
    } else if (item.function) {
      relation = AnalyzeTableFunction(analysis_, item, surroundings_);
      if (!alias.empty()) NameColumns(relation.columns, alias, {}, item.position);
    } else {
      relation = item.table ? AnalyzeTable(analysis_, item, surroundings_)
                            : AnalyzeQuery(analysis_, *item.query, surroundings_);
      NameColumns(relation.columns, alias, item.column_aliases, item.position);
    }
    SampleItem(analysis_, relation, item, surroundings_);
    AddLateralViews(analysis_, relation, item.lateral_views, surroundings_);
    return relation;
  }

  // A view keeps them as a USING list, so that a table's new column does not become a key.
  std::vector<Expression> SharedColumns(const Relation& left, const Relation& right,
                                        const JoinClause::Natural& join) {
    const Expression star{.kind = ExpressionKind::kStar, .position = join.keyword};
    std::set<std::string> right_names;
    for (const NamedColumn& column : Scope(right.columns).Expand(star))
      right_names.insert(column.name);
    std::vector<Expression> names;
    std::vector<std::string> quoted;
    for (const NamedColumn& column : Scope(left.columns).Expand(star)) {
      if (right_names.erase(column.name) == 0) continue;
      names.push_back(
          {.kind = ExpressionKind::kName, .text = column.name, .position = join.keyword});
      quoted.push_back(QuoteName(column.name));
    }
    analysis_.edits().push_back(
        {join.keyword, join.keyword.offset + std::string_view("NATURAL").size(), ""});
    if (!names.empty()) {
      analysis_.edits().push_back(
          {join.end, join.end.offset, "USING (" + Join(quoted, ", ") + ')'});
    }
    return names;
  }

  // Each USING column appears once, before the others.
  void JoinUsing(Relation& left, Relation right, JoinKind kind,
                 const std::vector<Expression>& names) {
    const bool merges = KeepsRightColumns(kind);
    std::vector<Typed> tests;
    std::vector<Predicate> predicates;
    std::vector<NamedColumn> merged;
    Definitions coalesced;
    for (const Expression& name : names) {
      const Typed left_value = TakeUsingColumn(left, name, merges);
      const Typed right_value = TakeUsingColumn(right, name, merges);
      Located(name.position, [&] {
        tests.push_back(BinaryOperator("=", left_value, right_value));
        predicates.push_back(EqualityTest(tests.back(), left_value, right_value));
        Typed value = kind == JoinKind::kRight ? right_value : left_value;
        if (kind == JoinKind::kFull) value = CallScalar("coalesce", {left_value, right_value});
        merged.push_back({.name = name.text, .id = analysis_.ColumnFor(value, coalesced)});
      });
    }
    const Typed on = And(tests);
    AddJoin(left.plan, std::move(right.plan),
            {kind, {on.sql, Predicate::All(std::move(predicates)), on.deterministic}});
    if (!merges) return;
    AddColumns(left.plan, std::move(coalesced));
    left.columns.insert(left.columns.begin(), merged.begin(), merged.end());
    left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  }

  Typed TakeUsingColumn(Relation& side, const Expression& name, bool hide) {
    const Scope scope(side.columns);
    const NamedColumn* found = scope.Find(name);
    if (!found) throw scope.NotFound(name);
    for (NamedColumn& column : side.columns) {
      if (hide && column.name == name.text) {
        column.visibility = NamedColumn::Visibility::kQualifiedOnly;
      }
    }
    return analysis_.Value(found->id);
  }

  Analysis& analysis_;
  const Surroundings& surroundings_;
  std::set<std::string> aliases_;
};

}  // namespace

Relation AnalyzeFrom(Analysis& analysis, const From& from, const Surroundings& surroundings) {
  return FromAnalyzer(analysis, surroundings).Analyze(from);
}

void JoinRelations(Analysis& analysis, Relation& left, Relation right, const JoinClause& join,
                   const Surroundings& surroundings) {
  const std::size_t left_count = left.columns.size();
  left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
  JoinStep step{.kind = join.kind};
  if (join.on) {
    const Scope scope(left.columns);
    Definitions subqueries;
    JoinOperands operands(analysis, left.plan, right.plan);
    const Clause clause{
        .name = "ON",
        .scope = &scope,
        .subqueries = join.kind == JoinKind::kInner ? nullptr : &subqueries,
        .join_operands = JoinOperands::TestsEveryPair(*join.on) ? &operands : nullptr};
    step.on = Binder(analysis, surroundings, clause).BindCondition(*join.on);
    std::move(operands).Apply();
    ComputeBeforeJoin(subqueries, left.plan, right.plan, join.on->position);
  }
  if (!KeepsRightColumns(join.kind)) left.columns.resize(left_count);
  AddJoin(left.plan, std::move(right.plan), std::move(step));
}

void AddLateralViews(Analysis& analysis, Relation& relation, const std::vector<LateralView>& views,
                     const Surroundings& surroundings) {
  for (const LateralView& view : views) {
    const Scope scope(relation.columns);
    Binder binder(analysis, surroundings, {.name = "LATERAL VIEW", .scope = &scope});
    const auto arguments =
        Located(view.call.position, [&] { return binder.BindArguments(view.call); });
    for (NamedColumn& column :
         AddTableFunction(analysis, relation, view, arguments, /*is_lateral=*/true)) {
      relation.columns.push_back(std::move(column));
    }
    CheckDepth(relation.plan, view.call.position);
  }
}

std::vector<NamedColumn> AddTableFunction(Analysis& analysis, Relation& input,
                                          const LateralView& view,
                                          const std::vector<Typed>& arguments, bool is_lateral) {
  Plan& plan = input.plan;
  const Expression& call = view.call;
  const auto kind = FindCalledKind(analysis, call);
  if (kind && kind != FunctionKind::kTable) {
    throw ErrorAt(call.position, call.text + "() is not a table function");
  }
  if (call.distinct || call.window) {
    throw ErrorAt(call.position, "a table function takes neither DISTINCT nor OVER");
  }
  const TableCall rows = Located(call.position, [&] {
    return CallAnyTableFunction(analysis, input, view, arguments, is_lateral);
  });
  const ColumnId element =
      analysis.NewColumn(rows.row_is_struct ? HiveType() : rows.columns.front().type);
  AddUnnest(plan, element, rows.rows);

  std::vector<NamedColumn> columns;
  Definitions definitions;
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    const ColumnId column = analysis.ColumnFor(rows.ColumnOf(ColumnSql(element), i), definitions);
    columns.push_back({.name = ToLower(rows.columns[i].name), .id = column});
  }
  AddColumns(plan, std::move(definitions));
  NameColumns(columns, view.alias, view.column_aliases, call.position);
  return columns;
}

}  // namespace forage::hiveql
