#include "transfer/merge/change_plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "transfer/table/import_target.h"
#include "types/projection.h"

namespace forage {
namespace {

// "merge" or "keep-versions".
constexpr const char* kChangesProperty = "forage.incremental.changes";
// What --key named. It is empty where the source's own key serves.
constexpr const char* kKeyProperty = "forage.incremental.key";
constexpr const char* kShardProperty = "forage.incremental.shard";
constexpr const char* kDefaultShardColumn = "source_shard";

class ChangePlanner {
 public:
  ChangePlanner(Input& input, ChangePlan plan, const std::optional<Table>& existing)
      : input_(input), plan_(std::move(plan)), existing_(existing) {}

  ChangePlan Plan() && {
    if (existing_) plan_.shard_column = ShardColumnOf(input_.facts(), *existing_);
    const bool asks_merge = increment_.changed_rows == ChangedRows::kMerge || !key_.empty();
    const bool is_log = increment_.changed_rows == ChangedRows::kKeepVersions ||
                        Stored(kChangesProperty) == "keep-versions";
    if (!asks_merge && (is_log || HasConstantPartition(plan_.request.shape))) {
      Append(is_log);
    } else {
      if (!asks_merge) key_ = StoredKey();
      if (key_.empty()) {
        UseSourceKey(asks_merge || increment_.deletes || Stored(kChangesProperty) == "merge");
      } else {
        Merge(Join(key_, ","));
      }
    }
    return std::move(plan_);
  }

 private:
  std::string Stored(const char* property) const {
    return existing_ ? FindProperty(existing_->properties, property).value_or("") : "";
  }

  std::vector<std::string> StoredKey() const {
    if (Stored(kChangesProperty) != "merge" || Stored(kKeyProperty).empty()) return {};
    std::vector<std::string> key = Split(ToLower(Stored(kKeyProperty)), ',');
    for (const auto& [from, to] : plan_.request.consent.renames)
      std::ranges::replace(key, from, to);
    return key;
  }

  void Append(bool is_log) {
    if (increment_.deletes) {
      throw UsageError(
          {.place = plan_.request.target.ToString(),
           .cause = "--deletes would remove rows from a table that keeps every version",
           .fix = "add --merge or --key if it is to hold only the source's present rows"});
    }
    increment_.changed_rows = is_log ? ChangedRows::kKeepVersions : ChangedRows::kUndecided;
    if (is_log) plan_.remembered[kChangesProperty] = "keep-versions";
  }

  void Merge(const std::string& named_key) {
    increment_.changed_rows = ChangedRows::kMerge;
    plan_.remembered[kChangesProperty] = "merge";
    if (named_key != Stored(kKeyProperty)) plan_.remembered[kKeyProperty] = named_key;
  }

  void UseSourceKey(bool must_merge) {
    std::vector<std::string> key = input_.FindKey(increment_.column);
    // A row cannot change its value in such a column, so no row comes twice.
    const bool follows_key = HasName(key, increment_.column);
    const bool starts_anew = !existing_ || ReplacesAllRows(plan_.request.mode);
    const bool merges = must_merge || !existing_;
    const bool is_sharded = input_.facts().is_sharded;
    if (is_sharded && plan_.shard_column.empty() && !key.empty() && starts_anew &&
        (must_merge || (merges && !follows_key))) {
      plan_.shard_column = plan_.remembered[kShardProperty] = kDefaultShardColumn;
      plan_.notes.push_back(fmt::format(
          "The column {} names each row's shard, which is part of its key.", kDefaultShardColumn));
    }
    const bool has_key =
        !key.empty() && IsImported(key) && (!is_sharded || !plan_.shard_column.empty());
    if (is_sharded) key.push_back(plan_.shard_column);
    plan_.is_source_key = has_key;
    if (merges && has_key) {
      key_ = key;
      return Merge("");
    }
    const bool lacks_only_shard = is_sharded && key.size() > 1 && plan_.shard_column.empty();
    if (increment_.deletes || Stored(kChangesProperty) == "merge" ||
        (must_merge && lacks_only_shard))
      throw NoKey(lacks_only_shard);
    // One --merge serves a whole database, in which some tables may have no key.
    if (must_merge)
      plan_.notes.emplace_back("The source has no key to merge by, so its rows are added.");
    increment_.changed_rows = ChangedRows::kUndecided;
    if (follows_key) return;
    if (has_key && TableHas(key)) {
      plan_.watched_key = key;
    } else {
      increment_.stops_if_rows_left = true;
    }
  }

  bool IsImported(const std::vector<std::string>& key) const {
    const std::vector<std::string>& chosen = input_.facts().columns;
    return chosen.empty() ||
           std::ranges::all_of(key, [&](const std::string& name) { return HasName(chosen, name); });
  }

  bool TableHas(const std::vector<std::string>& key) const {
    const Schema columns = AllColumns(*existing_);
    return std::ranges::all_of(
        key, [&](const std::string& name) { return FindColumn(columns, name).has_value(); });
  }

  Error NoKey(bool lacks_only_shard) const {
    return Error({.place = input_.facts().name,
                  .cause = lacks_only_shard
                               ? "rows are merged by their key and their shard, and no column of "
                                 "the table names the shard"
                               : "rows are merged by a key, and the imported columns have no "
                                 "primary or unique key",
                  .fix = lacks_only_shard
                             ? "reload once with --mode overwrite, or name a key that is unique "
                               "across the shards with --key"
                             : "name one with --key, or add --keep-versions to append"});
  }

  Input& input_;
  ChangePlan plan_;
  const std::optional<Table>& existing_;
  Increment& increment_ = *plan_.request.increment;
  std::vector<std::string>& key_ = plan_.request.key;
};

}  // namespace

ChangePlan PlanChanges(Input& input, const ImportRequest& request,
                       const std::optional<Table>& existing) {
  ChangePlan plan{request, input.facts().shard_column};
  if (!request.increment || !request.increment->job.empty()) return plan;
  return ChangePlanner(input, std::move(plan), existing).Plan();
}

std::string ShardColumnOf(const InputFacts& input, const Table& table) {
  if (!input.shard_column.empty() || !input.is_sharded) return input.shard_column;
  return FindProperty(table.properties, kShardProperty).value_or("");
}

}  // namespace forage
