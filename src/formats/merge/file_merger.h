#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/read/file_reader.h"

namespace forage {

struct MergeTraits {
  // Files of one kind mean the same by their stored values, and so can be merged.
  std::string kind;
  // Its rows, or for text its bytes: what merging adds up.
  std::int64_t weight = 0;
  // Why it cannot be merged at all, or empty.
  std::string obstacle;
};

// For each row of a file, in order, whether it is chosen.
using FileRows = std::vector<bool>;

// Joins files of one format, or copies some rows of one. It copies what they store, and not what
// the table makes of it, so columns that the table has dropped and values that it reads as NULL are
// kept too. Safe from any thread.
class FileMerger {
 public:
  static std::unique_ptr<FileMerger> New(FileSystem& files, const FileLayout& layout);
  virtual ~FileMerger() = default;

  virtual MergeTraits Inspect(const FileInfo& file) const = 0;
  // The sources are of one kind, and `target` has their MergedSuffix(). It is not synced.
  virtual void Merge(const std::vector<FileInfo>& sources, const Path& target) const = 0;
  // Likewise for the `kept` rows of one file. False, with nothing written, if that cannot be done.
  virtual bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const = 0;
};

// Throws unless a file had as many rows to copy as it had to choose from.
void CheckRowCount(const FileRows& kept, std::size_t rows);

// The suffix that all of them have, such as ".gz" or ".csv", or none.
std::string MergedSuffix(const std::vector<FileInfo>& sources);

std::unique_ptr<FileMerger> NewLineMerger(FileSystem& files, const FileLayout& layout);

}  // namespace forage
