#include "warehouse/key_index_folder.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "base/error.h"

namespace forage {

std::filesystem::path KeyIndexFolder(const Settings& settings, const Table& table) {
  const std::string location = settings.filesystem + table.location.ToString();
  return settings.home / "key-index" /
         fmt::format("{:016x}", XXH3_64bits(location.data(), location.size()));
}

void RemoveKeyIndex(const Settings& settings, const Table& table) {
  const std::filesystem::path folder = KeyIndexFolder(settings, table);
  std::error_code error;
  if (!std::filesystem::exists(folder, error)) return;
  std::filesystem::remove_all(folder, error);
  if (error) throw SystemError(folder.string(), "cannot remove", error.value());
}

}  // namespace forage
