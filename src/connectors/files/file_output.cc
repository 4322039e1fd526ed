#include "connectors/files/file_output.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/cancellation.h"
#include "base/text.h"
#include "storage/local_file_system.h"

namespace forage::files {
namespace {

// Where a link points, so that the link stays. Refuses a place that the file may not take.
Path CheckedTarget(const FileExport& request) {
  const std::string& name = request.path.absolute();
  std::error_code problem;
  const std::filesystem::file_status status = std::filesystem::status(name, problem);
  if (!std::filesystem::exists(status)) {
    if (std::filesystem::is_directory(request.path.Parent().absolute(), problem))
      return request.path;
    throw Error({name, "its folder does not exist", "make it, or check the path"});
  }
  if (!std::filesystem::is_regular_file(status)) {
    throw Error(
        {name, "it is a folder, a pipe or a device", "name a file, or print with forage sql"});
  }
  if (!request.replaces)
    throw Error({name, "the file exists", "add --mode overwrite to replace it"});
  return Path::OnMachine(std::filesystem::canonical(name).string());
}

// A hidden file beside its target, removed unless it is published. The next export to the same
// target removes what a killed one left.
class DraftFile {
 public:
  DraftFile(FileSystem& files, Path target)
      : files_(files),
        target_(std::move(target)),
        path_(target_.Parent() / fmt::format(".forage-export-{:x}", StableHash(target_.Name()))) {
    if (files_.Exists(path_)) {
      const std::unique_ptr<FileLock> abandoned = Lock();
      files_.Remove(path_);
    }
    lock_ = Lock();
    std::error_code is_new;
    const auto old = std::filesystem::status(target_.absolute(), is_new);
    if (!is_new) {
      std::filesystem::permissions(path_.absolute(),
                                   old.permissions() | std::filesystem::perms::owner_write);
    }
  }

  ~DraftFile() {
    std::error_code ignored;
    if (lock_) std::filesystem::remove(path_.absolute(), ignored);
  }

  const Path& path() const { return path_; }

  void Publish(bool replaces) {
    files_.Sync(path_);
    ThrowIfCancelled();
    replaces ? files_.Replace(path_, target_) : files_.Rename(path_, target_);
    lock_.reset();
    try {
      files_.Sync(target_.Parent());
    } catch (const Error& error) {
      throw CommitUnknown({error.text().place, error.text().cause,
                           "the file is in place, but may not outlast a power cut"});
    }
  }

 private:
  std::unique_ptr<FileLock> Lock() {
    std::unique_ptr<FileLock> lock = files_.TryLock(path_, LockMode::kExclusive);
    if (lock) return lock;
    throw TransientError(
        {target_.absolute(), "another export is writing this file", "wait for it to end"});
  }

  FileSystem& files_;
  Path target_;
  Path path_;
  std::unique_ptr<FileLock> lock_;
};

// A file is known by its path as given, and by its folder's real one.
OutsideKey KeyFor(const Path& file, const std::string& key) {
  std::error_code unreadable;  // Writing the file reports that.
  const std::filesystem::path folder =
      std::filesystem::weakly_canonical(file.Parent().absolute(), unreadable);
  return {key, {file.absolute(), folder / file.Name()}};
}

class FileWrite : public Write {
 public:
  FileWrite(const Store& store, const FileExport& request, const std::string& once)
      : store_(store), request_(request), key_(KeyFor(request.path, once)) {
    if (key_.WasCommitted(store)) throw AlreadyCommitted();
  }

  ReadPlan Plan() override {
    ReadPlan plan;
    plan.target.name = request_.path.absolute();
    plan.keeps_order = true;
    return plan;
  }

  Schema WantedColumns(const Read& /*read*/) override {
    CheckedTarget(request_);
    return {};
  }

  void Start(Read& read) override {
    writer_.reset();
    draft_.reset();
    schema_ = read.schema();
    if (schema_.empty()) return;
    draft_.emplace(files_, CheckedTarget(request_));
    writer_ = NewRecordWriter(files_, draft_->path(), schema_, request_.style);
  }

  std::unique_ptr<BatchWriter> NewWriter() override {
    return std::make_unique<CallbackWriter>(
        [this](const Batch& batch, std::int64_t first_row) { writer_->Write(batch, first_row); });
  }

  std::string ProgressLabel() const override { return request_.path.Name(); }

  void Prepare(const std::optional<Checkpoint>& /*checkpoint*/, Report& report) override {
    report.fields["target"] = report.target = request_.path.absolute();
    if (!writer_) return;
    report.AddNotes(writer_->Close());
    const std::int64_t bytes = files_.Open(draft_->path())->size_bytes();
    report.counters.push_back({"bytes", bytes});
    report.details = ": " + HumanBytes(bytes);
  }

  void Commit(Report& report) override {
    if (!draft_) return;
    draft_->Publish(request_.replaces);
    key_.Record(store_, report.notes);
  }

 private:
  const Store& store_;
  const FileExport& request_;
  const OutsideKey key_;
  Schema schema_;
  LocalFileSystem files_{"/"};
  std::optional<DraftFile> draft_;
  std::unique_ptr<RecordWriter> writer_;
};

class FileOutput : public Output {
 public:
  explicit FileOutput(FileExport request) : request_(std::move(request)) {
    facts_.identity = facts_.name = request_.path.absolute();
    facts_.noun = "a file";
  }

  std::unique_ptr<Write> Begin(Warehouse& warehouse, Input& /*input*/,
                               const TransferOptions& options) override {
    return std::make_unique<FileWrite>(warehouse.store(), request_, options.once);
  }

  bool WasCommitted(Warehouse& warehouse, const std::string& key) override {
    return KeyFor(request_.path, key).WasCommitted(warehouse.store());
  }

 private:
  const FileExport request_;
};

}  // namespace

std::unique_ptr<Output> NewOutput(FileExport request) {
  return std::make_unique<FileOutput>(std::move(request));
}

}  // namespace forage::files
