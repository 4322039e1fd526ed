#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commit/intent.h"

// The names of the trash's items, from which most searches can tell that they need not read one.
namespace forage {

Path TrashFolder(const Store& store);

// "EXPIRY.TAG.ID". The tag is a hash of the item's one table, or of none. An item that is about
// more has no tag.
class TrashName {
 public:
  explicit TrashName(std::string_view text) : text_(text) {}
  static std::string Of(std::int64_t expires_seconds, const Intent& intent);
  // The empty name stands for no table.
  static std::string TagOf(const Resource& table);

  std::optional<std::int64_t> ExpiresSeconds() const;
  std::string_view Tag() const;
  std::string_view CommitId() const { return text_.substr(text_.rfind('.') + 1); }

 private:
  std::string_view text_;
};

std::vector<Path> FindTrashFolders(const Store& store,
                                   const std::function<bool(const TrashName&)>& is_wanted);

// A large trash is not listed at every commit: a note says when its next item expires.
bool IsTrashDueForExpiry(const Store& store);
// The folders of the items that have expired. It renews that note.
std::vector<Path> FindExpiredTrash(const Store& store);

}  // namespace forage
