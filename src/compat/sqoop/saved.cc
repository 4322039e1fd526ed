#include "compat/sqoop/saved.h"

#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/error.h"
#include "base/private_folder.h"
#include "base/settings.h"
#include "base/text.h"
#include "base/text_file.h"
#include "catalog/table.h"
#include "storage/local_file_system.h"

namespace forage::sqoop {
namespace {

constexpr int kSavedVersion = 1;

}  // namespace

SavedArguments::SavedArguments(std::string_view kind)
    : folder_(LoadSettings().home / "sqoop" / kind) {}

std::filesystem::path SavedArguments::FileOf(const std::string& name) const {
  return folder_ / (EscapePathName(name) + ".json");
}

std::vector<std::string> SavedArguments::Names() const {
  std::vector<std::string> names;
  if (!std::filesystem::exists(folder_)) return names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().extension() == ".json")
      names.push_back(PercentDecode(entry.path().stem().string()));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Arguments> SavedArguments::Find(const std::string& name) const {
  const std::filesystem::path file = FileOf(name);
  if (!std::filesystem::exists(file)) return std::nullopt;
  try {
    const auto saved = nlohmann::json::parse(ReadSmallTextFile(file));
    if (saved.at("version") != kSavedVersion)
      throw Error({file, "a later version of forage saved this", "upgrade forage"});
    return Arguments{saved.at("tool"), saved.at("flags"), saved.at("properties"),
                     saved.at("extra")};
  } catch (const nlohmann::json::exception&) {  // Its text may quote a password.
    throw Error({file, "the file is damaged", "remove it, and create it again"});
  }
}

void SavedArguments::Put(const std::string& name, const Arguments& arguments) const {
  const nlohmann::json saved = {{"version", kSavedVersion},
                                {"tool", arguments.tool},
                                {"flags", arguments.flags},
                                {"properties", arguments.properties},
                                {"extra", arguments.extra}};
  using std::filesystem::perms;
  LocalFileSystem files("/");
  const Path folder = Path::OnMachine(folder_.string());
  const Path draft = folder / fmt::format("{}.draft", getpid());
  const std::string text = saved.dump(2) + '\n';
  MakePrivateFolder(LoadSettings().home);
  files.MakeFolders(folder);
  std::filesystem::permissions(folder_, perms::owner_all);
  files.Remove(draft);
  files.Append(draft, text);
  std::filesystem::permissions(draft.absolute(), perms::owner_read | perms::owner_write);
  files.Sync(draft);
  files.Replace(draft, Path::OnMachine(FileOf(name).string()));
  files.Sync(folder);
}

void SavedArguments::Remove(const std::string& name) const {
  std::filesystem::remove(FileOf(name));
}

}  // namespace forage::sqoop
