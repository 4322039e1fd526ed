#include "warehouse/acid/acid_folders.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

using FolderKind = AcidFolder::Kind;

constexpr auto kFolderPrefixes = std::to_array<std::pair<std::string_view, FolderKind>>(
    {{"base_", FolderKind::kBase},
     {"delta_", FolderKind::kDelta},
     {"delete_delta_", FolderKind::kDeleteDelta}});

auto PrefixOf(std::string_view name) {
  return std::ranges::find_if(kFolderPrefixes,
                              [&](const auto& entry) { return name.starts_with(entry.first); });
}

std::optional<AcidFolder> ParseFolderName(std::string_view name) {
  const auto prefix = PrefixOf(name);
  if (prefix == kFolderPrefixes.end()) return std::nullopt;
  AcidFolder folder = {.kind = prefix->second};
  std::vector<std::string> parts = Split(name.substr(prefix->first.size()), '_');
  if (parts.size() > 1 && parts.back().starts_with('v')) {
    folder.transaction = ParseInteger(parts.back().substr(1)).value_or(-1);
    if (folder.transaction < 0) return std::nullopt;
    parts.pop_back();
  }
  std::vector<std::int64_t> numbers;
  for (const std::string& part : parts) {
    const std::optional<std::int64_t> number = ParseInteger(part);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  if (folder.kind == FolderKind::kBase) {
    if (numbers.size() != 1) return std::nullopt;
    // A compaction of nothing but the files from before a conversion has a negative number.
    folder.last_write = std::max<std::int64_t>(numbers[0], 0);
    return folder;
  }
  if (numbers.size() < 2 || numbers.size() > 3 || numbers[0] < 0 || numbers[0] > numbers[1]) {
    return std::nullopt;
  }
  folder.first_write = numbers[0];
  folder.last_write = numbers[1];
  if (numbers.size() == 3) folder.statement = numbers[2];
  return folder;
}

bool IsMarkedAsCompacted(FileSystem& files, const Path& base) {
  const Path marker = base / "_metadata_acid";
  return files.Exists(marker) && files.ReadAll(marker).find("\"compacted\"") != std::string::npos;
}

// A compaction leaves out aborted writes, and never passes an open one.
bool IsCommittedBase(const AcidFolder& base, const CommittedIds& writes) {
  return base.is_compacted ? writes.AreSettledUpTo(base.last_write)
                           : writes.Contains(base.last_write);
}

// Among deltas that start with the same write, the one that covers most comes first.
auto DeltaOrder(const AcidFolder& delta) {
  return std::tuple(delta.first_write, -delta.last_write, delta.statement, -delta.transaction);
}

// Adds the deltas of one kind, which are in DeltaOrder(). Each kind covers only its own, because a
// compaction publishes the two one after the other.
void ChooseDeltas(const std::vector<AcidFolder>& folders, FolderKind kind, std::int64_t base_write,
                  const CommittedIds& writes, std::vector<AcidFolder>& chosen) {
  std::int64_t covered = base_write;
  std::optional<AcidFolder> previous;
  for (AcidFolder delta : folders) {
    if (delta.kind != kind) continue;
    const bool is_next_statement =
        previous && previous->statement >= 0 && delta.statement > previous->statement &&
        delta.first_write == previous->first_write && delta.last_write == previous->last_write;
    if (is_next_statement) {
      delta.superseded_up_to = previous->superseded_up_to;
    } else if (delta.last_write > covered &&
               writes.ContainsAny(std::max(covered + 1, delta.first_write), delta.last_write)) {
      delta.superseded_up_to = std::exchange(covered, delta.last_write);
    } else {
      continue;
    }
    previous = chosen.emplace_back(std::move(delta));
  }
}

}  // namespace

std::optional<AcidFolder> AcidFolder::Parse(const FileInfo& entry) {
  std::optional<AcidFolder> folder =
      entry.is_folder ? ParseFolderName(entry.path.Name()) : std::nullopt;
  if (folder) folder->path = entry.path;
  return folder;
}

// Hive pads a write's number to seven digits. An unpadded one may be a date, unless more follows.
bool IsAcidFolderName(const std::string& name) {
  constexpr std::size_t kPaddedDigits = 7;
  const std::optional<AcidFolder> folder = ParseFolderName(name);
  if (!folder) return false;
  const std::size_t begin = name.find_first_of("0123456789");
  const std::size_t digits = std::min(name.find('_', begin), name.size()) - begin;
  return (digits == kPaddedDigits && name[begin] == '0') ||
         (digits >= kPaddedDigits && (folder->statement >= 0 || folder->transaction > 0 ||
                                      folder->kind == FolderKind::kDeleteDelta));
}

std::optional<std::string> FindAcidFolder(FileSystem& files, const std::vector<FileInfo>& listing,
                                          bool is_expected) {
  const auto found = std::ranges::find_if(listing, [&](const FileInfo& entry) {
    return AcidFolder::Parse(entry) && (is_expected || IsAcidFolderName(entry.path.Name()) ||
                                        IsMarkedAsCompacted(files, entry.path));
  });
  return found == listing.end() ? std::nullopt : std::optional(found->path.Name());
}

bool ExpectsAcidFolders(const Table& table) {
  return HasFlag(table, kAllCommittedProperty) || HasFlag(table, "transactional");
}

void CheckMayAddFiles(FileSystem& files, const Table& table, const std::vector<FileInfo>& listing) {
  const std::optional<std::string> name = FindAcidFolder(files, listing, ExpectsAcidFolders(table));
  if (!name) return;
  throw Error({.place = (listing.front().path.Parent() / *name).ToString(),
               .cause = "adding to the folders of a transactional (ACID) table is not supported",
               .fix = "copy its rows with CREATE TABLE ... AS SELECT, and add to the copy"});
}

std::vector<AcidFolder> AcidFoldersIn(FileSystem& files, const std::vector<FileInfo>& listing) {
  std::vector<AcidFolder> folders;
  for (const FileInfo& entry : listing) {
    std::optional<AcidFolder> folder = AcidFolder::Parse(entry);
    if (!folder && entry.is_folder && PrefixOf(entry.path.Name()) != kFolderPrefixes.end()) {
      throw Error(
          {.place = entry.path.ToString(),
           .cause =
               "this folder of a transactional (ACID) table has a name that Hive does not give",
           .fix = "move it away"});
    }
    if (!folder) continue;
    folder->is_compacted = folder->kind == FolderKind::kBase &&
                           (folder->transaction > 0 || IsMarkedAsCompacted(files, folder->path));
    folders.push_back(*std::move(folder));
  }
  return folders;
}

std::vector<AcidFolder> ChooseAcidFolders(std::vector<AcidFolder> folders,
                                          const CommittedWrites& committed) {
  std::erase_if(folders, [&](const AcidFolder& folder) {
    return folder.transaction > 0 && !committed.transactions.Contains(folder.transaction);
  });
  const auto age = [](const AcidFolder& base) {
    return std::tuple(base.last_write, base.transaction);
  };
  std::vector<AcidFolder> chosen;
  for (const AcidFolder& folder : folders) {
    if (folder.kind == FolderKind::kBase && IsCommittedBase(folder, committed.writes) &&
        (chosen.empty() || age(folder) > age(chosen.front()))) {
      chosen = {folder};
    }
  }
  const std::int64_t base_write = chosen.empty() ? 0 : chosen.front().last_write;
  std::ranges::sort(folders, {}, DeltaOrder);
  ChooseDeltas(folders, FolderKind::kDelta, base_write, committed.writes, chosen);
  ChooseDeltas(folders, FolderKind::kDeleteDelta, base_write, committed.writes, chosen);
  return chosen;
}

}  // namespace forage
