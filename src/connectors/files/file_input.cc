#include "connectors/files/file_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commit/step_hold.h"
#include "connectors/files/folder_columns.h"

namespace forage::files {
namespace {

class FilesRead : public RecordRead {
 public:
  FilesRead(Warehouse& warehouse, const FileRequest& request, const ReadPlan& plan)
      : RecordRead(warehouse.settings(), RecordFileName(request.location), request.records, plan),
        source_(request),
        computed_(plan.target.computed_columns),
        finder_(request.is_on_machine ? nullptr : &warehouse.files()),
        files_(finder_.Find(request.location)) {}

  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return folders_->AddTo(RecordRead::OpenSplit(index));
  }

 private:
  std::vector<std::string> SuppliedColumns(const Schema& wanted) override {
    DropNeedlessFolders(wanted);
    return folders_.emplace(files_, request_.options.spelling).names();
  }

  Schema WithSuppliedColumns(Schema own, const ColumnChoice& choice) override {
    return folders_->Plan(own, choice, notes_);
  }

  // A folder that the user wrote out says nothing new, so it need not have a column.
  void DropNeedlessFolders(const Schema& wanted) {
    const bool is_one_file = files_.size() == 1 && files_[0].path == source_.location;
    for (RecordFile& file : files_) {
      std::erase_if(file.folders, [&](const PartitionFolder& folder) {
        const std::string name = LegalName(folder.key);
        if (source_.ignores_folders || !folder.is_typed) return source_.ignores_folders;
        if (!wanted.empty()) return !FindColumn(wanted, name);
        return is_one_file || std::ranges::count(computed_, name) > 0;
      });
    }
  }

  void ReadDocuments() override {
    std::vector<std::string> empty_files;
    for (const RecordFile& file : files_) {
      RecordInput document = finder_.Open(file.path, scratch_);
      Recognize(document, RecordFormatOfFile(file.path), RecordFormat::kCsv);
      const std::int64_t records =
          document.open()->size_bytes() == 0 ? 0 : Add(std::move(document)).records;
      folders_->CountRecords(records);
      if (records == 0) empty_files.push_back(Printable(file.path));
    }
    if (files_.size() == 1) return;
    notes_.push_back(fmt::format("Read {}.", Counted(std::ssize(files_), "file")));
    if (empty_files.empty()) return;
    notes_.push_back(fmt::format("No records were in {}{}.", empty_files[0],
                                 empty_files.size() > 1
                                     ? " and " + Counted(std::ssize(empty_files) - 1, "other file")
                                     : ""));
  }

  const FileRequest& source_;
  const std::vector<std::string> computed_;
  RecordFiles finder_;
  std::vector<RecordFile> files_;
  std::optional<FolderColumns> folders_;
};

class FilesInput : public Input {
 public:
  explicit FilesInput(FileRequest request) : request_(std::move(request)) {
    const std::string& location = request_.location;
    facts_ = request_.records.Facts(
        RecordFileName(location), "a file",
        request_.is_on_machine ? Path::OnMachine(location).ToString() : location);
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    return std::make_unique<FilesRead>(warehouse, request_, plan);
  }

  std::string Fingerprint() const override {
    return request_.is_on_machine ? UnchangedFilesKey(request_.location) : "";
  }

 private:
  const FileRequest request_;
};

}  // namespace

std::unique_ptr<Input> NewInput(FileRequest request) {
  return std::make_unique<FilesInput>(std::move(request));
}

}  // namespace forage::files
