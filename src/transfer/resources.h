#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/function.h"
#include "engine/spill_folder.h"
#include "warehouse/warehouse.h"

namespace forage {

// The files, archives and jars that a session has added for its scripts and Java functions.
// A path with no scheme is on this machine. `path#name` gives it another name in the working
// folder.
class AddedResources {
 public:
  explicit AddedResources(Warehouse& warehouse) : warehouse_(warehouse) {}

  // Throws if there is no such file. One that is not on this machine is copied at once.
  void Add(ResourceKind kind, const std::string& text);
  void Delete(ResourceKind kind, const std::string& text);
  // As they were written, in the order of their adding.
  std::vector<std::string> List(ResourceKind kind) const;

  // On this machine, in the order of their adding.
  std::vector<std::filesystem::path> Jars() const;
  // A private folder with an executable copy of each file and a folder for each unpacked archive.
  // Each call brings it up to date, so call it before a statement starts its programs.
  std::filesystem::path WorkingFolder() const;
  // The file on this machine, without adding it.
  std::filesystem::path Fetch(const std::string& text);

 private:
  struct Entry {
    ResourceKind kind;
    std::string text;
    std::string name;  // In the working folder.
    std::filesystem::path file;
  };

  const std::filesystem::path& Scratch() const;

  Warehouse& warehouse_;
  std::vector<Entry> entries_;
  int fetched_count_ = 0;
  mutable std::optional<engine::SpillFolder> scratch_;
  // For each name in the working folder, the state of the original that it was made from.
  mutable std::map<std::string, std::string> placed_;
};

// "FILE", "JARS" and so on, in any letter case.
std::optional<ResourceKind> FindResourceKind(std::string_view word);

}  // namespace forage
