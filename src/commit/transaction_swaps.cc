#include <algorithm>
#include <random>
#include <stdexcept>
#include <thread>

#include "catalog/iceberg_table.h"
#include "commit/swaps.h"
#include "commit/transaction.h"

// The part of a Transaction that commits by compare-and-swap.
namespace forage {
namespace {

constexpr int kSwapAttemptsMax = 12;

// The pause is random, so that two writers do not meet again.
void BackOff(int attempt) {
  constexpr int kPauseMaxMillis = 1000;
  std::random_device random;
  std::uniform_int_distribution millis(0, std::min(5 << attempt, kPauseMaxMillis));
  std::this_thread::sleep_for(std::chrono::milliseconds(millis(random)));
}

}  // namespace

Path Transaction::NewSwapFolder(const Path& parent) {
  Path folder = parent / id();
  {
    const std::lock_guard lock(swap_folders_mutex_);
    if (std::ranges::count(intent_.swap_folders, folder) == 0) {
      entry_->ListSwapFolder(folder);
      intent_.swap_folders.push_back(folder);
    }
  }
  store_.files.MakeFolders(folder);
  return folder;
}

PendingSwap& Transaction::AddSwap(const TableName& table, std::unique_ptr<PendingSwap> swap) {
  const auto [entry, is_new] = swaps_.emplace(table, std::move(swap));
  if (!is_new) throw std::logic_error("a table has two swaps in one transaction");
  return *entry->second;
}

PendingSwap* Transaction::FindSwap(const TableName& table) const {
  const auto entry = swaps_.find(table);
  return entry == swaps_.end() ? nullptr : entry->second.get();
}

// The trash must hold the state that was dropped, and recovery must not drop a later table.
void Transaction::PinDroppedTables() {
  for (CatalogChange& change : intent_.changes) {
    auto* drop = std::get_if<DropTable>(&change);
    if (drop == nullptr || !drop->replaces.empty()) continue;
    const std::optional<Table> table = store_.catalog.FindTable(drop->name);
    if (table && IsIceberg(*table)) drop->replaces = MetadataLocationOf(*table);
  }
}

// A swap that has been made keeps its place in the record.
void Transaction::PlanSwaps() {
  std::vector<CatalogChange> planned;
  for (const auto& [name, swap] : swaps_) {
    if (swapped_.contains(name)) continue;
    if (std::optional<PutTable> put = swap->Plan()) planned.emplace_back(*std::move(put));
  }
  std::vector<CatalogChange>& changes = intent_.changes;
  const std::size_t other_count = changes.size() - planned_swaps_;
  const auto is_void = [&](const CatalogChange& change) {
    return !swapped_.contains(std::get<PutTable>(change).table.name);
  };
  changes.erase(std::remove_if(changes.begin() + static_cast<std::ptrdiff_t>(other_count),
                               changes.end(), is_void),
                changes.end());
  std::ranges::move(planned, std::back_inserter(changes));
  planned_swaps_ = changes.size() - other_count;
}

void Transaction::ApplyChanges() {
  may_have_swapped_ = true;
  for (int attempt = 1;; ++attempt) {
    CheckStillLocked(store_);
    try {
      return store_.catalog.Apply(intent_.changes);
    } catch (const PartialCommit& partial) {
      swapped_.insert(partial.swapped().begin(), partial.swapped().end());
      PlanSwapsAgain(partial, attempt);
    } catch (const CommitConflict& conflict) {
      PlanSwapsAgain(conflict, attempt);
    }
  }
}

// Called while `conflict` is being handled.
void Transaction::PlanSwapsAgain(const Error& conflict, int attempt) {
  intent_.has_swapped_some = !swapped_.empty();
  intent_.conflict =
      swapped_.empty() ? conflict.what() : CommittedInPart(swapped_, conflict.what()).what();
  if (planned_swaps_ == 0 || attempt == kSwapAttemptsMax) throw;
  // Planning removes the files that the record names, so recovery must not apply it any more.
  entry_->ReplaceRecord(intent_);
  BackOff(attempt);
  PlanSwaps();
  CheckStillLocked(store_);
  intent_.conflict.clear();
  entry_->ReplaceRecord(intent_);
}

void Transaction::DiscardSwaps() {
  for (const auto& [name, swap] : swaps_) swap->Discarded();
  RemoveSwapFolders(store_.files, intent_.swap_folders);
}

}  // namespace forage
