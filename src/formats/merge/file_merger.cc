#include "formats/merge/file_merger.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "formats/format_table.h"

namespace forage {

std::unique_ptr<FileMerger> FileMerger::New(FileSystem& files, const FileLayout& layout) {
  if (const BlockFormat* blocks = BlocksOf(layout.format)) return blocks->new_merger(files, layout);
  const ColumnarFormat* columnar = SpecOf(layout.format.Kind()).columnar;
  return columnar != nullptr ? columnar->new_merger(files) : NewLineMerger(files, layout);
}

void CheckRowCount(const FileRows& kept, std::size_t rows) {
  if (rows == kept.size()) return;
  throw Error({.cause = "the file changed while it was being read",
               .fix = "run the command again when no other program writes to it"});
}

std::string MergedSuffix(const std::vector<FileInfo>& sources) {
  const std::string suffix = std::filesystem::path(sources.front().path.Name()).extension();
  const auto has_it = [&](const FileInfo& file) { return file.path.Name().ends_with(suffix); };
  return std::ranges::all_of(sources, has_it) ? suffix : "";
}

}  // namespace forage
