#include "iceberg/table/upkeep/garbage.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "catalog/iceberg_table.h"
#include "commit/footprint.h"
#include "iceberg/table/checkpoints/checkpoints.h"
#include "iceberg/table/upkeep/retention.h"

namespace forage::iceberg {
namespace {

// On a cluster each deletion is a request.
constexpr std::size_t kDeletingThreads = 8;

bool IsMetadataFileName(const std::string& name) {
  return name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz");
}

// Hadoop keeps a local file's checksum beside it.
Path ChecksumFileOf(const Path& file) {
  return file.Parent() / fmt::format(".{}.crc", file.Name());
}

}  // namespace

std::int64_t OrphanAgeMillis(const Metadata& metadata) {
  return std::max<std::int64_t>(metadata.NumberProperty(kOrphanAgeProperty, 3 * kMillisPerDay), 0);
}

bool IsCommitFolder(const Path& folder) {
  constexpr std::string_view kShape = "00000000T000000000000-xxxxxxxx";
  const std::string name = folder.Name();
  for (std::size_t i = 0; i < name.size() && name.size() == kShape.size(); ++i) {
    const bool is_digit = name[i] >= '0' && name[i] <= '9';
    if (kShape[i] != 'x' && kShape[i] != (is_digit ? '0' : name[i])) return false;
  }
  return name.size() == kShape.size();
}

GarbageCollector::GarbageCollector(Warehouse& warehouse, const Table& table)
    : warehouse_(warehouse),
      table_(table),
      io_(FileIoOf(warehouse.files(), warehouse.catalog())),
      metadata_(io_.ReadMetadata(MetadataLocationOf(table))),
      location_(io_.Resolve(metadata_->location)) {}

Path GarbageCollector::RealName(const Path& file) {
  const auto [folder, is_new] = real_folders_.try_emplace(file.Parent());
  if (is_new) folder->second = RealPath(io_.files(), folder->first);
  return folder->second / file.Name();
}

void GarbageCollector::Add(const Path& file) {
  candidates_.emplace(RealName(file), file);
  are_all_unreached_ = false;
}

void GarbageCollector::Spare(const Path& file) { candidates_.erase(RealName(file)); }

void GarbageCollector::AddExpired(const Metadata& earlier) {
  std::map<std::string, ManifestFile> manifests;
  for (const Snapshot& snapshot : earlier.snapshots) {
    if (metadata_->FindSnapshot(snapshot.id) != nullptr) continue;
    if (!snapshot.manifest_list.empty()) {
      if (!io_.files().Exists(io_.Resolve(snapshot.manifest_list))) continue;
      Add(io_.Resolve(snapshot.manifest_list));
    }
    for (const ManifestFile& manifest : io_.ReadManifestList(snapshot))
      manifests.emplace(manifest.path, manifest);
  }
  if (const Snapshot* current = metadata_->CurrentSnapshot(); current && !manifests.empty()) {
    for (const ManifestFile& manifest : io_.ReadManifestList(*current))
      manifests.erase(manifest.path);
  }
  const std::vector<int> no_metrics;
  for (const auto& [uri, manifest] : manifests) {
    if (!io_.files().Exists(io_.Resolve(uri))) continue;
    Add(io_.Resolve(uri));
    io_.ReadManifest(manifest, earlier, {.metric_field_ids = &no_metrics},
                     [&](ManifestEntry&& entry) { Add(io_.Resolve(entry.file.path)); });
  }
  for (const std::string& uri : StatisticsFiles(earlier)) Add(io_.Resolve(uri));
  for (const Path& file : CheckpointFiles(io_, earlier)) Add(file);
}

void GarbageCollector::AddOlderThan(std::int64_t seconds) {
  // The files that a converted table has adopted lie outside these two.
  for (const char* name : {"data", "metadata"}) AddFolder(location_ / name, seconds);
}

void GarbageCollector::AddFolder(const Path& folder, std::int64_t seconds) {
  constexpr std::size_t kManyEntries = 1000;
  ThrowIfCancelled();
  const std::vector<FileInfo> entries = io_.files().List(folder);
  for (const FileInfo& entry : entries) {
    const std::string name = entry.path.Name();
    const bool is_old = entry.modified_seconds < seconds;
    if (IsControlName(name) || name == "version-hint.text") continue;
    if (!entry.is_folder) {
      if (is_old && !name.ends_with(".crc")) Add(entry.path);
    } else if (is_old || entries.size() < kManyEntries || !IsCommitFolder(entry.path)) {
      // A link may lead out of the table, or round in a circle.
      if (RealPath(io_.files(), entry.path) == RealName(entry.path)) AddFolder(entry.path, seconds);
    }
  }
}

void GarbageCollector::DropReached() {
  if (std::exchange(are_all_unreached_, true)) return;
  const auto keep = [&](const std::string& uri) { Spare(io_.Resolve(uri)); };
  keep(MetadataLocationOf(table_));
  for (const MetadataLogEntry& entry : metadata_->metadata_log) {
    if (keeps_old_metadata_) keep(entry.file);
  }
  for (const std::string& uri : StatisticsFiles(*metadata_)) keep(uri);
  for (const Path& file : CheckpointFiles(io_, *metadata_)) Spare(file);
  const std::vector<int> no_metrics;
  std::set<std::string> seen;
  for (const Snapshot& snapshot : metadata_->snapshots) {
    if (candidates_.empty()) return;
    if (!snapshot.manifest_list.empty()) keep(snapshot.manifest_list);
    for (const ManifestFile& manifest : io_.ReadManifestList(snapshot)) {
      if (!seen.insert(manifest.path).second) continue;
      keep(manifest.path);
      io_.ReadManifest(manifest, *metadata_, {.metric_field_ids = &no_metrics},
                       [&](ManifestEntry&& entry) { keep(entry.file.path); });
    }
  }
}

std::vector<Path> GarbageCollector::Unreached() {
  DropReached();
  const auto files = std::views::values(candidates_);
  return {files.begin(), files.end()};
}

GarbageCollector::Outcome GarbageCollector::Collect() {
  DropReached();
  Outcome outcome;
  if (candidates_.empty()) return outcome;
  const FolderGuard guard(warehouse_, {table_.name});
  const Path real_location = guard.Real(location_);
  std::map<Path, bool> is_own_folder;
  std::vector<Path> own;
  for (const auto& [real, file] : candidates_) {
    const auto [folder, is_new] = is_own_folder.try_emplace(real.Parent());
    if (is_new) {
      folder->second =
          real_location.Contains(folder->first) && guard.TablesHolding(folder->first).empty();
    }
    (folder->second ? own : outcome.not_ours).push_back(file);
  }
  candidates_.clear();
  Delete(own);
  outcome.deleted = std::ssize(own);
  return outcome;
}

void GarbageCollector::Delete(const std::vector<Path>& files) const {
  if (files.empty()) return;
  FileSystem& system = io_.files();
  const Store& store = warehouse_.store();
  const bool is_local = system.IsOnMachine(location_);
  // A query that begins from now on reads metadata which names none of the files.
  if (HasReaders(store, {location_})) {
    Transaction transaction(store, {}, {.description = "tidying " + ShownName(table_.name)});
    transaction.NewStagingFolder(location_);
    for (const Path& file : files) transaction.Remove(file);
    transaction.SkipTrash();
    transaction.Commit();
  }
  ParallelFor(files.size(), is_local ? 1 : kDeletingThreads, [&](std::size_t index) {
    ThrowIfCancelled();
    system.Remove(files[index]);
    if (is_local) system.Remove(ChecksumFileOf(files[index]));
  });
  std::set<Path> folders;
  for (const Path& file : files) folders.insert(file.Parent());
  // Another engine may be about to write in any other folder.
  for (const Path& folder : folders) {
    if (IsCommitFolder(folder) && system.List(folder).empty()) system.Remove(folder);
  }
}

void GarbageCollector::CheckFolderIsNotShared() const {
  std::set<std::string> known = {io_.Resolve(MetadataLocationOf(table_)).Name()};
  for (const MetadataLogEntry& entry : metadata_->metadata_log)
    known.insert(io_.Resolve(entry.file).Name());
  for (const FileInfo& file : io_.files().List(location_ / "metadata")) {
    if (file.is_folder || !IsMetadataFileName(file.path.Name()) || known.contains(file.path.Name()))
      continue;
    std::shared_ptr<const Metadata> other;
    try {
      other = io_.ReadMetadata(io_.Uri(file.path));
    } catch (const TransientError&) {
      throw;
    } catch (const Error&) {
      ThrowIfCancelled();
      continue;  // A killed writer has left half of it.
    }
    const bool has_moved_on =
        table_.kind == TableKind::kExternal && other->last_updated_ms > metadata_->last_updated_ms;
    if (other->uuid == metadata_->uuid && !has_moved_on) continue;
    throw Error({.place = file.path.ToString(),
                 .cause = fmt::format("this is {}, whose files would be taken for orphans of {}",
                                      has_moved_on ? "a newer state in another catalog"
                                                   : "the metadata of another table",
                                      ShownName(table_.name)),
                 .fix = "remove the file if nothing uses it any more"});
  }
}

}  // namespace forage::iceberg
