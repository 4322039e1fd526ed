#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/interface/seen_rows.h"
#include "transfer/merge/key_buckets.h"
#include "transfer/merge/key_range.h"
#include "transfer/merge/replacement.h"
#include "transfer/merge/source_columns.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

// Spares the disk most of a large table's keys when few rows arrive.
constexpr std::size_t kKeyFilterBits = 1 << 26;

std::vector<KeyEntry> KeyEntries(const std::vector<Digest>& digests, std::int64_t origin,
                                 std::int64_t step) {
  std::vector<KeyEntry> entries;
  entries.reserve(digests.size());
  for (const Digest& digest : digests)
    entries.push_back({digest, std::exchange(origin, origin + step)});
  return entries;
}

bool HasDigest(const std::vector<KeyEntry>& sorted, const Digest& digest) {
  return std::ranges::binary_search(sorted, digest, {}, &KeyEntry::digest);
}

class KeyReplacement : public Replacement {
 public:
  KeyReplacement(HeldTable& table, KeyedMerge merge) : table_(table), merge_(std::move(merge)) {}

  void Admit(const Batch& batch, std::int64_t first_row) override {
    const Batch keys = ColumnsAt(batch, key_columns_);
    if (!merge_.is_source_key) CheckKeyValues(keys, first_row);
    const std::vector<Digest> digests = digests_.Of(keys);
    incoming_.Add(KeyEntries(digests, first_row, 1));
    const std::lock_guard lock(mutex_);
    if (table_.keeps_rows()) range_.Add(keys);
    for (const Digest& digest : digests) may_be_removed_[digest.low % kKeyFilterBits] = true;
  }

  LostRows FindLostRows() override {
    if (incoming_.size() == 0 && !merge_.deletes) return {};
    const bool reads_table = merge_.deletes || merge_.may_hold_keys();
    if (!reads_table && merge_.is_source_key) return {};
    if (reads_table) ReadHeldKeys(table_.ListFiles(merge_.deletes ? "" : range_.Condition()));
    if (merge_.deletes && held_.size() > 0) ReadSourceKeys();
    LostRows lost;
    ParallelFor(KeyBuckets::kCount, CoreCount(),
                [&](std::size_t bucket) { JoinBucket(bucket, lost); });
    removed_.Seal();
    lost.files.assign(losing_files_.begin(), losing_files_.end());
    return lost;
  }

  const std::vector<std::size_t>& deciding_columns() const override { return key_columns_; }

  RowMask Survivors(const Batch& deciding) override {
    RowMask mask;
    for (const Digest& digest : digests_.Of(deciding)) {
      mask.push_back(!may_be_removed_[digest.low % kKeyFilterBits] || !removed_.Contains(digest));
    }
    return mask;
  }

 private:
  void CheckKeyValues(const Batch& keys, std::int64_t first_row) const {
    const std::vector<ColumnView> columns = ViewColumns(digests_.key(), *keys);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (std::int64_t row = 0; columns[i].MayBeNull() && row < keys->num_rows(); ++row) {
        if (!columns[i].IsNull(row)) continue;
        throw Error({.place = RowPlace(first_row + row, digests_.key()[i].name),
                     .cause = key_columns_[i] < table_.after().columns.size()
                                  ? "a key cannot be NULL"
                                  : "a key that names a partition cannot be NULL or empty",
                     .fix = "give --key columns that every row has"});
      }
    }
  }

  void ReadHeldKeys(const HeldTable::Files& files) {
    table_.ReadFiles(files, key_columns_, [&](const Batch& batch, std::size_t file) {
      std::vector<Digest> digests = digests_.Of(batch);
      if (!merge_.deletes) {
        std::erase_if(digests, [&](const Digest& digest) {
          return !may_be_removed_[digest.low % kKeyFilterBits];
        });
      }
      held_.Add(KeyEntries(digests, static_cast<std::int64_t>(file), 0));
      return true;
    });
  }

  // After the incoming rows, so that a row which is missing here is truly gone.
  void ReadSourceKeys() {
    merge_.source.ReadColumns(digests_.key(), {}, [&](const Batch& keys) {
      present_.Add(KeyEntries(digests_.Of(keys), 0, 0));
    });
    if (present_.size() == 0 && !merge_.force) {
      throw Error({.place = table_.after().name.ToString(),
                   .cause = "the source has no rows, so --deletes would empty the table",
                   .fix = "add --force if that is meant"});
    }
  }

  void JoinBucket(std::size_t bucket, LostRows& lost) {
    ThrowIfCancelled();
    const std::vector<KeyEntry> incoming = incoming_.Sorted(bucket);
    if (const auto twin = std::ranges::adjacent_find(incoming, {}, &KeyEntry::digest);
        twin != incoming.end()) {
      const auto [first, second] = std::minmax(twin[0].origin, twin[1].origin);
      throw Error(
          {.place = fmt::format("rows {} and {}", WithThousands(first), WithThousands(second)),
           .cause =
               fmt::format("they have the same key ({})", Join(ColumnNames(digests_.key()), ", ")),
           .fix = "give --key columns that are unique in the source; across shards, add the "
                  "--shard-column"});
    }
    const std::vector<KeyEntry> present = present_.Sorted(bucket);
    std::vector<KeyEntry> gone = held_.Sorted(bucket);
    std::int64_t replaced = 0;
    std::erase_if(gone, [&](const KeyEntry& held) {
      const bool is_replaced = HasDigest(incoming, held.digest);
      replaced += is_replaced ? 1 : 0;
      return !is_replaced && (!merge_.deletes || HasDigest(present, held.digest));
    });
    std::vector<SeenRow> removed;
    const std::lock_guard lock(mutex_);
    for (const KeyEntry& entry : gone) {
      removed.push_back({entry.digest});
      may_be_removed_[entry.digest.low % kKeyFilterBits] = true;
      losing_files_.insert(entry.origin);
    }
    removed_.Add(removed);
    lost.replaced_rows += replaced;
    lost.deleted_rows += std::ssize(gone) - replaced;
  }

  HeldTable& table_;
  const std::filesystem::path& scratch_folder_ = table_.warehouse().settings().home;
  KeyedMerge merge_;
  const std::vector<std::size_t>& key_columns_ = merge_.key_columns;
  const KeyDigests& digests_ = merge_.digests;
  std::mutex mutex_;
  std::vector<bool> may_be_removed_ = std::vector<bool>(kKeyFilterBits);
  KeyRange range_{digests_.key()};
  KeyBuckets incoming_{scratch_folder_};
  KeyBuckets held_{scratch_folder_};
  KeyBuckets present_{scratch_folder_};
  SeenRows removed_{scratch_folder_};
  std::set<std::size_t> losing_files_;
};

}  // namespace

std::unique_ptr<Replacement> ReplaceByKey(HeldTable& table, const KeyedMerge& merge) {
  return std::make_unique<KeyReplacement>(table, merge);
}

std::vector<std::size_t> KeyPositions(const HeldTable& table, const Schema& source,
                                      const std::vector<std::string>& key) {
  const Schema columns = AllColumns(table.after());
  std::vector<std::size_t> positions;
  for (const std::string& name : key) {
    positions.push_back(*FindColumn(columns, source[SourceColumn(source, name)].name));
    if (table.IsAdded(positions.back()) && HoldsData(table.warehouse(), table.before())) {
      throw Error({.place = "the key's column " + name,
                   .cause = "the table's rows do not have this column yet",
                   .fix = "reload the table with --mode overwrite"});
    }
  }
  return positions;
}

}  // namespace forage
