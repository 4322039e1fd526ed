#include "formats/read/file_reader.h"

#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "formats/format_table.h"
#include "formats/read/line_reader.h"
#include "formats/read/misfits.h"
#include "formats/read/naming_file.h"

namespace forage {
namespace {

template <typename Action>
auto NamingRead(const FileRead& read, const Action& action) {
  return NamingFile(read.path.ToString(), read.layout->format.Kind(), action);
}

class NamedFileReader : public BatchReader {
 public:
  NamedFileReader(FileSystem& files, FileRead read)
      : read_(std::move(read)), file_(files.Open(read_.path)) {
    rows_ = NamingRead(read_, [&] {
      if (const BlockFormat* blocks = BlocksOf(read_.layout->format)) {
        return blocks->open_reader(*file_, read_);
      }
      const ColumnarFormat* columnar = SpecOf(read_.layout->format.Kind()).columnar;
      return columnar != nullptr ? columnar->open_reader(*file_, read_, Misfits::kBecomeNull)
                                 : OpenLineReader(*file_, read_);
    });
  }

  Batch Next() override {
    ThrowIfCancelled();
    return NamingRead(read_, [&] { return rows_->Next(); });
  }

 private:
  FileRead read_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<BatchReader> rows_;
};

}  // namespace

bool HoldsRows(const FileInfo& file) {
  const std::string& path = file.path.absolute();
  return file.size_bytes > 0 && !path.ends_with(".lzo.index") && !path.ends_with(".lzo.index.tmp");
}

bool CanSplit(const FileLayout& layout, const Path& path) {
  return SpecOf(layout.format.Kind()).IsColumnar() || BlocksOf(layout.format) != nullptr ||
         CanSplitLines(layout, path);
}

std::unique_ptr<BatchReader> OpenFileReader(FileSystem& files, const FileRead& read) {
  return std::make_unique<NamedFileReader>(files, read);
}

std::int64_t EstimateRows(FileSystem& files, const FileRead& read) {
  const std::unique_ptr<InputFile> file = files.Open(read.path);
  return NamingRead(read, [&] {
    if (const BlockFormat* blocks = BlocksOf(read.layout->format)) {
      return blocks->estimate_rows(*file);
    }
    const ColumnarFormat* columnar = SpecOf(read.layout->format.Kind()).columnar;
    return columnar != nullptr ? columnar->count_rows(*file) : EstimateLines(*file, read);
  });
}

}  // namespace forage
