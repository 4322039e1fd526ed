#include "formats/merge/file_merger.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace forage {

std::unique_ptr<FileMerger> FileMerger::New(FileSystem& files, const FileLayout& layout) {
  const FileFormat format = layout.format.Kind();
  if (format == FileFormat::kParquet) return NewParquetMerger(files);
  if (format == FileFormat::kOrc) return NewOrcMerger(files);
  return NewLineMerger(files, layout);
}

void CheckRowCount(const FileRows& kept, std::size_t rows) {
  if (rows == kept.size()) return;
  throw Error({.cause = "the file changed while it was being read",
               .fix = "run the command again when no other program writes to it"});
}

bool IsRowLine(FileFormat format, std::string_view line) {
  return format != FileFormat::kHCatalogJson || !Trim(line).empty();
}

std::string MergedSuffix(const std::vector<FileInfo>& sources) {
  const std::string suffix = std::filesystem::path(sources.front().path.Name()).extension();
  const auto has_it = [&](const FileInfo& file) { return file.path.Name().ends_with(suffix); };
  return std::ranges::all_of(sources, has_it) ? suffix : "";
}

}  // namespace forage
