#include "commit/snapshot_catalog.h"

#include <algorithm>
#include <stdexcept>

#include "base/error.h"
#include "catalog/hive_transactions.h"
#include "catalog/iceberg_table.h"

namespace forage {
namespace {

using FormerTable = MissedCommits::FormerTable;
using PartitionKey = std::vector<std::string>;

// Replaces the items of the partitions that commits have changed.
template <typename Item>
void RevertPartitions(std::vector<Item>& items, FormerTable former, const auto& key_of,
                      const auto& item_of) {
  if (!former.is_changed) return;
  std::erase_if(items, [&](const Item& item) {
    return former.has_all_partitions || former.partitions.contains(std::invoke(key_of, item));
  });
  for (auto& entry : former.partitions) {
    if (entry.second) items.push_back(std::invoke(item_of, *std::move(entry.second)));
  }
  std::ranges::sort(items, {}, key_of);
}

// Hive commits without notice, so the first answer stands.
class SnapshotTransactions : public HiveTransactions {
 public:
  explicit SnapshotTransactions(Catalog& present) : present_(present) {}

  CommittedIds PresentTransactions() override {
    return present_.Transactions()->PresentTransactions();
  }
  CommittedIds VisibleTransactions() override {
    if (!visible_) visible_ = PresentTransactions();
    return *visible_;
  }
  CommittedIds WritesOf(const TableName& table, const CommittedIds& transactions) override {
    return present_.Transactions()->WritesOf(table, transactions);
  }

 private:
  Catalog& present_;
  std::optional<CommittedIds> visible_;
};

class SnapshotCatalog : public Catalog {
 public:
  SnapshotCatalog(Catalog& present, MissedCommits& missed) : present_(present), missed_(missed) {}

  Path ControlFolder() override { return present_.ControlFolder(); }
  bool IsShared() const override { return present_.IsShared(); }
  HiveTransactions* Transactions() override {
    return present_.Transactions() != nullptr ? &transactions_ : nullptr;
  }
  FolderIndex* Folders() override { return present_.Folders(); }
  bool HoldsOnlyIceberg() const override { return present_.HoldsOnlyIceberg(); }
  std::vector<std::string> FormerRoots() override { return present_.FormerRoots(); }
  std::vector<std::string> ListDatabases() override { return present_.ListDatabases(); }
  std::optional<Database> FindDatabase(std::string_view name) override {
    return present_.FindDatabase(name);
  }
  std::vector<std::string> ListTables(std::string_view database) override {
    return present_.ListTables(database);
  }
  std::vector<std::string> ListFunctions(std::string_view database) override {
    return present_.ListFunctions(database);
  }
  std::optional<FunctionDefinition> FindFunction(std::string_view database,
                                                 std::string_view name) override {
    return present_.FindFunction(database, name);
  }
  std::vector<SurveyedTable> SurveyTables(std::string_view database) override {
    return present_.SurveyTables(database);
  }

  std::optional<Table> FindTable(const TableName& name) override {
    if (const auto pinned = pinned_.find(name); pinned != pinned_.end()) return pinned->second;
    std::optional<Table> table;
    FormerTable former = Ask(name, [&] { table = present_.FindTable(name); });
    if (former.is_changed) table = std::move(former.table);
    if (table && IsIceberg(*table)) pinned_.emplace(name, *table);
    return table;
  }

  std::vector<PartitionKey> ListPartitionValues(const TableName& table) override {
    return AskForKeys(table, [&] { return present_.ListPartitionValues(table); });
  }

  std::vector<PartitionKey> PartitionValuesUnder(const Table& table,
                                                 const PartitionKey& leading) override {
    return AskForKeys(table.name, [&] { return present_.PartitionValuesUnder(table, leading); });
  }

  std::vector<Partition> ListPartitions(const TableName& table) override {
    std::vector<Partition> partitions;
    FormerTable former = Ask(table, [&] { partitions = present_.ListPartitions(table); });
    RevertPartitions(partitions, std::move(former), &Partition::values, std::identity());
    return partitions;
  }

  std::vector<Partition> FindPartitions(const TableName& table,
                                        const std::vector<PartitionKey>& values) override {
    std::vector<Partition> partitions;
    FormerTable former = Ask(table, [&] { partitions = present_.FindPartitions(table, values); });
    if (!former.is_changed) return partitions;
    const std::set wanted(values.begin(), values.end());
    std::erase_if(former.partitions,
                  [&](const auto& entry) { return !wanted.contains(entry.first); });
    RevertPartitions(partitions, std::move(former), &Partition::values, std::identity());
    return partitions;
  }

  void Apply(const std::vector<CatalogChange>& /*changes*/) override {
    throw std::logic_error("a snapshot's catalog cannot be changed");
  }

 private:
  std::vector<PartitionKey> AskForKeys(const TableName& table,
                                       const std::function<std::vector<PartitionKey>()>& ask) {
    std::vector<PartitionKey> keys;
    FormerTable former = Ask(table, [&] { keys = ask(); });
    RevertPartitions(keys, std::move(former), std::identity(), &Partition::values);
    return keys;
  }

  // Asks the present catalog, and returns what must be reverted in its answer.
  FormerTable Ask(const TableName& name, const std::function<void()>& ask) {
    while (true) {
      const std::int64_t events_before = missed_.event_count();
      try {
        ask();
        break;
      } catch (const Error&) {
        // A Metastore refuses a question about a table that a commit is dropping, or has dropped.
        missed_.AwaitAll();
        if (missed_.Recall(name).has_all_partitions) break;
        if (missed_.event_count() == events_before) throw;
      }
    }
    return missed_.Recall(name);
  }

  Catalog& present_;
  MissedCommits& missed_;
  SnapshotTransactions transactions_{present_};
  // Other programs commit to Iceberg tables and leave no notice, so the first answer stands.
  std::map<TableName, Table> pinned_;
};

}  // namespace

std::unique_ptr<Catalog> OpenSnapshotCatalog(Catalog& present, MissedCommits& missed) {
  return std::make_unique<SnapshotCatalog>(present, missed);
}

}  // namespace forage
