#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/analyzer.h"
#include "hiveql/analysis/stages.h"
#include "hiveql/functions/conversions.h"

namespace forage::hiveql {
namespace {

constexpr std::int64_t kDefaultRoundsMax = 10'000;
// Rows that multiply in each round would fill the disk long before the last one.
constexpr std::int64_t kDefaultRecursionRowsMax = 100'000'000;
// A decimal may gain one digit in each.
constexpr int kWideningsMax = 100;

class RecursionAnalyzer {
 public:
  RecursionAnalyzer(Analysis& analysis, CommonTables::Entry& entry, Surroundings surroundings)
      : analysis_(analysis),
        table_(*entry.definition),
        query_(*table_.query),
        recursion_(entry.recursion.emplace()),
        inner_tables_(CommonTablesOf(query_.with, surroundings.common_tables)),
        surroundings_(std::move(surroundings)) {
    surroundings_.common_tables = &inner_tables_;
  }

  Relation Analyze() {
    const Analysis::Descent descent(analysis_, Analysis::Descent::Into::kQuery, query_.position);
    Relation start = AnalyzeQuery(analysis_, query_.operands.front(), surroundings_);
    std::vector<NamedColumn> named = start.columns;
    NameColumns(named, table_.name, table_.column_aliases, table_.position);
    recursion_.relation = analysis_.writer().NewRecursionName(table_.position);
    for (const NamedColumn& column : named)
      recursion_.columns.push_back({column.name, analysis_.Value(column.id).type});

    // The last round's types decide the next one's, so they widen until they agree.
    for (int widenings = 0; widenings < kWideningsMax; ++widenings) {
      const Schema before = recursion_.columns;
      std::vector<Relation> others = AnalyzeOthers();
      if (first_step_ == 0) return Unite(std::move(start), std::move(others));
      if (!std::ranges::equal(before, recursion_.columns, {}, &Column::type, &Column::type))
        continue;
      others.insert(others.begin(), std::move(start));
      return Recurse(std::move(others));
    }
    throw ErrorAt(table_.position, "the types of this query's columns change in every round",
                  "cast them in the part after UNION");
  }

 private:
  std::vector<Relation> AnalyzeOthers() {
    std::vector<Relation> others;
    for (std::size_t i = 1; i < query_.operands.size(); ++i) {
      const Query& operand = query_.operands[i];
      recursion_.is_read = false;
      others.push_back(AnalyzeQuery(analysis_, operand, surroundings_));
      WidenForUnion(analysis_, recursion_.columns, others.back(), operand.position);
      if (recursion_.is_read && first_step_ == 0) first_step_ = i;
      if (!recursion_.is_read && first_step_ != 0 && i > first_step_) {
        throw ErrorAt(operand.position, "this does not read " + Quoted(table_.name),
                      "put it before the parts that do");
      }
    }
    return others;
  }

  // The operands from `first` and `others`, which start the query, under their own operators.
  Relation Fold(Relation first, std::vector<Relation> others) {
    for (std::size_t i = 0; i < others.size(); ++i) {
      std::vector<Relation> pair;
      pair.push_back(std::move(first));
      pair.push_back(std::move(others[i]));
      first = CombineRelations(analysis_, std::move(pair), recursion_.columns, query_.operators[i]);
      CheckDepth(first.plan, query_.position);
    }
    return first;
  }

  // WITH RECURSIVE also covers queries that never read themselves.
  Relation Unite(Relation first, std::vector<Relation> others) {
    Relation relation = Fold(std::move(first), std::move(others));
    SortAndLimit(analysis_, relation, query_, surroundings_);
    return relation;
  }

  Relation Recurse(std::vector<Relation> operands) {
    const SetOperator set_operator = query_.operators.back();
    if (set_operator.kind != SetOperator::Kind::kUnion ||
        !std::all_of(query_.operators.begin() + first_step_ - 1, query_.operators.end(),
                     [&](const SetOperator& each) { return each == set_operator; })) {
      throw ErrorAt(query_.operands[first_step_].position,
                    "the parts that recurse must all follow UNION ALL, or all follow UNION");
    }
    if (!query_.order_by.empty() || !query_.distribute_by.empty() || query_.limit) {
      throw ErrorAt(table_.position, "a recursive query takes no ORDER BY or LIMIT",
                    "put them where it is read, and end it with WHERE");
    }
    std::vector<std::string> steps;
    for (std::size_t i = first_step_; i < operands.size(); ++i)
      steps.push_back('(' + Write(std::move(operands[i])) + ')');
    const auto first = std::make_move_iterator(operands.begin());
    const std::string start = Write(Fold(*first, {first + 1, first + first_step_}));

    std::vector<std::string> names;
    names.reserve(recursion_.columns.size());
    while (names.size() < recursion_.columns.size()) names.push_back(PositionalName(names.size()));
    return NamedRelation(
        analysis_,
        fmt::format("(WITH RECURSIVE {0}({1}) AS (({2}) UNION{3} ({4})) SELECT * FROM {0})",
                    recursion_.relation, Join(names, ", "), start, set_operator.all ? " ALL" : "",
                    WithinLimits(Join(steps, " UNION ALL "))),
        recursion_.columns);
  }

  std::string Write(Relation relation) {
    const std::vector<ColumnId> columns = ConvertColumns(analysis_, relation, recursion_.columns);
    return analysis_.writer().Write(relation.plan, columns);
  }

  // `unit` is "round" or "row".
  QueryStage::Limit LimitOn(std::string_view unit, std::int64_t by_default) const {
    const std::string setting = fmt::format("forage.recursion.{}s", unit);
    const std::optional<std::string> text = analysis_.resolver()->FindSetting(setting);
    const std::int64_t most = text ? ParseInteger(*text).value_or(0) : by_default;
    if (most < 1) {
      throw ErrorAt(table_.position, fmt::format("{} is {}", setting, Quoted(text.value_or(""))),
                    "set it to a whole number above 0");
    }
    const Error endless =
        ErrorAt(table_.position,
                fmt::format("the recursive query {} has not ended after {}", Quoted(table_.name),
                            Counted(most, unit)),
                fmt::format("end it with WHERE, or use UNION without ALL if its rows form a "
                            "cycle; if it needs more, SET {}=NUMBER",
                            setting));
    return {most, endless.text()};
  }

  // Rows are counted as they come, since a single round may multiply them past any disk.
  std::string WithinLimits(std::string_view steps) {
    const std::string stage =
        analysis_.writer().AddStage({.rounds = LimitOn("round", kDefaultRoundsMax),
                                     .rows = LimitOn("row", kDefaultRecursionRowsMax)});
    std::vector<std::string> nulls;
    nulls.reserve(recursion_.columns.size());
    for (const Column& column : recursion_.columns) nulls.push_back(NullLiteral(column.type).sql);
    return fmt::format("(SELECT * FROM ({0}) WHERE {1}()) UNION ALL (SELECT {2} FROM {1})", steps,
                       stage, Join(nulls, ", "));
  }

  Analysis& analysis_;
  const CommonTable& table_;
  const Query& query_;
  CommonTables::Recursion& recursion_;
  CommonTables inner_tables_;
  Surroundings surroundings_;
  std::size_t first_step_ = 0;  // The first operand that reads the query itself, or 0 for none.
};

}  // namespace

Relation AnalyzeCommonTable(Analysis& analysis, CommonTables::Entry& entry,
                            const Surroundings& surroundings) {
  const Query& query = *entry.definition->query;
  if (!entry.definition->may_recurse || query.operators.empty())
    return AnalyzeQuery(analysis, query, surroundings);
  return RecursionAnalyzer(analysis, entry, surroundings).Analyze();
}

std::optional<Relation> ReadLastRound(Analysis& analysis, const FromItem& item,
                                      const Surroundings& surroundings) {
  for (CommonTables* tables = surroundings.common_tables; tables; tables = tables->enclosing) {
    const auto found = tables->entries.find(item.table->table);
    if (found == tables->entries.end()) continue;
    CommonTables::Entry& entry = found->second;
    if (!entry.in_analysis) return std::nullopt;
    if (!entry.definition->may_recurse) continue;
    if (!entry.recursion || entry.recursion->relation.empty() || item.version) {
      throw ErrorAt(item.position, "a recursive query can read itself only after UNION",
                    "write: first rows UNION ALL SELECT … FROM " + item.table->table);
    }
    entry.recursion->is_read = true;
    return NamedRelation(analysis, entry.recursion->relation, entry.recursion->columns);
  }
  return std::nullopt;
}

}  // namespace forage::hiveql
