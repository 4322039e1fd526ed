#include "catalog/iceberg_pointer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "catalog/iceberg_table.h"

namespace forage {
namespace {

using iceberg::Metadata;
using iceberg::MetadataLogEntry;

constexpr const char* kUnreadProperty = "forage.unreadable-metadata";

// Null for a file that is gone or damaged.
std::shared_ptr<const Metadata> TryToReadMetadata(const iceberg::FileIo& io,
                                                  const std::string& uri) {
  try {
    return io.ReadMetadata(uri);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    return nullptr;
  }
}

// Any other pointer stays as it is. A writer adds the metadata file before it changes the hint.
std::string FollowVersionHint(const iceberg::FileIo& io, const std::string& pointer) {
  if (!pointer.ends_with(kVersionHintName)) return pointer;
  const Path hint = io.Resolve(pointer);
  if (!io.files().Exists(hint)) return pointer;
  std::optional<Path> newest;
  const auto finds = [&](std::int64_t version) {
    return std::ranges::any_of(std::array{"", ".gz"}, [&](const char* codec) {
      const Path file = hint.Parent() / fmt::format("v{}{}.metadata.json", version, codec);
      if (io.files().Exists(file)) newest = file;
      return newest == file;
    });
  };
  const std::optional<std::int64_t> hinted = ParseInteger(Trim(io.files().ReadAll(hint)));
  for (std::int64_t version = hinted.value_or(1); version < INT64_MAX && finds(version);) ++version;
  return newest ? io.Uri(*newest) : pointer;
}

std::string CommitIdIn(const Properties& properties) {
  return FindProperty(properties, iceberg::kCommitIdProperty).value_or("");
}

bool HasTraceOfCommit(const Metadata& metadata, const std::string& id) {
  return !id.empty() && (CommitIdIn(metadata.properties) == id ||
                         std::ranges::any_of(metadata.snapshots, [&](const auto& snapshot) {
                           return CommitIdIn(snapshot.summary) == id;
                         }));
}

auto FindInLog(const Metadata& metadata, const std::string& file) {
  return std::ranges::find(metadata.metadata_log, file, &MetadataLogEntry::file);
}

bool Descends(const Metadata& metadata, const std::string& file) {
  return FindInLog(metadata, file) != metadata.metadata_log.end();
}

// A REST server names the files itself, so each one since the swap's base is read.
SwapFate FateInLog(const iceberg::FileIo& io, const Metadata& present, const std::string& base,
                   const std::string& id) {
  if (!Descends(present, base)) return SwapFate::kUnknown;
  for (auto entry = FindInLog(present, base) + 1; entry != present.metadata_log.end(); ++entry) {
    const auto between = TryToReadMetadata(io, entry->file);
    if (!between) return SwapFate::kUnknown;
    if (HasTraceOfCommit(*between, id)) return SwapFate::kMade;
  }
  return SwapFate::kLost;
}

SwapFate FateOfCreation(const iceberg::FileIo& io, const Table& table, const Metadata& present) {
  const auto ours = TryToReadMetadata(io, MetadataLocationOf(table));
  const bool is_same = ours && !ours->uuid.empty()
                           ? ours->uuid == present.uuid
                           : HasTraceOfCommit(present, CommitIdIn(table.properties));
  return is_same ? SwapFate::kMade : SwapFate::kLost;
}

class Comparison {
 public:
  Comparison(const iceberg::FileIo& io,
             const std::function<std::string(const TableName&)>& pointer_of)
      : io_(io), pointer_of_(pointer_of) {}

  RemainingChanges Run(const std::vector<CatalogChange>& changes) {
    for (const CatalogChange& change : changes) {
      if (const auto* put = std::get_if<PutTable>(&change); put && IsIceberg(put->table))
        NoteIfMade(*put);
    }
    for (const CatalogChange& change : changes) {
      if (std::visit([&](const auto& fields) { return Remains(fields); }, change))
        remaining_.changes.push_back(&change);
    }
    return std::move(remaining_);
  }

 private:
  void NoteIfMade(const PutTable& put) {
    const TableName& name = put.table.name;
    if (put.renames) finished_.insert(*put.renames);
    // Such a change keeps the pointer, so making it again does no harm.
    if (put.replaces == MetadataLocationOf(put.table)) return;
    if (FateOfSwap(io_, put, pointer_of_(name)) != SwapFate::kMade) return;
    finished_.insert(name);
    remaining_.swapped.push_back(name);
  }

  bool Remains(const PutTable& put) {
    const TableName& name = put.table.name;
    if (finished_.contains(name)) return false;
    const std::string pointer = dropped_.contains(name) ? "" : pointer_of_(name);
    const bool has_become_native = !IsIceberg(put.table) && pointer.empty();
    if ((pointer != put.replaces && !has_become_native) ||
        (put.renames && pointer_of_(*put.renames).empty())) {
      remaining_.lost.push_back(name);
    }
    return true;
  }

  bool Remains(const DropTable& drop) {
    if (finished_.contains(drop.name)) return false;
    if (!drop.replaces.empty()) {
      const std::string pointer = pointer_of_(drop.name);
      if (pointer.empty()) return false;
      if (pointer != drop.replaces) {
        const auto present = TryToReadMetadata(io_, pointer);
        if (present && !Descends(*present, drop.replaces)) return false;  // It is a later table.
        remaining_.lost.push_back(drop.name);
      }
    }
    dropped_.insert(drop.name);
    return true;
  }

  bool Remains(const DropPartition& drop) const { return !finished_.contains(drop.table); }
  static bool Remains(const auto& /*change*/) { return true; }

  const iceberg::FileIo& io_;
  const std::function<std::string(const TableName&)>& pointer_of_;
  std::set<TableName> finished_;  // Nothing is left to do for these names.
  std::set<TableName> dropped_;
  RemainingChanges remaining_;
};

}  // namespace

std::string PointerTo(const Table& table) {
  return FindProperty(table.properties, kVersionHintProperty).value_or(MetadataLocationOf(table));
}

void DescribeFromPointer(const iceberg::FileIo& io, const std::string& pointer, bool finds_location,
                         Table& table) {
  try {
    const std::string file = FollowVersionHint(io, pointer);
    const std::shared_ptr<const Metadata> metadata = io.ReadMetadata(file);
    if (finds_location) table.location = io.Resolve(metadata->location);
    DescribeIcebergTable(*metadata, file, table);
    table.properties.erase(kVersionHintProperty);
    if (file != pointer) table.properties[kVersionHintProperty] = pointer;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    DescribeAsUnread(pointer, error.what(), table);
  }
}

void DescribeAsUnread(const std::string& pointer, std::string_view cause, Table& table) {
  Metadata blank;
  blank.schemas.emplace_back();
  blank.specs.emplace_back();
  DescribeIcebergTable(blank, pointer, table);
  table.statistics.reset();
  table.properties[kUnreadProperty] = Printable(cause);
}

std::string WhyMetadataIsUnread(const Table& table) {
  return table.columns.empty() ? FindProperty(table.properties, kUnreadProperty).value_or("") : "";
}

void CheckMetadataWasRead(const Table& table) {
  const std::string cause = WhyMetadataIsUnread(table);
  if (cause.empty()) return;
  throw Error({.cause = fmt::format("forage cannot read {}: {}", ShownName(table.name), cause),
               .fix = "mend its metadata file or the setting filesystem, or drop the table"});
}

bool HasKnownFolder(const Table& table) {
  return HasFolder(table) && (WhyMetadataIsUnread(table).empty() || !table.location.IsRoot());
}

std::vector<SurveyedTable> SurveyOneByOne(
    Catalog& catalog, std::string_view database,
    const std::function<std::optional<Table>(const TableName&)>& find) {
  std::vector<SurveyedTable> tables;
  for (const std::string& name : catalog.ListTables(database)) {
    std::optional<Table> table = find({std::string(database), name});
    if (!table) continue;
    std::string obstacle = WhyMetadataIsUnread(*table);
    const bool has_folder = HasKnownFolder(*table);
    tables.push_back({*std::move(table), std::move(obstacle), has_folder});
  }
  return tables;
}

Database DatabaseOfNamespace(const iceberg::FileIo& io, std::string name, Properties properties,
                             Path location) {
  Database database{.name = std::move(name), .location = std::move(location)};
  if (auto comment = properties.extract("comment")) database.comment = comment.mapped();
  if (const auto uri = properties.extract("location")) {
    try {
      database.location = io.Resolve(uri.mapped());
    } catch (const Error&) {
      database.location = Path();
      database.foreign_location = uri.mapped();
    }
  }
  database.properties = std::move(properties);
  return database;
}

bool InvolvesIceberg(const std::vector<CatalogChange>& changes) {
  return std::ranges::any_of(changes, [](const CatalogChange& change) {
    if (const auto* put = std::get_if<PutTable>(&change))
      return IsIceberg(put->table) || !put->replaces.empty();
    const auto* drop = std::get_if<DropTable>(&change);
    return drop != nullptr && !drop->replaces.empty();
  });
}

SwapFate FateOfSwap(const iceberg::FileIo& io, const PutTable& swap, const std::string& pointer) {
  const std::string ours = MetadataLocationOf(swap.table);
  if (pointer == swap.replaces) return SwapFate::kPending;
  if (pointer == ours) return SwapFate::kMade;
  if (pointer.empty()) return SwapFate::kLost;
  const auto present = TryToReadMetadata(io, pointer);
  if (!present) return SwapFate::kUnknown;
  if (swap.replaces == ours) return SwapFate::kLost;
  if (Descends(*present, ours)) return SwapFate::kMade;
  if (swap.replaces.empty()) return FateOfCreation(io, swap.table, *present);

  const auto base = TryToReadMetadata(io, swap.replaces);
  std::string id = CommitIdIn(swap.table.properties);
  if (base && CommitIdIn(base->properties) == id) id.clear();  // It does not tell the two apart.
  if (HasTraceOfCommit(*present, id)) return SwapFate::kMade;
  if (base && base->uuid != present->uuid) return SwapFate::kLost;
  const SwapFate logged = FateInLog(io, *present, swap.replaces, id);
  if (logged != SwapFate::kUnknown) return logged;
  // Other engines leave the property as they find it.
  const bool has_old_id =
      base && !id.empty() && CommitIdIn(base->properties) == CommitIdIn(present->properties);
  return has_old_id ? SwapFate::kLost : SwapFate::kUnknown;
}

void RemainingChanges::ThrowIfAnyIsLost() const {
  if (lost.empty()) return;
  ErrorText text = {.place = ShownName(lost.front()),
                    .cause = "another program has changed the table meanwhile",
                    .fix = "run the command again"};
  if (swapped.empty()) throw CommitConflict(std::move(text));
  text.fix.clear();
  throw PartialCommit(std::move(text), swapped);
}

RemainingChanges CompareChanges(const iceberg::FileIo& io,
                                const std::vector<CatalogChange>& changes,
                                const std::function<std::string(const TableName&)>& pointer_of) {
  const std::function<std::string(const TableName&)> file_of = [&](const TableName& name) {
    return FollowVersionHint(io, pointer_of(name));
  };
  return Comparison(io, file_of).Run(changes);
}

}  // namespace forage
