#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "catalog/metastore/metastore_apply.h"
#include "catalog/metastore/metastore_checks.h"
#include "catalog/metastore/metastore_iceberg.h"
#include "catalog/metastore/metastore_lock.h"
#include "catalog/metastore/metastore_text.h"

namespace forage {
namespace {

// All of a table's writers must agree on it, so it is a property of the table.
bool UsesMetastoreLock(const Properties& properties) {
  return !EqualsIgnoreCase(FindProperty(properties, "engine.hive.lock-enabled").value_or(""),
                           "false");
}

void AddSnapshotParameters(const iceberg::Metadata& metadata, Properties& parameters) {
  parameters["uuid"] = metadata.uuid;
  parameters["snapshot-count"] = std::to_string(metadata.snapshots.size());
  if (const iceberg::Snapshot* snapshot = metadata.CurrentSnapshot()) {
    parameters["current-snapshot-id"] = std::to_string(snapshot->id);
    parameters["current-snapshot-timestamp-ms"] = std::to_string(snapshot->timestamp_ms);
  }
}

// The Metastore would move the folder of a managed table that is renamed, or of one with this mark.
thrift::Value AsUnmovable(thrift::Value table) {
  Properties parameters = table[table_field::kParameters].ToMap();
  const bool was_translated = parameters.erase("TRANSLATED_TO_EXTERNAL") > 0;
  if (was_translated || table[table_field::kType].text != "EXTERNAL_TABLE") {
    parameters["EXTERNAL"] = "TRUE";
    table.Set(table_field::kType, thrift::String("EXTERNAL_TABLE"));
  }
  table.Set(table_field::kParameters, thrift::Map(parameters));
  return table;
}

}  // namespace

// All tables are locked and compared before any is changed, so a conflict changes none of them.
// Hive tables come after the swaps, which cannot be undone.
class MetastoreIcebergTables::Commit {
 public:
  Commit(MetastoreIcebergTables& tables, const std::vector<CatalogChange>& changes)
      : tables_(tables), changes_(changes), lock_(client_, TablesToLock(), tables.lock_timeout_) {}

  void Run() {
    remaining_ = CompareChanges(tables_.io_, changes_, [&](const TableName& name) {
      return IcebergPointerIn(Present(name));
    });
    remaining_.ThrowIfAnyIsLost();
    has_changed_ = !remaining_.swapped.empty();
    try {
      MakeChanges();
    } catch (const Error& error) {
      if (!has_changed_ || error.kind() == ErrorKind::kCommitUnknown) throw;
      throw CommitUnknown(error.text());
    }
  }

 private:
  std::set<TableName> TablesToLock() {
    std::set<TableName> names;
    const auto add_if_locked_now = [&](const TableName& name) {
      const thrift::Value& table = Present(name);
      if (table && UsesMetastoreLock(table[table_field::kParameters].ToMap())) names.insert(name);
    };
    // A commit that turns locks on or off takes one.
    for (const CatalogChange& change : changes_) {
      if (const auto* drop = std::get_if<DropTable>(&change)) add_if_locked_now(drop->name);
      const auto* put = std::get_if<PutTable>(&change);
      if (put == nullptr) continue;
      if (IsIceberg(put->table) && UsesMetastoreLock(put->table.properties)) {
        names.insert(put->table.name);
      } else if (!put->replaces.empty()) {
        add_if_locked_now(put->table.name);
      }
    }
    present_.clear();  // Only what is read under the lock counts.
    return names;
  }

  // A missing value if there is no such table.
  const thrift::Value& Present(const TableName& name) {
    if (const auto known = present_.find(name); known != present_.end()) return known->second;
    return present_[name] = client_.FindTable(name).value_or(thrift::Value());
  }

  void MakeChanges() {
    std::vector<const CatalogChange*> databases;
    std::ranges::copy_if(remaining_.changes, std::back_inserter(databases), [](const auto* change) {
      return std::holds_alternative<PutDatabase>(*change);
    });
    ApplyToMetastore(client_, tables_.objects_, databases);
    std::vector<const CatalogChange*> others;
    for (const CatalogChange* change : remaining_.changes) {
      if (!std::visit([&](const auto& fields) { return Make(fields); }, *change))
        others.push_back(change);
    }
    // What was planned for a Hive table that is now an Iceberg table has gone with it.
    std::erase_if(others, [&](const CatalogChange* change) {
      const auto* partition = std::get_if<DropPartition>(change);
      const auto* table = std::get_if<DropTable>(change);
      return (partition != nullptr && IsSwapped(partition->table)) ||
             (table != nullptr && IsSwapped(table->name));
    });
    lock_.Heartbeat();  // Had the lock run out, another writer might have undone a swap.
    ApplyToMetastore(client_, tables_.objects_, others);
  }

  bool IsSwapped(const TableName& name) const {
    return std::ranges::count(remaining_.swapped, name) > 0;
  }

  // These return false for a change that is left to ApplyToMetastore().

  static bool Make(const PutDatabase& /*put*/) { return true; }
  static bool Make(const auto& /*change*/) { return false; }

  bool Make(const DropTable& drop) {
    if (IcebergPointerIn(Present(drop.name)).empty()) return false;
    Send([&] { client_.DropTable(drop.name); }, [&] { return !client_.FindTable(drop.name); });
    present_[drop.name] = {};
    return true;
  }

  bool Make(const PutTable& put) {
    if (!IsIceberg(put.table)) {
      Make(DropTable{put.table.name});
      return false;
    }
    if (put.renames) {
      Rename(*put.renames, put.table.name);
    } else {
      Swap(put);
    }
    remaining_.swapped.push_back(put.table.name);
    return true;
  }

  void Rename(const TableName& from, const TableName& to) {
    const thrift::Value& before = Present(from);
    const std::string expected = ExpectedPointer(before);
    thrift::Value after = AsUnmovable(before);
    if (after != before) client_.AlterTable(from, before, after, expected);
    after.Set(table_field::kDatabase, thrift::String(to.database));
    after.Set(table_field::kName, thrift::String(to.table));
    Send([&] { client_.AlterTable(from, before, after, expected); },
         [&] { return !client_.FindTable(from) && client_.FindTable(to); });
  }

  static std::string ExpectedPointer(const thrift::Value& before) {
    const bool uses_lock = UsesMetastoreLock(before[table_field::kParameters].ToMap());
    return uses_lock ? "" : IcebergPointerIn(before);
  }

  void Swap(const PutTable& put) {
    const TableName& name = put.table.name;
    const thrift::Value before = Present(name);
    Table table = tables_.AsHiveTable(put.table, before);
    if (WhyMetadataIsUnread(put.table).empty())
      AddSnapshotParameters(*tables_.io_.ReadMetadata(MetadataLocationOf(table)), table.properties);
    const bool exists = before && !MakeWayForConversion(put, before);
    const auto send = [&] {
      const thrift::Value after = Edited(before, table, exists);
      if (exists) return client_.AlterTable(name, before, after, ExpectedPointer(before));
      client_.CreateTable(after);
    };
    const auto send_escaped_if_needed = [&] {
      const std::optional<Error> refusal = RefusalOf(send);
      if (!refusal) return;
      if (NewDoubtfulTexts(Edited(before, table, exists), before).empty() || HasMoved(put))
        throw Error(*refusal);
      table.properties[kEscapedProperty] = "true";
      send();
    };
    Send(
        send_escaped_if_needed, [&] { return FateNow(put) == SwapFate::kMade; },
        [&] { ThrowIfMoved(put); });
  }

  // Returns whether it has dropped the Hive table, since none can lose its partition columns.
  bool MakeWayForConversion(const PutTable& put, const thrift::Value& before) {
    if (!IcebergPointerIn(before).empty()) return false;
    if (before[table_field::kCreated].number != put.table.created_seconds) {
      remaining_.lost.push_back(put.table.name);  // Another program has taken the name.
      remaining_.ThrowIfAnyIsLost();
    }
    if (before[table_field::kPartitionKeys].items.empty()) return false;
    lock_.Heartbeat();
    const CatalogChange drop = DropTable{put.table.name};
    ApplyToMetastore(client_, tables_.objects_, {&drop});
    has_changed_ = true;
    return true;
  }

  thrift::Value Edited(thrift::Value object, const Table& table, bool exists) const {
    if (object) {
      // Iceberg's library may have given the columns types that forage lacks.
      thrift::Value storage = object[table_field::kStorage];
      storage.Set(storage_field::kColumns, {});
      object.Set(table_field::kStorage, std::move(storage));
      if (!exists) object.Set(table_field::kId, {});
    }
    return tables_.objects_.EditedTable(std::move(object), table);
  }

  SwapFate FateNow(const PutTable& put) {
    const thrift::Value object = client_.FindTable(put.table.name).value_or(thrift::Value());
    return FateOfSwap(tables_.io_, put, IcebergPointerIn(object));
  }

  bool HasMoved(const PutTable& put) { return FateNow(put) != SwapFate::kPending; }

  // With no lock, the Metastore itself compares, and refuses.
  void ThrowIfMoved(const PutTable& put) {
    if (!HasMoved(put)) return;
    remaining_.lost.push_back(put.table.name);
    remaining_.ThrowIfAnyIsLost();
  }

  // A call that fails may have taken effect, and one with no answer may still do so.
  void Send(
      const std::function<void()>& call, const std::function<bool()>& is_made,
      const std::function<void()>& explain_refusal = [] {}) {
    lock_.Heartbeat();
    const bool had_changed = std::exchange(has_changed_, true);
    try {
      call();
    } catch (const Error& error) {
      if (is_made()) return;
      if (error.kind() == ErrorKind::kTransient) throw;
      has_changed_ = had_changed;
      explain_refusal();
      throw;
    }
  }

  MetastoreIcebergTables& tables_;
  MetastoreClient& client_ = tables_.client_;
  const std::vector<CatalogChange>& changes_;
  std::map<TableName, thrift::Value> present_;
  MetastoreLock lock_;
  RemainingChanges remaining_;
  bool has_changed_ = false;
};

void MetastoreIcebergTables::Apply(const std::vector<CatalogChange>& changes) {
  Commit(*this, changes).Run();
}

}  // namespace forage
