#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"
#include "hiveql/statements/statement.h"
#include "iceberg/table/scan/table_version.h"
#include "iceberg/table/upkeep/garbage.h"
#include "iceberg/table/upkeep/history.h"
#include "iceberg/table/upkeep/iceberg_upkeep.h"
#include "iceberg/table/upkeep/retention.h"

// ALTER TABLE ... EXECUTE, CREATE TAG and DROP TAG.
namespace forage::iceberg {
namespace {

class Maintenance {
 public:
  Maintenance(const StoreContext& context, Transaction& transaction, const Table& table,
              const hiveql::MaintainTable& what)
      : context_(context), transaction_(transaction), table_(table), what_(what) {}

  std::string Run() {
    using enum hiveql::MaintainTable::Kind;
    if (what_.kind == kExpireSnapshots) return ExpireSnapshots();
    if (what_.kind == kDeleteOrphans) return DeleteOrphans();
    if (what_.kind == kCreateTag) return CreateTag();
    if (what_.kind == kDropTag) return DropTag();
    const Snapshot& target = ChosenSnapshot();
    if (what_.kind == kRollBack) CheckIsAncestor(target);
    std::string report = fmt::format("{} is now at {}", name_, SnapshotText(target));
    SetCurrentSnapshot(update_, target.id);
    transaction_.Commit();
    return report;
  }

 private:
  Error Refusal(std::string cause, std::string fix = "") const {
    return ErrorAt(what_.position, std::move(cause), std::move(fix));
  }

  std::int64_t TimeMillis() const {
    return MillisOf(
        context_.settings,
        {.kind = hiveql::ExpressionKind::kString, .text = *what_.time, .position = what_.position});
  }

  const Snapshot& ChosenSnapshot() const {
    const Metadata& metadata = update_.metadata();
    if (what_.time) return SnapshotAtTime(metadata, TimeMillis(), context_.settings.timezone);
    if (what_.snapshot_id) return SnapshotNamed(metadata, std::to_string(*what_.snapshot_id));
    if (!what_.ref.empty()) return SnapshotNamed(metadata, what_.ref);
    if (const Snapshot* current = metadata.CurrentSnapshot()) return *current;
    throw Refusal(name_ + " has no snapshot yet", "write to it first");
  }

  void CheckIsAncestor(const Snapshot& target) const {
    const Metadata& metadata = update_.metadata();
    if (std::ranges::count(Lineage(metadata, metadata.CurrentSnapshot()), &target) > 0) return;
    throw Refusal(fmt::format("snapshot {} is no ancestor of the current one", target.id),
                  fmt::format("write EXECUTE SET_CURRENT_SNAPSHOT({})", target.id));
  }

  void CheckMayCollect(const Metadata& metadata) const {
    if (MayCollectGarbage(metadata.properties)) return;
    throw Error({.cause = name_ + " has gc.enabled=false, so other tables may use its files",
                 .fix = "if none does, set that property to true"});
  }

  std::string ExpireSnapshots() {
    ExpiryRule rule = {.retain_last = what_.retain_last};
    if (what_.time) rule.older_than_ms = TimeMillis();
    if (what_.retain_last) rule.older_than_ms = INT64_MAX;
    Metadata earlier;
    Expired expired;
    update_.Edit([&](Metadata& metadata) {
      CheckMayCollect(metadata);
      earlier = metadata;
      expired = FindExpired(metadata, rule, NowMillis());
      RemoveSnapshots(expired, metadata);
    });
    if (expired.empty()) return fmt::format("No snapshot of {} has expired", name_);
    transaction_.Commit();
    std::int64_t deleted = 0;
    try {
      GarbageCollector garbage(warehouse_, GetIcebergTable(warehouse_, table_.name));
      garbage.AddExpired(earlier);
      deleted = Collect(garbage);
    } catch (const Error& error) {  // The commit stands.
      context_.warn(fmt::format("some files stay until DELETE ORPHAN-FILES: {}", error.what()));
    }
    return fmt::format("Expired {} of {}, and deleted {}",
                       Counted(std::ssize(expired.snapshots), "snapshot"), name_,
                       Counted(deleted, "file"));
  }

  std::string DeleteOrphans() const {
    GarbageCollector garbage(warehouse_, table_);
    CheckMayCollect(garbage.metadata());
    garbage.CheckFolderIsNotShared();
    const std::int64_t limit =
        what_.time ? TimeMillis() : NowMillis() - OrphanAgeMillis(garbage.metadata());
    garbage.AddOlderThan(limit / 1000);
    // Another program may have committed some of them since this statement began.
    GarbageCollector newest(warehouse_, GetIcebergTable(warehouse_, table_.name));
    for (const Path& file : garbage.Unreached()) newest.Add(file);
    return fmt::format("Deleted {} of {}", Counted(Collect(newest), "orphan file"), name_);
  }

  std::int64_t Collect(GarbageCollector& garbage) const {
    const GarbageCollector::Outcome outcome = garbage.Collect();
    if (!outcome.not_ours.empty()) {
      context_.warn(
          fmt::format("left {} outside the table's folder or in another table's, such as {}",
                      Counted(std::ssize(outcome.not_ours), "file"),
                      Printable(outcome.not_ours.front().ToString())));
    }
    return outcome.deleted;
  }

  // Whether the tag exists. A branch of that name is refused.
  bool HasTag(const Metadata& metadata) const {
    const auto ref = metadata.refs.find(what_.tag);
    if (what_.tag == kMainBranch || (ref != metadata.refs.end() && !ref->second.is_tag))
      throw Refusal(fmt::format("{} is a branch of {}, and not a tag", Quoted(what_.tag), name_));
    return ref != metadata.refs.end();
  }

  std::string CreateTag() {
    if (HasTag(update_.metadata()) && what_.is_conditional)
      return fmt::format("{} has the tag {} already", name_, Quoted(what_.tag));
    const Snapshot target = ChosenSnapshot();
    update_.Edit([&](Metadata& metadata) {
      if (HasTag(metadata) && !what_.replaces) {
        throw Refusal(fmt::format("{} has a tag {} already", name_, Quoted(what_.tag)),
                      "write CREATE OR REPLACE TAG, or add IF NOT EXISTS");
      }
      if (metadata.FindSnapshot(target.id) == nullptr)
        throw CommitConflict({.cause = "another program has just expired that snapshot"});
      metadata.refs[what_.tag] = {
          .snapshot_id = target.id, .is_tag = true, .max_ref_age_ms = what_.retain_ms};
    });
    if (what_.retain_ms && NowMillis() - target.timestamp_ms > *what_.retain_ms) {
      throw Refusal("the tag would expire at once, since its age counts from its snapshot's time",
                    "give it a longer RETAIN, or none");
    }
    transaction_.Commit();
    return fmt::format("Tagged {} as {} at {}", name_, Quoted(what_.tag), SnapshotText(target));
  }

  std::string DropTag() {
    if (!HasTag(update_.metadata())) {
      const std::string none = fmt::format("{} has no tag {}", name_, Quoted(what_.tag));
      if (what_.is_conditional) return none;
      throw Refusal(none, "write DROP TAG IF EXISTS");
    }
    update_.Edit([&](Metadata& metadata) {
      if (HasTag(metadata)) metadata.refs.erase(what_.tag);
    });
    transaction_.Commit();
    return fmt::format("Dropped the tag {} of {}", Quoted(what_.tag), name_);
  }

  const StoreContext& context_;
  Transaction& transaction_;
  const Table& table_;
  const hiveql::MaintainTable& what_;
  Warehouse& warehouse_ = context_.warehouse;
  const std::string name_ = ShownName(table_.name);
  TableUpdate& update_ = TableUpdate::Of(warehouse_, transaction_, table_);
};

}  // namespace

std::string Maintain(const StoreContext& context, Transaction& transaction, const Table& table,
                     const hiveql::MaintainTable& what) {
  return Maintenance(context, transaction, table, what).Run();
}

}  // namespace forage::iceberg
