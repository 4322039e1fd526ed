#include "iceberg/table/scan/file_rows.h"

#include <fmt/format.h>

#include <utility>

#include "base/cancellation.h"
#include "formats/read/naming_file.h"

namespace forage::iceberg {
namespace {

class NamedFileRows : public PositionedReader {
 public:
  NamedFileRows(FileSystem& files, FileRead read, ReadById by_id)
      : read_(std::move(read)),
        by_id_(std::move(by_id)),
        name_(read_.path.ToString()),
        file_(files.Open(read_.path)),
        rows_(forage::NamingFile(name_, FileFormat::kParquet,
                                 [&] { return OpenParquetById(*file_, read_, by_id_); })) {}

  Batch Next() override {
    ThrowIfCancelled();
    return forage::NamingFile(name_, FileFormat::kParquet, [&] { return rows_->Next(); });
  }

  std::int64_t first_row() const override { return rows_->first_row(); }

 private:
  FileRead read_;
  ReadById by_id_;
  std::string name_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<PositionedReader> rows_;
};

}  // namespace

void CheckIsParquet(const DataFile& file) {
  if (file.format == "PARQUET") return;
  throw Error(
      {.place = file.path,
       .cause = fmt::format("an Iceberg table's {} files are not supported", file.format),
       .fix = "set the table's write.format.default to parquet, and have Spark rewrite it"});
}

std::unique_ptr<PositionedReader> OpenFileRows(const FileIo& io, const DataFile& file,
                                               const Schema& schema, ReadById by_id,
                                               const std::string& timezone, FileRead read) {
  CheckIsParquet(file);
  read.layout = std::make_shared<const FileLayout>(FileLayout{.timezone = timezone});
  read.path = io.Resolve(file.path);
  for (const Column& column : schema) read.columns.push_back({read.columns.size(), column});
  return std::make_unique<NamedFileRows>(io.files(), std::move(read), std::move(by_id));
}

}  // namespace forage::iceberg
