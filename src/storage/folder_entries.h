#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file_system.h"

// Listings that ask nothing about each file, and so are several times quicker than List().
namespace forage {

enum class EntryKind { kFile, kFolder, kLink };

struct FolderEntry {
  std::string_view name;
  EntryKind kind = EntryKind::kFile;
};

using EntryVisitor = std::function<void(const FolderEntry&)>;

// For a folder on the machine, in no order. Returns 0, also if the folder is missing, or else the
// system's error number.
int TryForEachEntry(const std::string& folder, const EntryVisitor& visit);

// The entries of List(), in no order, and links that lead nowhere.
void ForEachEntry(FileSystem& files, const Path& folder, const EntryVisitor& visit);

}  // namespace forage
