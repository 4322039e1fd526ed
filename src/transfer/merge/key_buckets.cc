#include "transfer/merge/key_buckets.h"

#include <algorithm>

namespace forage {
namespace {

constexpr std::size_t kKeyBlockEntries = 512;

}  // namespace

void KeyBuckets::Add(const std::vector<KeyEntry>& entries) {
  const std::lock_guard lock(mutex_);
  size_ += std::ssize(entries);
  for (const KeyEntry& entry : entries) {
    Bucket& bucket = buckets_[entry.digest.high % kCount];
    bucket.pending.push_back(entry);
    if (bucket.pending.size() < kKeyBlockEntries) continue;
    bucket.blocks.push_back(file_.size());
    file_.Append(bucket.pending);
    bucket.pending.clear();
  }
}

std::vector<KeyEntry> KeyBuckets::Sorted(std::size_t bucket) const {
  const auto& [blocks, pending] = buckets_[bucket];
  std::vector<KeyEntry> entries(blocks.size() * kKeyBlockEntries + pending.size());
  std::span<KeyEntry> room = entries;
  for (const std::size_t block : blocks) {
    file_.Read(block, room.first(kKeyBlockEntries));
    room = room.subspan(kKeyBlockEntries);
  }
  std::ranges::copy(pending, room.begin());
  std::ranges::sort(entries, {}, &KeyEntry::digest);
  return entries;
}

}  // namespace forage
