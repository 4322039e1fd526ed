#include "warehouse/acid/acid_rows.h"

#include <algorithm>
#include <span>

#include "base/parallel.h"

namespace forage {
namespace {

constexpr std::int64_t kInsertEvent = 0;
constexpr std::int64_t kDeleteEvent = 2;

std::shared_ptr<const FileLayout> OrcLayout() {
  return std::make_shared<FileLayout>(FileLayout{StorageFormat::Of(FileFormat::kOrc)});
}

// `marks` are those of rows whose ids count up from `first_id`.
void DropRows(const RowSet& deleted, std::uint64_t first_id, std::span<std::uint8_t> marks) {
  auto next = deleted.begin();
  if (!next.move_equalorlarger(first_id)) return;
  for (const auto end = deleted.end(); next != end && *next - first_id < marks.size(); ++next) {
    marks[*next - first_id] = 0;
  }
}

// The end of the events from `begin` on whose rows have consecutive ids.
std::size_t EndOfRun(const OrcEvents& events, std::size_t begin) {
  const auto id = [&](std::size_t i) { return static_cast<std::uint64_t>(events.row_ids[i]); };
  std::size_t end = begin + 1;
  while (end < events.row_ids.size() && id(end) == id(end - 1) + 1 &&
         events.original_writes[end] == events.original_writes[begin] &&
         events.buckets[end] == events.buckets[begin]) {
    ++end;
  }
  return end;
}

// Hive 2 kept updates and deletes among the inserts. Its compactions left each row's last event.
void CheckOnlyInserts(const AcidFile& file, const OrcEvents& events) {
  const bool is_base = file.folder.kind == AcidFolder::Kind::kBase;
  const auto is_insert = [&](std::int64_t operation) {
    return is_base ? operation != kDeleteEvent : operation == kInsertEvent;
  };
  if (std::ranges::all_of(events.operations, is_insert)) return;
  throw Error({.cause = "the updates and deletes of Hive 2's transactional (ACID) tables are not "
                        "supported",
               .fix = "have that Hive run ALTER TABLE ... COMPACT 'major'"});
}

// What Hive's events have in place of a bare bucket: a version, the bucket and the statement.
std::int64_t EncodedBucket(std::int64_t bucket, std::int64_t statement) {
  constexpr std::int64_t kNumberMask = 0xFFF;
  return 1 << 29 | (bucket & kNumberMask) << 16 | std::max<std::int64_t>(statement, 0);
}

}  // namespace

AcidRows::AcidRows(FileSystem& files, const AcidFiles& listed, const CommittedIds& writes)
    : files_(files), listed_(listed), writes_(writes) {
  ParallelFor(listed.deletes.size(), CoreCount(), [&](std::size_t i) {
    DeletedRows more = ReadDeletes(listed.deletes[i]);
    const std::lock_guard lock(mutex_);
    deleted_.merge(more);
    for (const auto& [group, rows] : more) deleted_[group] |= rows;
  });
}

void AcidRows::CheckDeltas() const {
  ParallelFor(listed_.inserts.size(), CoreCount(), [&](std::size_t i) {
    const AcidFile& file = listed_.inserts[i];
    const auto check = [&](const OrcEvents& events, RowMask& marks) {
      CheckOnlyInserts(file, events);
      std::ranges::fill(marks, 0);
    };
    if (file.folder.kind == AcidFolder::Kind::kBase) return;
    OpenAcidOrcFile(files_, file, {OrcLayout()}, {.choose = check})->Next();
  });
}

AcidRows::DeletedRows AcidRows::ReadDeletes(const AcidFile& file) const {
  DeletedRows deleted;
  const auto collect = [&](const OrcEvents& events, RowMask& marks) {
    if (std::ranges::count(events.operations, kDeleteEvent) != std::ssize(marks)) {
      throw Error({.cause = "it lies in a folder of deletes, but holds other rows"});
    }
    DropUncommitted(file, events, marks);
    auto group = deleted.end();
    for (std::size_t i = 0; i < marks.size(); ++i) {
      if (std::exchange(marks[i], 0) == 0) continue;
      const RowGroupId id = {events.original_writes[i], events.buckets[i]};
      if (group == deleted.end() || group->first != id) group = deleted.try_emplace(id).first;
      group->second.add(static_cast<std::uint64_t>(events.row_ids[i]));
    }
  };
  // With no row chosen, one call goes through the whole file.
  OpenAcidOrcFile(files_, file, {OrcLayout()}, {.needs_row_ids = true, .choose = collect})->Next();
  for (auto& [group, rows] : deleted) rows.runOptimize();
  return deleted;
}

void AcidRows::DropUncommitted(const AcidFile& file, const OrcEvents& events,
                               RowMask& marks) const {
  const bool is_base = file.folder.kind == AcidFolder::Kind::kBase;
  const std::span<const std::int64_t> writes = events.current_writes;
  for (auto begin = writes.begin(); begin != writes.end();) {
    const std::int64_t write = *begin;
    const auto end = std::find_if(begin, writes.end(), [&](auto other) { return other != write; });
    if (!writes_.Contains(write) || (!is_base && write <= file.folder.superseded_up_to)) {
      std::fill_n(marks.begin() + (begin - writes.begin()), end - begin, 0);
    }
    begin = end;
  }
}

void AcidRows::DropDeleted(const OrcEvents& events, RowMask& marks) const {
  for (std::size_t begin = 0; begin < events.row_ids.size();) {
    const std::size_t end = EndOfRun(events, begin);
    const auto group = deleted_.find({events.original_writes[begin], events.buckets[begin]});
    if (group != deleted_.end()) {
      DropRows(group->second, events.row_ids[begin], std::span(marks).subspan(begin, end - begin));
    }
    begin = end;
  }
}

// A file from before the conversion, or from LOAD DATA, has no ids. Hive makes them of the names of
// its folder and its file, and of each row's position.
void AcidRows::DropDeletedPlainRows(std::size_t index, std::int64_t first_position,
                                    RowMask& marks) {
  const AcidFile& file = listed_.inserts[index];
  const std::int64_t write = file.folder.last_write;
  const auto of_write = deleted_.lower_bound({write, 0});
  if (of_write == deleted_.end() || of_write->first.first != write) return;
  const std::optional<std::int64_t> bucket = BucketOfAcidFile(file.info.path);
  if (!bucket) {
    throw Error({.cause = "its name tells no bucket, so its deleted rows cannot be found",
                 .fix = "give the file the name that it had in Hive"});
  }
  const auto group = deleted_.find({write, EncodedBucket(*bucket, file.folder.statement)});
  if (group != deleted_.end()) DropRows(group->second, FirstRowId(index) + first_position, marks);
}

// The ids run on through all of a folder's files of one bucket.
std::int64_t AcidRows::FirstRowId(std::size_t index) {
  const std::lock_guard lock(mutex_);
  if (!first_row_ids_.contains(index)) {
    const AcidFile& wanted = listed_.inserts[index];
    const std::optional<std::int64_t> bucket = BucketOfAcidFile(wanted.info.path);
    std::int64_t next_id = 0;
    for (std::size_t i = 0; i < listed_.inserts.size(); ++i) {
      const AcidFile& file = listed_.inserts[i];
      if (file.folder.path != wanted.folder.path || BucketOfAcidFile(file.info.path) != bucket) {
        continue;
      }
      first_row_ids_[i] = next_id;
      next_id += EstimateRows(files_, {OrcLayout(), file.info.path});  // Exact for ORC.
    }
  }
  return first_row_ids_.at(index);
}

std::unique_ptr<BatchReader> AcidRows::Open(std::size_t index, FileRead read) {
  const auto choose = [self = shared_from_this(), index](const OrcEvents& events, RowMask& marks) {
    if (events.operations.empty()) {
      return self->DropDeletedPlainRows(index, events.first_position, marks);
    }
    const AcidFile& file = self->listed_.inserts[index];
    CheckOnlyInserts(file, events);
    self->DropUncommitted(file, events, marks);
    self->DropDeleted(events, marks);
  };
  return OpenAcidOrcFile(files_, listed_.inserts[index], std::move(read),
                         {.needs_row_ids = !deleted_.empty(), .choose = choose});
}

}  // namespace forage
