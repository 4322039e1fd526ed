#include "commit/swaps.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "catalog/iceberg_table.h"
#include "commit/journal.h"
#include "iceberg/format/known_properties.h"

namespace forage {
namespace {

// The journal trusts only a listed path that ends with its id, so a file is listed as NAME@ID.
constexpr char kIdSeparator = '@';

std::vector<const PutTable*> SwapsAmong(const std::vector<CatalogChange>& changes) {
  std::vector<const PutTable*> swaps;
  for (const CatalogChange& change : changes) {
    const auto* put = std::get_if<PutTable>(&change);
    if (put != nullptr && IsIceberg(put->table)) swaps.push_back(put);
  }
  return swaps;
}

std::string PointerIn(Catalog& catalog, const TableName& name) {
  const std::optional<Table> table = catalog.FindTable(name);
  return table && IsIceberg(*table) ? MetadataLocationOf(*table) : "";
}

// Whether each table's history shows that its swap has not been made.
bool IsProvenUnmade(const Store& store, const Intent& intent) {
  const iceberg::FileIo io(store.files, store.catalog.FormerRoots());
  // A REST server may still take the dead writer's request.
  bool is_proven = !store.catalog.HoldsOnlyIceberg();
  std::optional<TableName> doubtful;
  for (const PutTable* swap : SwapsAmong(intent.changes)) {
    const std::string pointer = PointerIn(store.catalog, swap->table.name);
    const SwapFate fate = FateOfSwap(io, *swap, pointer);
    if (fate == SwapFate::kMade) return false;
    if (fate == SwapFate::kUnknown) doubtful = swap->table.name;
    // The table may live on under another name, with the commit's files.
    if (fate == SwapFate::kLost && (pointer.empty() || swap->replaces.empty())) is_proven = false;
    if (fate == SwapFate::kLost && is_proven) {
      is_proven = std::ranges::count(io.ReadMetadata(pointer)->metadata_log, swap->replaces,
                                     &iceberg::MetadataLogEntry::file) > 0;
    }
  }
  if (!doubtful) return is_proven;
  throw SwapInDoubt({.place = doubtful->ToString(),
                     .cause = "the table's history no longer tells whether it took the commit"});
}

bool KeepsNoOldFile(const iceberg::Metadata& metadata, const PutTable& swap) {
  const iceberg::Snapshot* snapshot = metadata.CurrentSnapshot();
  return snapshot == nullptr ||
         (FindProperty(snapshot->summary, iceberg::kCommitIdProperty) ==
              FindProperty(swap.table.properties, iceberg::kCommitIdProperty) &&
          SummaryNumber(*snapshot, "total-data-files") ==
              SummaryNumber(*snapshot, "added-data-files").value_or(0));
}

bool IsEmptyOrRolledBack(const iceberg::Metadata& metadata, const PutTable& swap) {
  const iceberg::Snapshot* current = metadata.CurrentSnapshot();
  if (current == nullptr || SummaryNumber(*current, "total-data-files") == 0) return true;
  const auto ours = std::ranges::find_if(metadata.snapshots, [&](const auto& snapshot) {
    return snapshot.summary.contains(iceberg::kCommitIdProperty) &&
           FindProperty(snapshot.summary, iceberg::kCommitIdProperty) ==
               FindProperty(swap.table.properties, iceberg::kCommitIdProperty);
  });
  if (ours == metadata.snapshots.end()) return false;
  // Expiry may have cut the ancestry short, so it must reach back to before ours.
  const std::vector<const iceberg::Snapshot*> ancestry = metadata.Ancestry(current);
  return std::ranges::count(ancestry, &*ours) == 0 &&
         ancestry.back()->sequence_number < ours->sequence_number;
}

bool AreRowsOfSwapGone(const Store& store, const PutTable& swap,
                       const std::vector<CatalogChange>& changes) {
  const TableName& name = swap.table.name;
  const iceberg::FileIo io(store.files, store.catalog.FormerRoots());
  for (const CatalogChange& change : changes) {
    if (const auto* drop = std::get_if<DropTable>(&change); drop && drop->name == name) return true;
  }
  for (const PutTable* put : SwapsAmong(changes)) {
    if (put->table.name == name)
      return KeepsNoOldFile(*io.ReadMetadata(MetadataLocationOf(put->table)), *put);
  }
  const std::optional<Table> table = store.catalog.FindTable(name);
  if (!table || !IsIceberg(*table)) return true;
  return WhyMetadataIsUnread(*table).empty() &&
         IsEmptyOrRolledBack(*io.ReadMetadata(MetadataLocationOf(*table)), swap);
}

}  // namespace

std::optional<LostCommit> ApplyUnlessLost(const Store& store, const Intent& intent) {
  if (!intent.conflict.empty()) return LostCommit{intent.conflict, !intent.has_swapped_some};
  IsProvenUnmade(store, intent);  // Apply() would take a doubt for a conflict.
  try {
    store.catalog.Apply(intent.changes);
    return std::nullopt;
  } catch (const PartialCommit& partial) {
    const std::set swapped(partial.swapped().begin(), partial.swapped().end());
    return LostCommit{CommittedInPart(swapped, partial.what()).what()};
  } catch (const CommitConflict& conflict) {
    return LostCommit{conflict.what(), IsProvenUnmade(store, intent)};
  }
}

void ListSwapFile(const Store& store, const std::string& transaction_id, const Path& file) {
  JournalEntry(store, transaction_id, /*lock=*/nullptr)
      .ListSwapFolder(file.Parent() / (file.Name() + kIdSeparator + transaction_id));
}

void RemoveSwapFolders(FileSystem& files, const std::vector<Path>& folders) {
  for (const Path& folder : folders) {
    files.Remove(folder.Parent() / Split(folder.Name(), kIdSeparator).front());
    for (const Path& above : {folder.Parent(), folder.Parent().Parent()}) {
      if (above.IsRoot() || !files.List(above).empty()) break;
      files.Remove(above);
    }
  }
}

CommitUnknown CommittedInPart(const std::set<TableName>& swapped, std::string_view cause) {
  std::vector<std::string> names;
  names.reserve(swapped.size());
  for (const TableName& name : swapped) names.push_back(name.ToString());
  return CommitUnknown(
      {.cause = fmt::format("the commit has reached {}, but not its other tables ({})",
                            Join(names, ", "), cause),
       .fix = "write to only the other tables again"});
}

std::vector<const PutTable*> AppendingSwaps(const Intent& intent) {
  if (intent.swap_folders.empty()) return {};
  return SwapsAmong(intent.changes);
}

bool AreSwappedRowsGone(const Store& store, const std::vector<const PutTable*>& swaps,
                        const std::vector<CatalogChange>& changes) {
  return std::ranges::all_of(
      swaps, [&](const PutTable* swap) { return AreRowsOfSwapGone(store, *swap, changes); });
}

}  // namespace forage
