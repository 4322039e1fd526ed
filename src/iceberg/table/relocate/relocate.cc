#include "iceberg/table/relocate/relocate.h"

#include <fmt/format.h>

#include <mutex>
#include <set>

#include "base/console.h"
#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "iceberg/format/known_properties.h"
#include "iceberg/table/relocate/path_rewriter.h"
#include "iceberg/table/write/table_update.h"

namespace forage::iceberg {
namespace {

class Relocation : public PendingSwap {
 public:
  Relocation(Warehouse& warehouse, Transaction& transaction, TableName name)
      : warehouse_(warehouse), transaction_(transaction), name_(std::move(name)) {}

  // Another command may have relocated the table while this one waited for its lock.
  std::optional<PutTable> Plan() override {
    Catalog& catalog = warehouse_.catalog();
    Discarded();
    replaced_.clear();
    if (std::ranges::count(catalog.DisplacedTables(), name_) == 0) return std::nullopt;
    PutTable put{.table = catalog.GetTable(name_)};
    put.replaces = MetadataLocationOf(put.table);
    const Metadata base = *io_.ReadMetadata(put.replaces);
    const Path folder = transaction_.NewSwapFolder(io_.Resolve(base.location) / "metadata");
    PathRewriter rewriter(io_, folder);
    Metadata next = rewriter.Rewrite(base);
    next.last_updated_ms = std::max(NowMillis(), next.last_updated_ms + 1);
    next.properties[kCommitIdProperty] = transaction_.id();
    // An engine that trims the log deletes its files, and these are the original's.
    next.metadata_log.clear();
    const Path& file = planned_.emplace(folder.Parent() / NextMetadataName(put.replaces));
    io_.WriteFile(file, ToJsonText(next));
    for (const Path& each : {folder, folder.Parent()}) io_.files().Sync(each);
    DescribeIcebergTable(next, io_.Uri(file), put.table);

    // Another table may share its files.
    if (put.table.kind != TableKind::kManaged || !MayCollectGarbage(base.properties)) return put;
    replaced_ = rewriter.ReplacedFiles();
    replaced_.push_back(io_.Resolve(put.replaces));
    for (const MetadataLogEntry& old : base.metadata_log)
      replaced_.push_back(io_.Resolve(old.file));
    return put;
  }

  void Committed() override {
    try {
      for (const Path& file : replaced_) {
        if (!file.on_machine()) io_.files().Remove(file);
      }
    } catch (const Error&) {
      return;  // What is left counts as an orphan.
    }
  }

  void Discarded() override {
    if (const auto file = std::exchange(planned_, std::nullopt)) io_.files().Remove(*file);
  }

 private:
  Warehouse& warehouse_;
  Transaction& transaction_;
  const TableName name_;
  const FileIo io_ = FileIoOf(warehouse_.files(), warehouse_.catalog());
  std::optional<Path> planned_;
  std::vector<Path> replaced_;
};

// A process opens its warehouse many times, also while it holds tables' locks.
bool IsFirstTry(const Warehouse& warehouse, const Table& table) {
  static std::mutex mutex;
  static std::set<std::string> tried;
  const std::lock_guard lock(mutex);
  return tried.insert(warehouse.settings().home.string() + MetadataLocationOf(table)).second;
}

}  // namespace

void RelocateTables(Warehouse& warehouse) {
  bool has_warned = false;
  for (const TableName& name : warehouse.catalog().DisplacedTables()) {
    try {
      const std::optional<Table> table = warehouse.catalog().FindTable(name);
      if (!table || !WhyMetadataIsUnread(*table).empty()) continue;
      // A table with no catalog is never written.
      if (table->properties.contains(kVersionHintProperty) || !IsFirstTry(warehouse, *table))
        continue;
      Transaction transaction(warehouse.store(), {TableResource(name)},
                              {.description = "following the move of the home"});
      transaction.AddSwap(name, std::make_unique<Relocation>(warehouse, transaction, name));
      transaction.Commit();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      if (std::exchange(has_warned, true)) continue;
      PrintMessage(fmt::format(
          "Warning: the home has moved, and other programs will look for {} in the old place: {}",
          name.ToString(), error.what()));
    }
  }
}

}  // namespace forage::iceberg
