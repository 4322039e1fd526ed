#include "compat/sqoop/folder/folder_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commit/footprint.h"
#include "formats/containers/container_header.h"
#include "formats/format_table.h"
#include "formats/read/file_reader.h"
#include "storage/glob.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/folder_guard.h"
#include "warehouse/iceberg_folders.h"
#include "warehouse/table_folders.h"

namespace forage {
namespace {

// A path that exists means itself, even if it holds a wildcard's character.
std::vector<FileInfo> MatchesOf(FileSystem& files, const Path& pattern) {
  if (const auto itself = files.Stat(pattern)) return {*itself};
  std::vector<FileInfo> matches = Glob(files, pattern);
  std::erase_if(matches, [](const FileInfo& match) { return IsHiddenName(match.path.Name()); });
  return matches;
}

// The file's first four bytes and its last four.
std::string FormatMarks(FileSystem& files, const FileInfo& file) {
  const std::unique_ptr<InputFile> input = files.Open(file.path);
  std::string ends(8, '\0');
  input->ReadAt(0, {ends.data(), 4});
  input->ReadAt(std::max<std::int64_t>(file.size_bytes - 4, 0), {ends.data() + 4, 4});
  return ends;
}

std::string ColumnsText(const Schema& columns) {
  std::vector<std::string> parts;
  for (const Column& column : columns)
    parts.push_back(ToLower(column.name) + ' ' + column.type.ToString());
  return Join(parts, ", ");
}

// Refuses the text that a table's reader would repair.
class ExactTextReader : public BatchReader {
 public:
  ExactTextReader(FileSystem& files, FileRead read) : read_(std::move(read)) {
    read_.met_invalid_text = &met_invalid_text_;
    reader_ = OpenFileReader(files, read_);
  }

  Batch Next() override {
    Batch batch = reader_->Next();
    if (!met_invalid_text_) return batch;
    throw Error({read_.path.ToString(), "the file holds text that is not UTF-8",
                 "write the file again, with that column as binary"});
  }

 private:
  FileRead read_;
  std::atomic<bool> met_invalid_text_ = false;
  std::unique_ptr<BatchReader> reader_;
};

}  // namespace

std::vector<FileInfo> ListRowFiles(FileSystem& files, const Path& pattern) {
  std::vector<FileInfo> found;
  for (const FileInfo& match : MatchesOf(files, pattern)) {
    std::ranges::copy_if(match.is_folder ? files.ListDataFiles(match.path) : std::vector{match},
                         std::back_inserter(found), HoldsRows);
  }
  for (const FileInfo& file : found) {
    if (IsIcebergMetadataFile(file.path))
      CheckOutsideIcebergTables(files, file.path.Parent(), kNameTheTableFix);
    // Some of its folders may hold aborted or superseded rows.
    if (IsAcidFolderName(file.path.Parent().Name()) && file.path.Parent() != pattern) {
      throw Error({.place = file.path.Parent().ToString(),
                   .cause = "this is a folder of a transactional (ACID) table",
                   .fix = kNameTheTableFix});
    }
  }
  return found;
}

void CheckPathExists(FileSystem& files, const Path& pattern) {
  if (files.Exists(pattern) || !Glob(files, pattern).empty()) return;
  const Path local = Path::OnMachine(pattern.absolute());
  throw Error({.cause = fmt::format("Input path does not exist: {}", Printable(pattern.ToString())),
               .fix = !pattern.on_machine() && files.Exists(local)
                          ? "for the one on this machine, write file://" + local.absolute()
                          : "check the path with 'forage fs -ls'"});
}

std::optional<Table> FindTableHolding(Warehouse& warehouse, const Path& path) {
  CheckOutsideIcebergTables(warehouse.files(), path, kNameTheTableFix);
  const Path real = RealPath(warehouse.files(), path);
  std::vector<LocatedTable> holders = TableFolders(warehouse.store()).Overlapping(real);
  std::erase_if(holders, [&](const LocatedTable& table) { return !table.path.Contains(real); });
  const auto nearest = std::ranges::max_element(holders, {}, [](const LocatedTable& table) {
    return std::pair(table.path.absolute().size(), table.is_managed);
  });
  return nearest == holders.end() ? std::nullopt : warehouse.catalog().FindTable(nearest->name);
}

FileFormat MarkedFormat(FileSystem& files, const FileInfo& file) {
  const std::string marks = FormatMarks(files, file);
  for (const FileFormat format : {FileFormat::kParquet, FileFormat::kAvro, FileFormat::kOrc}) {
    if (SpecOf(format).columnar->has_magic(marks.substr(0, 4), marks.substr(4))) return format;
  }
  const std::optional<ContainerKind> container = SniffContainer(*files.Open(file.path));
  if (!container) return FileFormat::kText;
  return container == ContainerKind::kRcFile ? FileFormat::kBinaryRcFile
                                             : FileFormat::kSequenceFile;
}

FileFormat FormatOfFile(FileSystem& files, const FileInfo& file) {
  const FileFormat format = MarkedFormat(files, file);
  if (format != FileFormat::kOrc && format != FileFormat::kBinaryRcFile) return format;
  throw Error({file.path.ToString(),
               fmt::format("this is {}, outside the folder of any table",
                           format == FileFormat::kOrc ? "ORC" : "an RCFile"),
               "put an EXTERNAL table on its folder first"});
}

Schema FileColumns(FileSystem& files, const Path& file, FileFormat format) {
  try {
    return SpecOf(format).columnar->schema_of(*files.Open(file), nullptr);
  } catch (const std::exception& error) {
    throw Error({file.ToString(),
                 fmt::format("cannot be read as {}: {}",
                             format == FileFormat::kAvro ? "Avro" : "Parquet", error.what()),
                 "keep only whole files of one format in the folder"});
  }
}

std::unique_ptr<BatchReader> OpenFileRows(FileSystem& files, const Path& file, FileFormat format,
                                          const Schema& columns, const std::string& timezone) {
  const std::string own = ColumnsText(FileColumns(files, file, format));
  if (own != ColumnsText(columns)) {
    throw Error({file.ToString(),
                 fmt::format("its columns are ({}), and another file's are ({})", own,
                             ColumnsText(columns)),
                 "keep files of one layout together"});
  }
  FileRead read{.layout = std::make_shared<FileLayout>(
                    FileLayout{StorageFormat::Of(format), {}, columns, timezone}),
                .path = file};
  for (std::size_t i = 0; i < columns.size(); ++i) read.columns.push_back({i, columns[i]});
  return std::make_unique<ExactTextReader>(files, std::move(read));
}

}  // namespace forage
