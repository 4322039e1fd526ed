#include "warehouse/acid/acid_files.h"

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/read/naming_file.h"

namespace forage {
namespace {

constexpr std::string_view kBucketPrefix = "bucket_";
constexpr std::string_view kFlushLengthSuffix = "_flush_length";

// Streaming ingest appends the length of its file to a side file at each flush, as 8 big-endian
// bytes. Nothing if it has closed its file since, and removed this one.
std::optional<std::int64_t> LastFlushLength(FileSystem& files, const Path& side_file) {
  constexpr std::size_t kLengthBytes = 8;
  std::string lengths;
  try {
    lengths = files.ReadAll(side_file);
  } catch (const Error&) {
    if (files.Exists(side_file)) throw;
    return std::nullopt;
  }
  lengths.resize(lengths.size() - lengths.size() % kLengthBytes);
  // HDFS tells an outdated size for a file that is open, which would hide committed rows.
  if (lengths.empty() || !files.IsOnMachine(side_file)) {
    throw TransientError(
        {.place = side_file.ToString(),
         .cause = "reading a batch that streaming ingest has not closed is not supported here",
         .fix =
             "run the query again later, or have Hive compact the table if the writer has died"});
  }
  std::uint64_t length = 0;
  for (const char byte : lengths.substr(lengths.size() - kLengthBytes)) {
    length = length << 8 | static_cast<std::uint8_t>(byte);
  }
  return static_cast<std::int64_t>(length);
}

void AddFolderFiles(FileSystem& files, const AcidFolder& folder, std::vector<FileInfo> listed,
                    std::vector<AcidFile>& into) {
  const auto is_bucket = [](const FileInfo& file) {
    // LOAD DATA into an insert-only table may keep a name such as bucket_list.csv.
    return file.path.Name().starts_with(kBucketPrefix) && BucketOfAcidFile(file.path);
  };
  const bool has_buckets = !folder.path.IsRoot() && std::ranges::any_of(listed, is_bucket);
  std::set<std::string> paths;
  for (const FileInfo& file : listed) paths.insert(file.path.absolute());
  std::ranges::sort(listed, {}, &FileInfo::path);
  for (FileInfo& info : listed) {
    const std::string name = info.path.Name();
    if (has_buckets && (!is_bucket(info) || name.ends_with(kFlushLengthSuffix))) continue;
    AcidFile file = {std::move(info), folder};
    const Path side_file = file.info.path.Parent() / (name + std::string(kFlushLengthSuffix));
    if (has_buckets && paths.contains(side_file.absolute())) {
      const std::optional<std::int64_t> length = LastFlushLength(files, side_file);
      file.is_open = length.has_value();
      file.info.size_bytes = length ? *length : files.Open(file.info.path)->size_bytes();
    }
    if (HoldsRows(file.info)) into.push_back(std::move(file));
  }
}

// An ORC file is read from its end, and each flush writes one.
class FlushedPart : public InputFile {
 public:
  FlushedPart(std::unique_ptr<InputFile> file, std::int64_t size_bytes)
      : file_(std::move(file)), size_bytes_(size_bytes) {}

  std::int64_t size_bytes() const override { return size_bytes_; }
  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    return file_->ReadAt(offset, into);
  }

 private:
  std::unique_ptr<InputFile> file_;
  std::int64_t size_bytes_;
};

class AcidOrcReader : public BatchReader {
 public:
  AcidOrcReader(FileSystem& files, const AcidFile& file, FileRead read, OrcRowChoice choice)
      : files_(files), read_(std::move(read)) {
    Naming([&] {
      file_ = files.Open(read_.path);
      if (file.is_open)
        file_ = std::make_unique<FlushedPart>(std::move(file_), file.info.size_bytes);
      rows_ = OpenOrcEventReader(*file_, read_, std::move(choice));
    });
  }

  Batch Next() override {
    ThrowIfCancelled();
    Batch batch;
    Naming([&] { batch = rows_->Next(); });
    return batch;
  }

 private:
  void Naming(const std::function<void()>& action) const {
    try {
      NamingFile(read_.path.ToString(), FileFormat::kOrc, action);
    } catch (const Error&) {
      if (IsCancelled() || files_.Exists(read_.path)) throw;
      throw RemovedByHive(read_.path);
    }
  }

  FileSystem& files_;
  FileRead read_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<BatchReader> rows_;
};

}  // namespace

AcidFiles ListAcidFiles(FileSystem& files, const std::vector<FileInfo>& listing,
                        const std::vector<AcidFolder>& chosen) {
  AcidFiles found;
  if (chosen.empty() || chosen.front().kind != AcidFolder::Kind::kBase) {
    std::vector<FileInfo> originals;
    for (const FileInfo& entry : listing) {
      if (IsHiddenName(entry.path.Name()) || AcidFolder::Parse(entry)) continue;
      std::ranges::move(entry.is_folder ? files.ListDataFiles(entry.path) : std::vector{entry},
                        std::back_inserter(originals));
    }
    AddFolderFiles(files, {}, std::move(originals), found.inserts);
  }
  for (const AcidFolder& folder : chosen) {
    ThrowIfCancelled();
    AddFolderFiles(files, folder, files.ListDataFiles(folder.path),
                   folder.kind == AcidFolder::Kind::kDeleteDelta ? found.deletes : found.inserts);
  }
  return found;
}

// The names are bucket_00003 or 000003_0, and Hive may add an attempt's or a copy's number.
std::optional<std::int64_t> BucketOfAcidFile(const Path& file) {
  const std::vector<std::string> parts = Split(file.Name(), '_');
  const bool is_copy = parts.size() == 4 && parts[2] == "copy" && ParseInteger(parts[3]);
  if (parts.size() < 2 || !ParseInteger(parts[1])) return std::nullopt;
  if (file.Name().starts_with(kBucketPrefix)) return ParseInteger(parts[1]);
  return parts.size() == 2 || is_copy ? ParseInteger(parts[0]) : std::nullopt;
}

std::unique_ptr<BatchReader> OpenAcidOrcFile(FileSystem& files, const AcidFile& file, FileRead read,
                                             OrcRowChoice choice) {
  read.path = file.info.path;
  return std::make_unique<AcidOrcReader>(files, file, std::move(read), std::move(choice));
}

TransientError RemovedByHive(const Path& path) {
  return TransientError(
      {.place = path.ToString(),
       .cause = "Hive has compacted, overwritten or dropped this since the query began",
       .fix = "run the query again"});
}

}  // namespace forage
