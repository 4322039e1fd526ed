#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "storage/file_system.h"

namespace forage {

class MissedCommits;

// The file system with the reader's files as they were when it began. Stat(), List() and Open()
// follow them to wherever commits have moved them. Changes go to the present file system.
std::unique_ptr<FileSystem> OpenSnapshotFiles(FileSystem& present, MissedCommits& missed,
                                              const std::vector<Path>& folders);

// For a file on this machine that is to be opened by name: gives `use` the name that it has now.
// If `files` is a snapshot's and a commit moves the file meanwhile, `use` is called again, and only
// its last call counts.
void WithMachinePath(FileSystem& files, const Path& file,
                     const std::function<void(const std::string&)>& use);

}  // namespace forage
