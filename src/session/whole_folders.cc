#include "session/whole_folders.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "catalog/bucketing.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

constexpr std::size_t kCopyingThreads = 4;

// Without the properties that are known to say nothing of how files are read.
Properties PropertiesForReading(const StorageFormat& format, const Table& table) {
  constexpr auto kOtherPrefixes = std::to_array<std::string_view>(
      {"comment", "last_modified_", "auto.purge", "immutable", "transactional", "spark.sql.",
       "orc.compress", "parquet.compression", "forage.source", "forage.incremental.",
       kBucketingProperty, kBucketingVersionProperty, kSharedFolderProperty});
  Properties properties = EffectiveProperties(format, table.properties);
  std::erase_if(properties, [&](const auto& property) {
    return std::ranges::any_of(kOtherPrefixes, [&](std::string_view prefix) {
      return property.first.starts_with(prefix);
    });
  });
  return properties;
}

}  // namespace

void CopyFileDurably(FileSystem& from_files, const Path& from, FileSystem& files, const Path& to) {
  const std::unique_ptr<InputFile> input = from_files.Open(from);
  std::string buffer(std::clamp<std::int64_t>(input->size_bytes(), 4096, 4 << 20), '\0');
  std::size_t count = buffer.size();
  for (std::int64_t offset = 0; count == buffer.size(); offset += std::ssize(buffer)) {
    ThrowIfCancelled();
    count = input->ReadAt(offset, buffer);
    files.Append(to, {buffer.data(), count});
  }
  files.Sync(to);
}

FolderCopies::FolderCopies(const SessionState& session, Transaction& transaction,
                           FileSystem& from_files, const Path& target)
    : from_files_(from_files),
      files_(session.files),
      transaction_(transaction),
      staging_(transaction.NewStagingFolder(target)) {}

void FolderCopies::Add(const Path& from, const std::vector<FileInfo>& files, const Path& to) {
  const Path staged = staging_ / std::to_string(moves_.size());
  moves_.emplace_back(staged, to);
  staged_folders_.insert(staged);
  for (const FileInfo& file : files) {
    copies_.push_back({file, staged / file.path.absolute().substr(from.absolute().size())});
    for (Path folder = copies_.back().to.Parent(); folder != staged; folder = folder.Parent())
      staged_folders_.insert(folder);
  }
}

std::int64_t FolderCopies::Stage() {
  for (const Path& folder : staged_folders_) files_.MakeFolder(folder);  // Parents sort first.
  ParallelFor(copies_.size(), kCopyingThreads, [&](std::size_t i) {
    CopyFileDurably(from_files_, copies_[i].from.path, files_, copies_[i].to);
  });
  for (const Path& folder : staged_folders_) files_.Sync(folder);
  files_.Sync(staging_);
  for (const auto& [staged, to] : moves_) {
    if (!transaction_.WillExist(to)) {
      transaction_.Move(staged, to);
      continue;
    }
    for (const FileInfo& entry : files_.List(staged))
      transaction_.Move(entry.path, to / entry.path.Name());
  }
  std::int64_t bytes = 0;
  for (const Copy& copy : copies_) bytes += copy.from.size_bytes;
  return bytes;
}

void CheckHoldsPlainFiles(FileSystem& files, const Path& folder) {
  const std::optional<std::string> log = FileLogIn(files, folder);
  if (!log) return;
  throw Error({.place = folder.ToString(),
               .cause = fmt::format("{} says which of its files count, so they cannot simply be "
                                    "copied",
                                    *log),
               .fix = "copy the rows with CREATE TABLE ... AS SELECT, and export that table"});
}

bool IsVacantFolder(FileSystem& files, const Path& folder) {
  const std::optional<FileInfo> found = files.Stat(folder);
  return !found ||
         (found->is_folder && std::ranges::all_of(files.List(folder), [](const FileInfo& entry) {
            return IsHiddenName(entry.path.Name());
          }));
}

bool HaveSameColumns(const Schema& left, const Schema& right) {
  return std::ranges::equal(left, right, [](const Column& one, const Column& other) {
    return EqualsIgnoreCase(one.name, other.name) &&
           EqualsIgnoreCase(one.type.ToString(), other.type.ToString());
  });
}

void CheckReadsAlikeIn(const SessionState& session, const Table& from, const Partition& partition,
                       const Table& to, const StorageFormat& format) {
  if (PropertiesForReading(partition.format, from) == PropertiesForReading(format, to)) return;
  // With the tables' properties put into the partitions, one table can read it in both ways.
  Table plain = to;
  plain.properties.clear();
  Partition before = partition;
  before.format.serde_properties = EffectiveProperties(partition.format, from.properties);
  Partition after = partition;
  after.format.serde_properties = EffectiveProperties(format, to.properties);
  if (ReadsAlike(session.warehouse, plain, before, after)) return;
  throw Error({.place = partition.location.ToString(),
               .cause = fmt::format("{} has other properties than the table that these files are "
                                    "from, and would read other rows from them",
                                    ShownName(to.name)),
               .fix = "give it the same properties, or copy the rows with INSERT"});
}

}  // namespace forage
