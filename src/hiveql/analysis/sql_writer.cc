#include "hiveql/analysis/sql_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "hiveql/analysis/first_rows.h"
#include "hiveql/analysis/long_list_filter.h"
#include "hiveql/analysis/pruning.h"
#include "hiveql/functions/narrow.h"

namespace forage::hiveql {
namespace {

std::string SelectFrom(const std::vector<std::string>& items, std::string_view from) {
  return fmt::format("SELECT {} FROM {}", items.empty() ? "1" : Join(items, ", "), from);
}

std::string Renamed(std::string_view sql, ColumnId column) {
  return fmt::format("{} AS {}", sql, ColumnSql(column));
}

std::string SharedName(std::size_t index) { return fmt::format("{}{}", kSharedPrefix, index); }

// A recursive query's last round exists only within that query's own SQL.
void CheckRecursionsAreWhole(std::string_view sql, const std::vector<Position>& recursions) {
  if (recursions.empty()) return;
  const auto defined = CountMentions(sql, fmt::format("RECURSIVE {}", kRecursionPrefix));
  for (const auto& [number, count] : CountMentions(sql, kRecursionPrefix)) {
    if (defined.contains(number)) continue;
    throw ErrorAt(recursions[number],
                  "a recursive query cannot read itself through another WITH query or a script",
                  "read it directly, in the part after UNION");
  }
}

// DuckDB 1.5.1 answers a whole table's min() and max() from a Parquet file's statistics, in which
// it cuts text to 8 bytes and ends every range of doubles with NaN. Any other aggregate stops that.
std::string_view AgainstAnswerFromStatistics(const SelectStep& select) {
  const auto is_inexact = [](const auto& definition) {
    return definition.second.type.IsText() || definition.second.type.IsFloating();
  };
  const bool is_one_group =
      select.role == SelectStep::Role::kGroup && UsesOnly(select.group_by, {});
  return is_one_group && std::ranges::any_of(select.definitions, is_inexact)
             ? " HAVING bool_and(true) IS NOT FALSE"
             : "";
}

std::string_view JoinKeywords(JoinKind kind) {
  switch (kind) {
    case JoinKind::kLeft:
      return "LEFT JOIN";
    case JoinKind::kRight:
      return "RIGHT JOIN";
    case JoinKind::kFull:
      return "FULL JOIN";
    case JoinKind::kLeftSemi:
      return "SEMI JOIN";
    case JoinKind::kLeftAnti:
      return "ANTI JOIN";
    case JoinKind::kInner:
      break;
  }
  return "JOIN";
}

// Halves a long UNION or INTERSECT, since DuckDB's parser recurses along a chain.
std::string JoinSelects(std::span<const std::string> selects, const SetOperator& set_operator) {
  using enum SetOperator::Kind;
  if (selects.size() == 1) return selects.front();
  const auto kind = set_operator.kind;
  const std::size_t split = selects.size() / 2;
  return fmt::format("({}) {}{} ({})", JoinSelects(selects.first(split), set_operator),
                     kind == kUnion ? "UNION" : (kind == kExcept ? "EXCEPT" : "INTERSECT"),
                     set_operator.all ? " ALL" : "",
                     JoinSelects(selects.subspan(split), set_operator));
}

}  // namespace

std::size_t SqlWriter::Share(Plan plan) {
  shared_.push_back({.plan = std::move(plan)});
  return shared_.size() - 1;
}

std::string SqlWriter::Write(Plan plan, const std::vector<ColumnId>& columns) {
  return WriteSelect(written_plans_.emplace_back(std::move(plan)), columns, {});
}

std::string SqlWriter::WriteSubquery(Plan plan, const std::vector<ColumnId>& columns) {
  std::string sql = '(' + Write(std::move(plan), columns) + ')';
  keys_.written().subqueries.push_back({.plan = &written_plans_.back()});
  return sql;
}

std::string SqlWriter::WriteScalarSubquery(Plan plan, ColumnId column) {
  std::string sql = WriteSubquery(std::move(plan), {column});
  keys_.written().subqueries.back() = {&written_plans_.back(), sql, column};
  return sql;
}

std::string SqlWriter::WriteSelect(const Plan& plan, const std::vector<ColumnId>& columns,
                                   const Predicate& above) {
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const ColumnId column : columns) {
    const std::string name = ColumnSql(column);
    items.push_back(fmt::format("{} AS {}",
                                narrow_columns_.contains(column) ? WidenedTime(name).sql : name,
                                PositionalName(items.size())));
  }
  return SelectFrom(items, WritePlan(plan, {ColumnSet(columns.begin(), columns.end()), above}));
}

std::string SqlWriter::AddStage(QueryStage stage) {
  stage.relation = fmt::format("{}{}", kStagePrefix, stages_.size());
  return stages_.emplace_back(std::move(stage)).relation;
}

std::string SqlWriter::NewRecursionName(const Position& position) {
  recursions_.push_back(position);
  return fmt::format("{}{}", kRecursionPrefix, recursions_.size() - 1);
}

void SqlWriter::Finish(const std::string& select, TranslatedQuery& query) {
  for (std::size_t index = shared_.size(); index-- > 0;) {
    auto& [plan, columns, uses, sql] = shared_[index];
    if (uses.empty()) continue;
    std::vector<std::string> items;
    for (const ColumnId column : columns) items.push_back(ColumnSql(column));
    sql = SelectFrom(items, WritePlan(plan, {columns, PushIntoShared(uses)}));
    CheckRecursionsAreWhole(sql, recursions_);
  }
  query.sql = WithShared(select);
  for (const SharedPlan& shared : shared_) keys_.written().shared.push_back(&shared.plan);
  query.key_queries =
      keys_.Finish(scans_, column_types_, std::bind_front(&SqlWriter::WithShared, this));
  for (QueryStage& stage : stages_) {
    CheckRecursionsAreWhole(stage.input_sql, recursions_);
    stage.input_sql = WithShared(stage.input_sql);
  }
  for (QueryStage& stage : stages_)
    query.stages.push_back(std::make_shared<const QueryStage>(std::move(stage)));
  query.scans = std::move(scans_);
}

// A script must run once, and a recursion's rounds be counted once. So DuckDB is told to keep the
// rows of those that the SQL may read again.
std::string SqlWriter::WithShared(const std::string& select) const {
  std::vector<int> shared_reads(shared_.size());
  std::vector<int> stage_reads(stages_.size());
  const auto count_reads = [&](std::string_view sql, bool is_repeated) {
    for (const auto& [index, count] : CountMentions(sql, kSharedPrefix))
      shared_reads[index] += is_repeated ? 2 : count;
    for (const auto& [index, count] : CountMentions(sql, kStagePrefix))
      stage_reads[index] += is_repeated ? 2 : count;
  };
  count_reads(select, false);
  std::vector<std::string> definitions;
  for (std::size_t index = shared_.size(); index-- > 0;) {
    if (shared_reads[index] == 0) continue;
    const std::string& sql = shared_[index].sql;
    const bool recurses = !CountMentions(sql, kRecursionPrefix).empty();
    const bool is_repeated = shared_reads[index] > 1;
    count_reads(sql, recurses || is_repeated);
    definitions.push_back(fmt::format("{} AS {}({})", SharedName(index),
                                      recurses && is_repeated ? "MATERIALIZED " : "", sql));
  }
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    if (stage_reads[index] < 2 || !stages_[index].script) continue;
    definitions.push_back(
        fmt::format("{0} AS MATERIALIZED (SELECT * FROM main.{0})", stages_[index].relation));
  }
  std::ranges::reverse(definitions);
  return definitions.empty() ? select : fmt::format("WITH {} {}", Join(definitions, ", "), select);
}

const std::string* SqlWriter::DefinitionOf(ColumnId column, const SelectStep& select) const {
  const auto derived = derived_.find(column);
  if (derived == derived_.end()) {
    const auto definition = select.definitions.find(column);
    return definition == select.definitions.end() ? nullptr : &definition->second.sql;
  }
  if (select.definitions.contains(derived->second.collection)) return &derived->second.window_sql;
  return select.role == SelectStep::Role::kGroup ? &derived->second.plain_sql : nullptr;
}

std::string SqlWriter::WritePlan(const Plan& plan, Demand demand) {
  std::erase_if(demand.columns, [&](ColumnId column) {
    const auto derived = derived_.find(column);
    return !plan.columns.contains(derived == derived_.end() ? column : derived->second.collection);
  });
  std::string from =
      std::visit([&](const auto& step) { return WriteStep(step, plan, demand); }, plan.step);
  keys_.AddWritten(plan, from, std::move(demand.columns), std::move(demand.predicate));
  return from;
}

std::string SqlWriter::WriteStep(const ValuesStep& values, const Plan& /*plan*/,
                                 const Demand& /*demand*/) {
  if (values.columns.empty()) return "(SELECT 1)";
  std::vector<std::string> rows;
  rows.reserve(values.rows.size());
  for (const auto& row : values.rows) rows.push_back('(' + Join(row, ", ") + ')');
  return fmt::format("(VALUES {}) AS values_{}({})", Join(rows, ", "), values.columns.front(),
                     ColumnsSql(values.columns));
}

std::string SqlWriter::WriteStep(const ScanStep& scan, const Plan& /*plan*/, const Demand& demand) {
  const std::size_t column_count = scan.columns.size() - 2;
  const ColumnId file_name = scan.columns[column_count];
  const ColumnId row_position = scan.columns.back();
  const Predicate known = WithoutKeyTests(demand.predicate);
  QueryScan& noted = scans_.emplace_back(QueryScan{
      .table = scan.table,
      .relation = fmt::format("{}{}", kScanPrefix, scans_.size()),
      .uses_file_name = demand.columns.contains(file_name),
      .uses_row_position = demand.columns.contains(row_position),
      .partition_predicate = PartitionPredicate(scan, known).ToSql(),
      .row_predicate = RowPredicate(scan, known),
      .runtime_pruning = PruningByKeys(scan, demand.predicate),
      .sample = scan.sample,
  });
  std::vector<std::string> items;
  for (std::size_t i = 0; i < column_count; ++i) {
    if (!demand.columns.contains(scan.columns[i])) continue;
    noted.used_columns.push_back(i);
    taken_.narrow_timestamps |= narrow_columns_.contains(scan.columns[i]);
    items.push_back(Renamed(PositionalName(i), scan.columns[i]));
  }
  if (noted.uses_file_name) items.push_back(Renamed(kFileNameColumn, file_name));
  if (noted.uses_row_position) items.push_back(Renamed(kRowPositionColumn, row_position));
  return '(' + SelectFrom(items, noted.relation) + LongListFilter(scan, demand.predicate) + ')';
}

std::string SqlWriter::WriteStep(const SelectStep& select, const Plan& plan, const Demand& demand) {
  ColumnSet given = demand.columns;
  for (const SortColumn& key : select.order) given.insert(key.column);
  // An unnest() multiplies the rows even when nothing reads it.
  if (select.role == SelectStep::Role::kUnnest) given.insert(select.definitions.begin()->first);

  Demand below{.predicate = PushThroughSelect(
                   select, keys_.WithKeyTests(select.where.predicate, plan), demand.predicate)};
  std::vector<std::string> items;
  bool defines_derived = false;
  ColumnSet grouped;
  for (const ColumnId column : given) {
    if (allowed_.first_rows && select.grouping && select.grouping->aggregates.contains(column)) {
      const std::string& aggregate = select.grouping->aggregates.at(column);
      grouped.insert(column);
      items.push_back(ColumnSql(column));
      AddColumnsOf(aggregate + ' ' + Join(select.grouping->keys, " "), below.columns);
      continue;
    }
    const std::string* definition = DefinitionOf(column, select);
    items.push_back(definition ? Renamed(*definition, column) : ColumnSql(column));
    AddColumnsOf(definition ? *definition : items.back(), below.columns);
    defines_derived |= definition && derived_.contains(column);
  }
  if (select.role == SelectStep::Role::kGroup && items.empty()) items.emplace_back("count(*)");

  std::string clauses;
  if (!select.where.sql.empty()) clauses += " WHERE " + select.where.sql;
  if (!select.group_by.empty()) clauses += " GROUP BY " + select.group_by;
  clauses += AgainstAnswerFromStatistics(select);
  AddColumnsOf(clauses, below.columns);
  std::string from = WritePlan(plan.inputs.front(), std::move(below));
  if (auto extreme = PruningToExtreme(plan)) scans_.back().runtime_pruning = std::move(extreme);
  if (auto first = allowed_.first_rows && !defines_derived
                       ? AsFirstRows(plan, given, demand.predicate, column_types_)
                       : std::nullopt) {
    taken_.first_rows = true;
    from = fmt::format("({}{} GROUP BY {})", SelectFrom(first->grouped_items, from), clauses,
                       first->group_by);
    items = std::move(first->items);
    clauses.clear();
  }
  if (!grouped.empty()) {
    taken_.first_rows = true;
    from = select.grouping->JoinedTo(from + std::exchange(clauses, ""), grouped);
  }
  if (!select.order.empty()) clauses += " ORDER BY " + OrderSql(select.order);
  if (select.limit) clauses += fmt::format(" LIMIT {}", *select.limit);
  if (select.offset > 0) clauses += fmt::format(" OFFSET {}", select.offset);
  return '(' + SelectFrom(items, from) + clauses + ')';
}

std::string SqlWriter::WriteStep(const JoinStep& join, const Plan& plan, const Demand& demand) {
  ColumnSet columns = demand.columns;
  AddColumnsOf(join.on.sql, columns);
  const Predicate on = keys_.WithKeyTests(join.on.predicate, plan);
  const auto write_input = [&](std::size_t input) {
    return WritePlan(plan.inputs[input],
                     {columns, PushThroughJoin(plan, on, input, demand.predicate, column_types_)});
  };
  const std::string left = write_input(0);
  const std::string right = write_input(1);
  if (join.kind == JoinKind::kInner && join.on.sql.empty()) {
    return fmt::format("({} CROSS JOIN {})", left, right);
  }
  return fmt::format("({} {} {} ON {})", left, JoinKeywords(join.kind), right,
                     join.on.sql.empty() ? "TRUE" : join.on.sql);
}

std::string SqlWriter::WriteStep(const SetStep& set, const Plan& plan, const Demand& demand) {
  const bool compares_rows =
      set.set_operator.kind != SetOperator::Kind::kUnion || !set.set_operator.all;
  std::map<ColumnId, std::size_t> positions;
  for (std::size_t i = 0; i < set.columns.size(); ++i) {
    if (compares_rows || demand.columns.contains(set.columns[i])) positions[set.columns[i]] = i;
  }

  std::vector<std::string> selects;
  for (std::size_t input = 0; input < plan.inputs.size(); ++input) {
    const std::vector<ColumnId>& sources = set.input_columns[input];
    std::vector<ColumnId> kept;
    kept.reserve(positions.size());
    for (const auto& [column, position] : positions) kept.push_back(sources[position]);
    const auto to_source = [&](ColumnId column) {
      const auto found = positions.find(column);
      return found == positions.end() ? std::nullopt
                                      : std::optional(ColumnSql(sources[found->second]));
    };
    selects.push_back(
        WriteSelect(plan.inputs[input], kept, demand.predicate.WithColumns(to_source)));
  }

  std::vector<std::string> items;
  items.reserve(positions.size());
  for (const auto& [column, position] : positions) {
    items.push_back(Renamed(PositionalName(items.size()), column));
  }
  return '(' + SelectFrom(items, '(' + JoinSelects(selects, set.set_operator) + ')') + ')';
}

std::string SqlWriter::WriteStep(const SharedStep& use, const Plan& /*plan*/,
                                 const Demand& demand) {
  SharedPlan& shared = shared_[use.index];
  shared.uses.push_back(demand.predicate.WithColumns([&](ColumnId column) {
    const auto source = use.sources.find(column);
    return source == use.sources.end() ? std::nullopt : std::optional(ColumnSql(source->second));
  }));
  std::vector<std::string> items;
  for (const ColumnId column : demand.columns) {
    const ColumnId source =
        derived_.contains(column) ? *derived_.at(column).shared_source : use.sources.at(column);
    shared.columns.insert(source);
    items.push_back(Renamed(ColumnSql(source), column));
  }
  return '(' + SelectFrom(items, SharedName(use.index)) + ')';
}

std::string SqlWriter::WriteStep(const NamedStep& named, const Plan& /*plan*/,
                                 const Demand& demand) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < named.columns.size(); ++i) {
    if (demand.columns.contains(named.columns[i]))
      items.push_back(Renamed(PositionalName(i), named.columns[i]));
  }
  return '(' + SelectFrom(items, named.from) + ')';
}

}  // namespace forage::hiveql
