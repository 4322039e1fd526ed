#include "connectors/mysql/write/write_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace forage::mysql {
namespace {

std::vector<std::string> TargetNames(const WriteRequest& request, const Schema& source,
                                     const TargetTable& table) {
  if (!request.matches_by_position) return ColumnNames(source);
  std::vector<std::string> names = request.columns;
  for (const TargetColumn& column : table.columns) {
    if (request.columns.empty() && !column.is_invisible) names.push_back(column.name);
  }
  if (names.size() == source.size()) return names;
  throw Error({.cause = fmt::format("the source has {}, for {}",
                                    Counted(std::ssize(source), "column"), Join(names, ", ")),
               .fix = "name the table's columns that they fill with --columns"});
}

void MatchColumns(const std::vector<std::string>& names, const TargetTable& table,
                  WritePlan& plan) {
  std::set<std::size_t> taken;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto index = FindTargetColumn(table.columns, names[i]);
    if (!index) {
      throw Error({.cause = "the table has no column " + Quoted(names[i]),
                   .fix = NearNameHint(names[i], NamesOf(table.columns),
                                       "add it in MySQL, leave it out with --columns, or rename it "
                                       "with AS in --query")});
    }
    if (!taken.insert(*index).second) {
      throw Error({.cause = "two columns are named " + Quoted(names[i]), .fix = "leave one out"});
    }
    if (table.columns[*index].is_generated) {
      plan.notes.push_back(fmt::format("Left out the column {}, which MySQL generates.", names[i]));
      continue;
    }
    plan.columns.push_back(table.columns[*index]);
    plan.source_columns.push_back(i);
  }
  if (plan.columns.empty()) {
    throw Error({.cause = "MySQL generates all of these columns", .fix = "export others too"});
  }
}

std::set<std::string> FoldedNames(const std::vector<std::string>& names) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(ToLower(name));
  return folded;
}

// Empty if the key can tell each row's place.
std::string FlawOfKey(const UniqueKey& key, const WritePlan& plan) {
  if (!key.is_whole) return "covers only part of a value";
  for (const std::string& name : key.columns) {
    const auto index = FindTargetColumn(plan.columns, name);
    if (!index) return fmt::format("has the column {}, which is not exported", name);
    if (plan.columns[*index].is_nullable) return fmt::format("allows NULL in {}", name);
  }
  return "";
}

std::vector<std::string> UpsertKey(const std::vector<std::string>& named, const TargetTable& table,
                                   const WritePlan& plan) {
  std::vector<const UniqueKey*> usable;
  std::string flaws;
  for (const UniqueKey& key : table.unique_keys) {
    if (!named.empty() && FoldedNames(named) != FoldedNames(key.columns)) continue;
    const std::string flaw = FlawOfKey(key, plan);
    if (flaw.empty() && (!named.empty() || key.name == "PRIMARY")) return key.columns;
    if (flaw.empty()) usable.push_back(&key);
    if (!flaw.empty()) flaws += fmt::format("; the key {} {}", key.name, flaw);
  }
  if (usable.size() == 1) return usable[0]->columns;
  if (usable.size() > 1) {
    throw Error({.cause = fmt::format("an upsert could match rows by the unique key {} or {}",
                                      usable[0]->name, usable[1]->name),
                 .fix = "choose, as with --key " + Join(usable[0]->columns, ",")});
  }
  throw Error(
      {.cause = fmt::format("an upsert needs a NOT NULL unique key{}, and the table has none{}",
                            named.empty() ? "" : " on " + Join(named, ", "), flaws),
       .fix = "add such a key in MySQL, on columns that are exported"});
}

}  // namespace

WritePlan PlanWrite(const WriteRequest& request, const Schema& source,
                    const std::string& table_name, const TargetTable& table) {
  if (!table.can_roll_back && !request.force) {
    throw Error({.cause = table.engine.empty()
                              ? "this is a view, whose tables may be unable to roll back"
                              : fmt::format("a {} table cannot roll back, so a failure would leave "
                                            "it half written",
                                            table.engine),
                 .fix = "export to an InnoDB table, or add --force"});
  }
  WritePlan plan{.mode = request.mode,
                 .table = QuoteName(table_name),
                 .can_roll_back = table.can_roll_back,
                 .has_other_keys = table.unique_keys.size() > 1};
  MatchColumns(TargetNames(request, source, table), table, plan);
  plan.lacks_required_column = std::ranges::any_of(table.columns, [&](const TargetColumn& column) {
    return column.is_required && !FindTargetColumn(plan.columns, column.name);
  });
  if (request.mode != WriteMode::kUpsert && request.mode != WriteMode::kUpdate) return plan;
  for (const std::string& name :
       request.mode == WriteMode::kUpsert   ? UpsertKey(request.key, table, plan)
       : request.mode == WriteMode::kUpdate ? request.key
                                            : std::vector<std::string>()) {
    const auto index = FindTargetColumn(plan.columns, name);
    if (!index) {
      throw Error({.cause = fmt::format("the key's column {} is not exported", Quoted(name)),
                   .fix = NearNameHint(name, NamesOf(plan.columns), "add it to --columns")});
    }
    plan.key.push_back(*index);
  }
  if (request.mode == WriteMode::kUpdate &&
      (plan.key.empty() || plan.key.size() >= plan.columns.size())) {
    throw Error({.cause = "an update needs a key, and other columns to set", .fix = "export both"});
  }
  return plan;
}

}  // namespace forage::mysql
