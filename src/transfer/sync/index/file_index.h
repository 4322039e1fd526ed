#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "transfer/sync/index/entry_sorter.h"

namespace forage {

// A digest of a file's identity, and of the way in which its keys are made. Files with the same id
// must give the same entries, for ever.
using FileId = IndexKey;
FileId FileIdOf(std::string_view text);

// Finds keys in files that never change. It is only a cache, in a folder of runs that each cover
// some files whole. It records no state of a table, so no commit, rollback or crash can make it
// wrong: runs of files that are gone are dropped, and files that it lacks are read.
class FileIndex {
 public:
  // Gives the sorter all entries of the file of this number. Their values are addresses with that
  // number. Calls come from several threads.
  using ReadEntries = std::function<void(std::size_t file, EntrySorter& sorter)>;

  // Brings the folder up to date for these files. One process at a time may use a folder.
  FileIndex(std::filesystem::path folder, const SortSpace& space, std::vector<FileId> files,
            const ReadEntries& read);
  ~FileIndex();

  // Adds files that the caller has the entries of.
  static void AddRun(const std::filesystem::path& folder, const std::vector<FileId>& files,
                     EntrySorter& entries);

  // The index must outlive it.
  class Cursor {
   public:
    explicit Cursor(const FileIndex& index, IndexKey from = 0);

    // Calls take(entry) for the keys from `first` to `last`. Each range must lie after the last.
    void Find(IndexKey first, IndexKey last, const auto& take) {
      for (auto& [cursor, numbers] : runs_) {
        for (cursor.Seek(first); cursor.key() <= last && !cursor.AtEnd(); cursor.Next()) {
          IndexEntry entry = cursor.entry();
          if (Renumber(*numbers, entry)) take(entry);
        }
      }
    }

   private:
    std::vector<std::pair<RunCursor, const std::vector<std::int32_t>*>> runs_;
  };

 private:
  struct Run;
  static constexpr std::int32_t kGone = -1;

  // From a run's own number for the entry's file to the caller's. False if the file is gone.
  static bool Renumber(const std::vector<std::int32_t>& numbers, IndexEntry& entry) {
    const std::int32_t file = numbers[FileOf(entry.value)];
    entry.value = AddressOf(file, PositionOf(entry.value));
    return file != kGone;
  }

  // Returns the files that no run covers.
  std::vector<std::size_t> OpenRuns();
  void MergeSmallRuns();

  std::filesystem::path folder_;
  std::vector<FileId> files_;
  std::vector<std::unique_ptr<Run>> runs_;
};

}  // namespace forage
