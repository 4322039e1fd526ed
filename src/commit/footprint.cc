#include "commit/footprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "commit/trash.h"

namespace forage {
namespace {

constexpr std::size_t kHashDigits = 8;
constexpr std::size_t kHashesPerText = 24;

// A step concerns a reader if its path lies inside one of the reader's folders, or above one.
constexpr std::string_view kInside = "inside";
constexpr std::string_view kAbove = "above";
constexpr std::string_view kResource = "resource";

}  // namespace

Path RealPath(const FileSystem& files, const Path& path) {
  if (!files.IsOnMachine(path)) return path;
  const std::string name = files.MachinePath(path);
  std::error_code unresolved;
  const std::string resolved = std::filesystem::weakly_canonical(name, unresolved);
  return Path::OnMachine(unresolved ? name : resolved);
}

std::vector<Step> WithRealPaths(const FileSystem& files, std::vector<Step> steps) {
  std::map<Path, Path> real_parents;
  const auto resolve = [&](Path& path) {
    const auto [parent, is_new] = real_parents.try_emplace(path.Parent());
    if (is_new) parent->second = RealPath(files, parent->first);
    path = parent->second / path.Name();
  };
  for (Step& step : steps) {
    if (step.from) resolve(*step.from);
    resolve(step.to);
  }
  return steps;
}

Path FixedPartOf(const Path& pattern) {
  Path path = pattern;
  while (path.absolute().find_first_of("*?[{\\") != std::string::npos) path = path.Parent();
  return path;
}

Footprint Footprint::OfReader(const FileSystem& files, const std::vector<Resource>& resources,
                              const std::vector<Path>& folders) {
  Footprint footprint;
  for (const Resource& resource : resources) footprint.Add(kResource, resource);
  for (const Path& folder : folders) {
    Path path = RealPath(files, FixedPartOf(folder));
    footprint.Add(kInside, path.ToString());
    for (path = path.Parent(); !path.IsRoot(); path = path.Parent())
      footprint.Add(kAbove, path.ToString());
  }
  return footprint;
}

Footprint Footprint::OfCommit(const Store& store, const Intent& intent) {
  Footprint footprint;
  for (const Resource& resource : intent.resources) footprint.Add(kResource, resource);
  const auto add_path = [&](Path path) {
    if (IsStaged(path)) return;
    footprint.Add(kAbove, path.ToString());
    for (;; path = path.Parent()) {
      footprint.Add(kInside, path.ToString());
      if (path.IsRoot()) return;
    }
  };
  for (const Step& step : WithRealPaths(store.files, intent.steps)) {
    if (step.from) add_path(*step.from);
    add_path(step.to);
  }
  for (const Step& step : intent.steps) {
    if (const auto id = step.from ? CommitOfTrashItem(store, *step.from) : std::nullopt)
      footprint.AddTrashItem(*id);
  }
  return footprint;
}

void Footprint::Add(std::string_view kind, std::string_view name) {
  const std::uint64_t hash = StableHash(fmt::format("{} {}", kind, name));
  hashes_.insert(static_cast<std::uint32_t>(hash ^ (hash >> 32)));
}

void Footprint::AddTrashItem(std::string_view commit_id) { Add("trash", commit_id); }

void Footprint::Subtract(const Footprint& other) {
  std::erase_if(hashes_, [&](std::uint32_t hash) { return other.hashes_.contains(hash); });
}

bool Footprint::Overlaps(const Footprint& other) const {
  return std::ranges::any_of(hashes_,
                             [&](std::uint32_t hash) { return other.hashes_.contains(hash); });
}

std::vector<std::string> Footprint::ToTexts() const {
  std::vector<std::string> texts;
  for (const std::uint32_t hash : hashes_) {
    if (texts.empty() || texts.back().size() == kHashesPerText * kHashDigits) texts.emplace_back();
    texts.back() += fmt::format("{:0{}x}", hash, kHashDigits);
  }
  return texts;
}

void Footprint::AddText(std::string_view text) {
  for (; text.size() >= kHashDigits; text.remove_prefix(kHashDigits)) {
    std::uint32_t hash = 0;
    std::from_chars(text.data(), text.data() + kHashDigits, hash, 16);
    hashes_.insert(hash);
  }
}

}  // namespace forage
