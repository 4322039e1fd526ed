#include "commit/trash_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "storage/folder_entries.h"

namespace forage {
namespace {

constexpr std::int64_t kSmallTrashItemsMax = 100;
// An expired item is no longer shown, so its files can wait for so long.
constexpr std::int64_t kExpiryPauseMinSeconds = 60;
// No newer item can expire sooner, as trash_hours counts whole hours.
constexpr std::int64_t kExpiryPauseMaxSeconds = 3600;

Path ExpiryNote(const Store& store) { return store.control_folder / "trash.next"; }

}  // namespace

Path TrashFolder(const Store& store) { return store.control_folder / "trash"; }

std::string TrashName::Of(std::int64_t expires_seconds, const Intent& intent) {
  std::vector<Resource> tables = intent.resources;
  std::erase_if(tables, [](const Resource& resource) { return !TableOfResource(resource); });
  const bool drops_database = std::ranges::any_of(intent.changes, [](const CatalogChange& change) {
    return std::holds_alternative<DropDatabase>(change);
  });
  if (tables.size() > 1 || drops_database) return fmt::format("{}.{}", expires_seconds, intent.id);
  return fmt::format("{}.{}.{}", expires_seconds, TagOf(tables.empty() ? "" : tables[0]),
                     intent.id);
}

std::string TrashName::TagOf(const Resource& table) {
  return fmt::format("{:016x}", StableHash(table));
}

std::optional<std::int64_t> TrashName::ExpiresSeconds() const {
  const std::size_t dot = text_.find('.');
  return dot == std::string_view::npos ? std::nullopt : ParseInteger(text_.substr(0, dot));
}

std::string_view TrashName::Tag() const {
  const std::size_t first = text_.find('.');
  const std::size_t last = text_.rfind('.');
  return first == last ? "" : text_.substr(first + 1, last - first - 1);
}

std::vector<Path> FindTrashFolders(const Store& store,
                                   const std::function<bool(const TrashName&)>& is_wanted) {
  const Path trash = TrashFolder(store);
  std::vector<Path> folders;
  ForEachEntry(store.files, trash, [&](const FolderEntry& entry) {
    if (is_wanted(TrashName(entry.name))) folders.push_back(trash / entry.name);
  });
  return folders;
}

bool IsTrashDueForExpiry(const Store& store) try {
  if (!store.files.Exists(ExpiryNote(store))) return true;
  const std::int64_t pause =
      ParseInteger(store.files.ReadAll(ExpiryNote(store))).value_or(0) - std::time(nullptr);
  return pause <= 0 || pause > kExpiryPauseMaxSeconds;  // The clock may have been set back.
} catch (const Error&) {
  return true;  // Another command is replacing the note.
}

std::vector<Path> FindExpiredTrash(const Store& store) {
  const std::int64_t now = std::time(nullptr);
  std::int64_t next = now + kExpiryPauseMaxSeconds;
  std::int64_t items = 0;
  std::vector<Path> expired = FindTrashFolders(store, [&](const TrashName& name) {
    const std::optional<std::int64_t> expires = name.ExpiresSeconds();
    ++items;
    if (expires && *expires > now) next = std::min(next, *expires);
    return expires && *expires <= now;
  });
  if (items <= kSmallTrashItemsMax) return expired;
  if (!expired.empty()) next = now;  // They may be in use just now.
  try {
    const Path note = ExpiryNote(store);
    store.files.Remove(note);
    store.files.Append(note, std::to_string(std::max(next, now + kExpiryPauseMinSeconds)));
    if (!store.files.IsOnMachine(note)) store.files.Sync(note);
  } catch (const Error&) {
    return expired;  // Without the note, the next commit lists the trash again.
  }
  return expired;
}

}  // namespace forage
