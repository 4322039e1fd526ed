#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/binder.h"
#include "hiveql/analysis/grouping.h"
#include "hiveql/analysis/java_calls.h"
#include "hiveql/functions/functions.h"

namespace forage::hiveql {
namespace {

// One column of the select list, after stars are spelled out.
struct ListedColumn {
  const Expression* expression = nullptr;
  std::optional<NamedColumn> from_star;
  NamedColumn output;
};

Relation AnalyzeInput(Analysis& analysis, const Select& select, const Surroundings& surroundings) {
  Relation input = select.from ? AnalyzeFrom(analysis, *select.from, surroundings) : Relation();
  AddLateralViews(analysis, input, select.lateral_views, surroundings);
  return input;
}

bool IsTableCall(Analysis& analysis, const Expression& expression) {
  return expression.kind == ExpressionKind::kCall &&
         FindCalledKind(analysis, expression) == FunctionKind::kTable;
}

std::map<std::string, const Expression*> AliasesOf(const Select& select) {
  std::map<std::string, const Expression*> aliases;
  for (const SelectItem& item : select.items) {
    if (item.aliases.size() == 1) aliases.emplace(item.aliases.front(), &item.expression);
  }
  return aliases;
}

// Plans a SELECT's clauses in the order in which they act: WHERE, GROUP BY, HAVING, windows, the
// list, QUALIFY, DISTINCT, ORDER BY, LIMIT. Any of the later ones may add aggregates and windows,
// so all are bound before those steps are made.
class SelectAnalyzer {
 public:
  SelectAnalyzer(Analysis& analysis, const Query& query, const Surroundings& surroundings)
      : analysis_(analysis),
        query_(query),
        select_(*query.select),
        surroundings_(surroundings),
        input_(AnalyzeInput(analysis, select_, surroundings)),
        scope_(input_.columns),
        aliases_(AliasesOf(select_)),
        windows_{.named = &select_.windows,
                 .input = &input_.plan,
                 .aliases = select_.having ? &aliases_ : nullptr} {}

  Relation Analyze() && {
    Plan& plan = input_.plan;
    if (select_.where) AddWhere();
    const bool makes_rows =
        select_.items.size() == 1 && IsTableCall(analysis_, select_.items.front().expression);
    if (!makes_rows) ListColumns();
    if (IsGrouped()) {
      BindGroupBy();
      scope_.PreferKeys(grouping_->KeyColumns());
    }
    if (select_.having) having_ = BindHaving();

    Relation result = makes_rows ? AnalyzeTableCall() : AnalyzeList();
    AddColumns(plan, std::move(sort_keys_));
    AddOrderAndLimit(plan, result.order, query_.limit, query_.offset);
    const bool keeps_order = !grouping_ && !windows_.partition_columns && !select_.distinct;
    if (result.order.empty() && keeps_order) result.order = input_.order;
    result.plan = std::move(plan);
    return result;
  }

 private:
  void AddWhere() {
    const std::size_t java_calls_before = analysis_.java_calls().size();
    BoundCondition where = RowBinder("WHERE").BindFilter(*select_.where);
    if (input_.order.empty() || analysis_.java_calls().size() == java_calls_before)
      return AddFilter(input_.plan, std::move(where));
    AddFilterOfSorted(analysis_, input_.plan, where);
  }

  Binder RowBinder(std::string_view clause) {
    return {analysis_,
            surroundings_,
            {.name = clause,
             .scope = &scope_,
             .row_order = input_.order.empty() ? nullptr : &input_.order}};
  }

  Clause AfterGrouping(std::string_view name) {
    return {.name = name,
            .scope = &scope_,
            .grouping = grouping_ ? &*grouping_ : nullptr,
            .windows = &windows_,
            .row_order = input_.order.empty() ? nullptr : &input_.order};
  }

  void ListColumns() {
    for (const SelectItem& item : select_.items) {
      const Expression& expression = item.expression;
      if (item.aliases.size() > 1 && !IsTableCall(analysis_, expression)) {
        throw ErrorAt(expression.position, "only a table function takes several aliases");
      }
      std::vector<NamedColumn> columns;
      if (expression.kind == ExpressionKind::kStar) {
        columns = scope_.Expand(expression);
      } else if (item.aliases.empty()) {
        columns = scope_.ExpandRegex(expression, RegexMarks());
      }
      if (columns.empty()) {
        listed_.push_back({.expression = &expression, .output = NameOf(item)});
        continue;
      }
      std::vector<std::string> spelled;
      for (const NamedColumn& column : columns) {
        listed_.push_back({&expression,
                           column,
                           {.qualifier = column.qualifier,
                            .name = column.name,
                            .is_partition = column.is_partition}});
        spelled.push_back((column.qualifier.empty() ? "" : QuoteName(column.qualifier) + '.') +
                          QuoteName(column.name));
      }
      if (scope_.CanName(columns)) {
        analysis_.edits().push_back({item.position, item.end_offset, Join(spelled, ", ")});
      }
    }
  }

  // Without Hive's setting, a mistyped name such as `a.b` must not pass for a regex.
  std::string_view RegexMarks() const {
    const auto quoting = analysis_.resolver()->FindSetting("hive.support.quoted.identifiers");
    return EqualsIgnoreCase(quoting.value_or(""), "none") ? "*+?|[.({^$" : "*+?|[";
  }

  NamedColumn NameOf(const SelectItem& item) const {
    const Expression& expression = item.expression;
    if (!item.aliases.empty()) return {.name = item.aliases.front()};
    if (expression.kind == ExpressionKind::kName || expression.kind == ExpressionKind::kField) {
      const std::string qualifier = QualifierOf(expression);
      return {!qualifier.empty() && scope_.Find(expression) ? qualifier : "", expression.text};
    }
    return {.name = fmt::format("_c{}", listed_.size())};
  }

  bool IsGrouped() const {
    const auto has_aggregate = [&](const Expression& part) {
      return HasAggregate(analysis_, part);
    };
    const auto window_has_aggregate = [&](const NamedWindow& named) {
      return std::ranges::any_of(named.window.partition_by, has_aggregate) ||
             std::ranges::any_of(named.window.order_by, has_aggregate, &SortKey::expression);
    };
    return select_.group_by || select_.having ||
           (select_.qualify && has_aggregate(*select_.qualify)) ||
           std::ranges::any_of(select_.items, has_aggregate, &SelectItem::expression) ||
           std::ranges::any_of(select_.windows, window_has_aggregate);
  }

  // GROUP BY 2 means the second column, unless that is an aggregate; then it is Hive's constant.
  // Wherever Hive's default, always a constant, gives an answer, this gives the same one.
  const ListedColumn* CountedBy(const Expression& key) const {
    const auto number = AsItemNumber(key);
    if (!number || *number < 1 || *number > listed_.size()) return nullptr;
    const ListedColumn& column = listed_[*number - 1];
    return HasAggregate(analysis_, *column.expression, /*or_window=*/true) ? nullptr : &column;
  }

  // As in Spark, a key may be an alias that is no column's name. Null for any other key.
  const Expression* AliasedBy(const Expression& key) const {
    const auto alias = aliases_.find(key.text);
    if (key.kind != ExpressionKind::kName || alias == aliases_.end() || scope_.Find(key))
      return nullptr;
    if (!HasAggregate(analysis_, *alias->second, /*or_window=*/true)) return alias->second;
    throw ErrorAt(key.position, "GROUP BY cannot use the alias " + Quoted(key.text),
                  "it names an aggregate or a window function, so group in an outer query");
  }

  ColumnId AddGroupKey(const Expression& written) {
    const ListedColumn* counted = CountedBy(written);
    if (counted && counted->from_star) {
      grouping_->AddColumnKey(counted->from_star->id, counted->from_star->id);
      return counted->from_star->id;
    }
    const Expression* selected = counted ? counted->expression : AliasedBy(written);
    const Expression& key = selected ? *selected : written;
    if (const auto known = grouping_->FindKey(key)) return *known;
    const ColumnId column = analysis_.ColumnFor(RowBinder("GROUP BY").Bind(key), group_keys_);
    grouping_->AddKey(key, column);
    return column;
  }

  void BindGroupBy() {
    grouping_.emplace(analysis_, scope_);
    if (!select_.group_by) return;
    const GroupBy& group_by = *select_.group_by;
    ColumnSet keys;
    for (const Expression& key : group_by.keys) keys.insert(AddGroupKey(key));
    if (group_by.kind == GroupBy::Kind::kRollup) grouping_->SetRollup();
    if (group_by.kind == GroupBy::Kind::kCube) grouping_->SetCube(group_by.position);
    if (group_by.kind != GroupBy::Kind::kSets) return;

    std::vector<std::vector<ColumnId>> sets;
    for (const std::vector<Expression>& members : group_by.sets) {
      std::vector<ColumnId>& set = sets.emplace_back();
      for (const Expression& member : members) {
        set.push_back(AddGroupKey(member));
        if (!keys.empty() && !keys.contains(set.back())) {
          throw ErrorAt(member.position, "this is in GROUPING SETS but not in GROUP BY");
        }
      }
    }
    grouping_->SetSets(sets);
  }

  BoundCondition BindHaving() {
    Clause clause = AfterGrouping("HAVING");
    clause.windows = nullptr;
    clause.aliases = &aliases_;
    return Binder(analysis_, surroundings_, clause).BindFilter(*select_.having);
  }

  // A name is a column of the input if it can be, and otherwise one of `outputs`.
  BoundCondition BindQualify(std::vector<NamedColumn> outputs) {
    std::erase_if(outputs, [&](const NamedColumn& column) {
      return !aliases_.contains(column.name) || scope_.HasName(column.name);
    });
    const Scope named(std::move(outputs));
    Clause clause = AfterGrouping("QUALIFY");
    clause.outputs = &named;
    clause.aliases = &aliases_;
    return Binder(analysis_, surroundings_, clause).BindCondition(*select_.qualify);
  }

  // Adds the steps from GROUP BY to QUALIFY. `computed` defines the select list's `outputs`.
  void AddGroupsAndWindows(const std::vector<NamedColumn>& outputs = {},
                           Definitions computed = {}) {
    BoundCondition qualify = select_.qualify ? BindQualify(outputs) : BoundCondition();
    AddColumns(input_.plan, std::move(group_keys_));
    if (grouping_) grouping_->ApplyTo(input_.plan);
    if (having_) AddFilter(input_.plan, std::move(*having_));
    windows_.ApplyTo(input_.plan);
    AddColumns(input_.plan, std::move(computed));
    if (select_.qualify) AddFilter(input_.plan, std::move(qualify));
  }

  Relation AnalyzeList() {
    Relation result;
    Definitions computed;
    Grouping distinct(analysis_, scope_);
    Binder binder(analysis_, surroundings_, AfterGrouping("the select list"));
    for (const auto& [expression, from_star, output] : listed_) {
      NamedColumn& column = result.columns.emplace_back(output);
      column.id =
          analysis_.ColumnFor(from_star ? binder.BindColumn(*from_star, expression->position)
                                        : binder.Bind(*expression),
                              computed);
      if (!select_.distinct) continue;
      if (from_star) {
        distinct.AddColumnKey(from_star->id, column.id);
      } else {
        distinct.AddKey(*expression, column.id);
      }
    }
    NameLastWindow(result.columns.back());

    Clause clause = AfterGrouping("ORDER BY");
    if (select_.distinct) {
      clause = {.name = "ORDER BY after SELECT DISTINCT, unless it is selected",
                .scope = &scope_,
                .grouping = &distinct,
                .follows_distinct = true};
    }
    result.order = BindSortKeys(clause, result.columns);

    AddGroupsAndWindows(result.columns, std::move(computed));
    if (select_.distinct) distinct.ApplyTo(input_.plan);
    return result;
  }

  // Hive names a window function that ends the list after itself, not _cN.
  void NameLastWindow(NamedColumn& column) const {
    const SelectItem& last = select_.items.back();
    if (!last.expression.window || !last.aliases.empty()) return;
    column.name = fmt::format("{}_window_{}", last.expression.text, windows_.count - 1);
  }

  Relation AnalyzeTableCall() {
    const SelectItem& item = select_.items.front();
    if (select_.distinct) {
      throw ErrorAt(item.position, "SELECT DISTINCT cannot take a table function",
                    "use LATERAL VIEW");
    }
    Binder binder(analysis_, surroundings_, AfterGrouping("a table function"));
    const auto arguments =
        Located(item.position, [&] { return binder.BindArguments(item.expression); });
    AddGroupsAndWindows();

    Relation result;
    result.columns =
        item.expression.text == "sample"
            ? AddSample(analysis_, input_.plan, item, arguments)
            : AddTableFunction(analysis_, input_,
                               {.call = item.expression, .column_aliases = item.aliases}, arguments,
                               /*is_lateral=*/false);
    const Scope no_columns({});
    result.order = BindSortKeys({.name = "ORDER BY", .scope = grouping_ ? &no_columns : &scope_},
                                result.columns);
    return result;
  }

  std::vector<SortColumn> BindSortKeys(Clause clause, const std::vector<NamedColumn>& columns) {
    if (query_.order_by.empty() && query_.distribute_by.empty()) return {};
    const Scope outputs(columns);
    clause.outputs = &outputs;
    Binder binder(analysis_, surroundings_, clause);
    return BindOrder(analysis_, binder, query_, columns, sort_keys_);
  }

  Analysis& analysis_;
  const Query& query_;
  const Select& select_;
  const Surroundings& surroundings_;
  Relation input_;
  Scope scope_;
  std::map<std::string, const Expression*> aliases_;
  std::vector<ListedColumn> listed_;
  Definitions group_keys_;
  std::optional<Grouping> grouping_;
  std::optional<BoundCondition> having_;
  WindowCalls windows_;
  Definitions sort_keys_;
};

}  // namespace

Relation AnalyzeSelect(Analysis& analysis, const Query& query, const Surroundings& surroundings) {
  return SelectAnalyzer(analysis, query, surroundings).Analyze();
}

}  // namespace forage::hiveql
