#include "catalog/home_roots.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"

namespace forage {

void HomeRoots::Load() {
  const Path homes_own = Path::OnMachine(file_.path()).Parent() / "fs";
  former_ = file_.Texts("SELECT value FROM facts WHERE name GLOB 'root *'");
  const std::string present = PresentRoot();
  if (!present.empty() && IsPresentRoot(homes_own)) {
    for (const std::string& root : {present, homes_own.ToString()}) {
      if (std::ranges::count(former_, root) > 0) continue;
      former_.push_back(root);
      try {
        Note(root);
      } catch (const Error&) {
        continue;  // A home that cannot be written gets no new tables either.
      }
    }
  }
  std::erase(former_, present);
}

void HomeRoots::NotePresentRoot() {
  if (const std::string root = PresentRoot(); !root.empty()) Note(root);
}

std::vector<std::string> HomeRoots::Abandoned() const {
  std::vector<std::string> roots = former_;
  std::erase_if(roots, [&](const std::string& root) { return IsPresentRoot(Path::Parse(root)); });
  return roots;
}

std::string HomeRoots::PresentRoot() const {
  if (!files_.IsOnMachine(Path())) return "";
  const Path root = Path::OnMachine(files_.MachinePath(Path()));
  return root.IsRoot() ? "" : root.ToString();
}

bool HomeRoots::IsPresentRoot(const Path& folder) const {
  if (!files_.IsOnMachine(Path())) return false;
  const std::string present = Path::OnMachine(files_.MachinePath(Path())).absolute();
  std::error_code unresolved;
  return std::filesystem::weakly_canonical(folder.absolute(), unresolved) == present ||
         std::filesystem::equivalent(folder.absolute(), present, unresolved);
}

void HomeRoots::Note(const std::string& root) {
  file_.Texts("INSERT OR IGNORE INTO facts VALUES ('root ' || ?1, ?1)", {root});
}

}  // namespace forage
