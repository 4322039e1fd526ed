#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "commit/intent.h"

namespace forage {

// The one name of a path that may have several: on this machine, a file: path with no links in it.
Path RealPath(const FileSystem& files, const Path& path);
// The steps under such names. A step that moves a link still names the link.
std::vector<Step> WithRealPaths(const FileSystem& files, std::vector<Step> steps);

// The tables and folders that a reader uses or a commit changes, as hashes that fit in file names.
// Two footprints may overlap by chance, which only keeps some files for longer than needed.
class Footprint {
 public:
  // A folder may also be a file, or a pattern with wildcards.
  static Footprint OfReader(const FileSystem& files, const std::vector<Resource>& resources,
                            const std::vector<Path>& folders);
  static Footprint OfCommit(const Store& store, const Intent& intent);

  // For a reader that may need files from the commit's item in the trash.
  void AddTrashItem(std::string_view commit_id);
  void Subtract(const Footprint& other);
  // One of the two is a reader's, and the other a commit's.
  bool Overlaps(const Footprint& other) const;

  // Each text is short enough for a file's name. AddText() reads one back.
  std::vector<std::string> ToTexts() const;
  void AddText(std::string_view text);

 private:
  void Add(std::string_view kind, std::string_view name);

  std::set<std::uint32_t> hashes_;
};

// The part of a pattern that comes before its first wildcard.
Path FixedPartOf(const Path& pattern);

}  // namespace forage
