#include "engine/input_opener.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "engine/input_pool.h"
#include "engine/key_filter.h"
#include "engine/partition_pruning.h"
#include "hiveql/analysis/stages.h"

namespace forage::engine {
namespace {

// Keys that prune nothing add at most this share to the reading of a table. They prune partitions
// more often than they prune by the bounds of files.
constexpr std::int64_t kPartitionKeysShare = 8;
constexpr std::int64_t kBoundsKeysShare = 16;
// This takes about a millisecond, and is always worth a try.
constexpr std::int64_t kNegligibleCost = 512 << 10;
constexpr std::int64_t kParallelKeysCostMin = 16 << 20;
// Of memory_limit, for the batches of tables that are read more than once.
constexpr std::int64_t kCacheShare = 16;

bool HasRows(StoreScan& scan) {
  for (std::size_t split = 0; split < scan.SplitCount(); ++split) {
    const auto reader = scan.OpenSplit(split, {});
    while (const Batch batch = reader->Next()) {
      if (batch->num_rows() > 0) return true;
    }
  }
  return false;
}

class InputOpener {
 public:
  InputOpener(const Settings& settings, FileSystem& files, Catalog& catalog,
              const QueryClock& clock, std::optional<Deadline> deadline,
              hiveql::TranslatedQuery& query)
      : settings_(settings),
        clock_(clock),
        deadline_(deadline),
        query_(query),
        pool_(settings, files, catalog, query.scans),
        cache_room_(std::make_shared<CacheRoom>(MemoryLimitBytes(settings) / kCacheShare)) {}

  // An input gives keys only once it is final, so the cheapest tables go first.
  std::vector<QueryInput> OpenAll() && {
    std::vector<Opening> openings(query_.scans.size());
    std::vector<Opening*> waiting;
    for (std::size_t i = 0; i < openings.size(); ++i) {
      openings[i].scan = &query_.scans[i];
      Begin(openings[i]) ? Settle(openings[i]) : waiting.push_back(&openings[i]);
    }
    std::ranges::stable_sort(waiting, {}, &Opening::cost);
    for (Opening* opening : waiting) {
      if (opening->input == nullptr) OpenPartitionsByKeys(*opening);
      NarrowRowsByKeys(*opening);
      Settle(*opening);
    }
    std::vector<QueryInput> inputs = std::move(pool_).UsedInputs();
    for (QueryInput& input : inputs) {
      if (input.uses().size() > 1) input.KeepBatches(cache_room_);
    }
    return inputs;
  }

 private:
  struct Opening {
    hiveql::QueryScan* scan = nullptr;
    PartitionList partitions;
    QueryInput* input = nullptr;
    std::int64_t cost = 0;
    std::set<std::string> key_tables;
  };

  // Does what needs no keys, and tells whether that is all.
  bool Begin(Opening& opening) {
    const hiveql::QueryScan& scan = *opening.scan;
    const hiveql::RuntimePruning* pruning = scan.runtime_pruning.get();
    if (!scan.table.partition_columns.empty())
      opening.partitions =
          PassingPartitions(settings_, clock_, scan, pool_.AllPartitions(scan.table));
    if (pruning != nullptr && !pruning->first_partition_by.empty()) {
      OpenFirstPartition(opening);
      return true;
    }
    if (pruning != nullptr && !pruning->partitions.KnowsNothing() &&
        opening.partitions.size() > 1) {
      // Listing every folder may take longer than all the rest of the query.
      const QueryInput& sample =
          pool_.Open(scan, {opening.partitions[opening.partitions.size() / 2]});
      opening.cost = std::max(sample.ReadCost(), kFileReadCost) * std::ssize(opening.partitions);
      return false;
    }
    Open(opening);
    return pruning == nullptr || !SkipsByBounds(*opening.input);
  }

  void Settle(Opening& opening) {
    const std::string& relation = opening.scan->relation;
    opening.input->AddUse({relation, {opening.key_tables.begin(), opening.key_tables.end()}});
    settled_[hiveql::ScanNumber(relation)] = opening.input;
  }

  void Open(Opening& opening) {
    opening.input = &pool_.Open(*opening.scan, opening.partitions);
    opening.cost = opening.input->ReadCost();
  }

  void OpenFirstPartition(Opening& opening) {
    const hiveql::QueryScan& scan = *opening.scan;
    DuckDb duckdb(settings_, clock_, {});
    for (const auto& values : SelectPartitions(duckdb, scan.table, opening.partitions, "TRUE",
                                               scan.runtime_pruning->first_partition_by)) {
      ThrowIfCancelled();
      if (deadline_) deadline_->ThrowIfPassed();
      opening.input = &pool_.Open(scan, {values});
      if (HasRows(opening.input->rows())) return;
    }
    opening.input = &pool_.Open(scan, {});
  }

  // Calls `use` with a filter and a DuckDB that has its sources, unless no key test is worth it.
  void WithKeys(Opening& opening, const hiveql::Predicate& predicate, std::int64_t share,
                const std::function<void(const KeyFilter&, DuckDb&)>& use) {
    const KeyFilter filter(query_, settled_, predicate,
                           {.for_all = std::max(opening.cost / share, kNegligibleCost),
                            .for_scalar = std::max(opening.cost, kNegligibleCost)});
    if (!filter.HasTests()) return;
    try {
      DuckDb duckdb(settings_, clock_,
                    {.threads = filter.cost() < kParallelKeysCostMin ? 1 : CoreCount(),
                     .deadline = deadline_});
      for (QueryInput* source : filter.sources()) {
        source->KeepBatches(cache_room_);
        source->DefineIn(duckdb, /*is_narrow=*/false, filter.sources().size() > 1);
      }
      use(filter, duckdb);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      if (deadline_) deadline_->ThrowIfPassed();
      // A key may fail on a row that the query never reaches. The query reports any real error.
      return;
    }
    for (const QueryInput* source : filter.sources())
      opening.key_tables.insert(source->table().name.ToString());
  }

  void OpenPartitionsByKeys(Opening& opening) {
    const hiveql::QueryScan& scan = *opening.scan;
    WithKeys(opening, scan.runtime_pruning->partitions, kPartitionKeysShare,
             [&](const KeyFilter& filter, DuckDb& duckdb) {
               opening.partitions =
                   SelectPartitions(duckdb, scan.table, opening.partitions, filter.Sql());
             });
    Open(opening);
  }

  void NarrowRowsByKeys(Opening& opening) {
    hiveql::QueryScan& scan = *opening.scan;
    if (!SkipsByBounds(*opening.input)) return;
    std::optional<hiveql::Predicate> narrowed;
    WithKeys(
        opening, scan.runtime_pruning->rows, kBoundsKeysShare,
        [&](const KeyFilter& filter, DuckDb& duckdb) { narrowed = filter.WithConstants(duckdb); });
    if (!narrowed) return;
    scan.row_predicate = *std::move(narrowed);
    Open(opening);
  }

  const Settings& settings_;
  const QueryClock& clock_;
  std::optional<Deadline> deadline_;
  hiveql::TranslatedQuery& query_;
  InputPool pool_;
  std::shared_ptr<CacheRoom> cache_room_;
  std::map<std::size_t, QueryInput*> settled_;  // By the numbers in their relations' names.
};

}  // namespace

std::vector<QueryInput> OpenInputs(const Settings& settings, FileSystem& files, Catalog& catalog,
                                   const QueryClock& clock, std::optional<Deadline> deadline,
                                   hiveql::TranslatedQuery& query) {
  return InputOpener(settings, files, catalog, clock, deadline, query).OpenAll();
}

}  // namespace forage::engine
