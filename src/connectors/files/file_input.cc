#include "connectors/files/file_input.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commit/step_hold.h"
#include "connectors/files/folder_columns.h"
#include "storage/open_file_system.h"

namespace forage::files {
namespace {

// The URL that comes before the request's paths, if they are not forage's or this machine's.
std::string ServerOf(const FileRequest& request) {
  return request.file_system.substr(0, request.file_system.find('?'));
}

class FilesRead : public RecordRead {
 public:
  // `remote` is null for this machine's files.
  FilesRead(const Settings& settings, FileSystem* remote, const FileRequest& request,
            const ReadPlan& plan)
      : RecordRead(settings, RecordFileName(ServerOf(request) + request.location), request.records,
                   plan),
        source_(request),
        target_(plan.target),
        finder_(remote, ServerOf(request)),
        files_(finder_.Find(request.location, request.takes_only_new)) {
    if (!request.takes_only_new) return;
    files_ = new_files_.emplace(finder_, plan, request.changed)
                 .Choose(std::move(files_), scratch_, notes_);
  }

  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override {
    return folders_->AddTo(OpenRecords());
  }

  std::optional<Checkpoint> Finish() override {
    RecordRead::Finish();
    return new_files_ ? new_files_->Reached() : std::nullopt;
  }

  void AddTo(Report& report) const override {
    if (!new_files_) return;
    report.counters.push_back({"new_files", new_files_->added(), "Took", "new file"});
    if (schema().empty()) report.headline = fmt::format("No new files for {}.", target_.name);
  }

 private:
  bool MayHaveNothingNew() const override { return new_files_ && !target_.is_reloaded; }

  std::vector<std::string> SuppliedColumns(const Schema& wanted) override {
    DropNeedlessFolders(wanted);
    return folders_.emplace(files_, request_.options.spelling, source_.file_column).names();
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
        return is_one_file || std::ranges::count(target_.computed_columns, name) > 0;
      });
    }
  }

  void ReadDocuments() override {
    std::vector<std::string> empty_files;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const RecordFile& file = files_[i];
      RecordInput document = finder_.Open(file.path, scratch_);
      Recognize(document, RecordFormatOfFile(file.path), RecordFormat::kCsv);
      const bool has_bytes = document.open()->size_bytes() > 0;
      if (has_bytes) folders_->AddInput(file);
      if (!has_bytes || Add(std::move(document)).records == 0) {
        empty_files.push_back(Printable(file.path));
      } else if (new_files_) {
        new_files_->Add(i);
      }
    }
    if (!new_files_) {
      if (files_.size() == 1) return;
      notes_.push_back(fmt::format("Read {}.", Counted(std::ssize(files_), "file")));
    }
    if (empty_files.empty()) return;
    notes_.push_back(fmt::format("No records were in {}{}.", empty_files[0],
                                 empty_files.size() > 1
                                     ? " and " + Counted(std::ssize(empty_files) - 1, "other file")
                                     : ""));
  }

  const FileRequest& source_;
  const TargetFacts target_;
  RecordFiles finder_;
  std::vector<RecordFile> files_;
  std::optional<NewFiles> new_files_;
  std::optional<FolderColumns> folders_;
};

class FilesInput : public Input {
 public:
  explicit FilesInput(FileRequest request) : request_(std::move(request)) {
    const std::string location = ServerOf(request_) + request_.location;
    facts_ = request_.records.Facts(
        RecordFileName(location), "a file",
        request_.is_on_machine ? Path::OnMachine(location).ToString() : location);
    if (request_.takes_only_new) facts_.checkpoint = CheckpointKind::kFiles;
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    return std::make_unique<FilesRead>(warehouse.settings(), Remote(warehouse), request_, plan);
  }

  std::string Fingerprint() const override {
    return request_.is_on_machine ? UnchangedFilesKey(request_.location) : "";
  }

 private:
  FileSystem* Remote(Warehouse& warehouse) {
    if (request_.is_on_machine) return nullptr;
    if (request_.file_system.empty()) return &warehouse.files();
    if (other_files_) return other_files_.get();
    other_settings_ = warehouse.settings();
    other_settings_.filesystem = request_.file_system;
    try {
      other_files_ = OpenFileSystem(other_settings_);
    } catch (const Error& error) {
      throw Error({facts_.name, error.text().cause, error.text().fix});
    }
    return other_files_.get();
  }

  const FileRequest request_;
  Settings other_settings_;
  std::unique_ptr<FileSystem> other_files_;
};

}  // namespace

std::unique_ptr<Input> NewInput(FileRequest request) {
  return std::make_unique<FilesInput>(std::move(request));
}

}  // namespace forage::files
