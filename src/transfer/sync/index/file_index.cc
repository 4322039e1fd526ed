#include "transfer/sync/index/file_index.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/private_folder.h"
#include "storage/descriptor.h"

namespace forage {
namespace {

constexpr std::size_t kIndexingThreadsMax = 4;

// A run's note is a list of these. Its entries number their files by that list.
struct [[gnu::packed]] CoveredFile {
  FileId id;
  std::uint64_t entries;
};

// Nothing is synced, and no name is changed: a run that a crash has cut short fails its checksums.
class RunFileWriter {
 public:
  // Entries come with positions in `files`. The run covers those at the positions `covered`.
  RunFileWriter(const std::filesystem::path& folder, const std::vector<FileId>& files,
                const std::vector<std::size_t>& covered)
      : file_(NewName(folder), O_WRONLY | O_CREAT | O_EXCL), numbers_(files.size()) {
    for (const std::size_t file : covered) {
      numbers_[file] = covered_.size();
      covered_.push_back({files[file], 0});
    }
  }

  void Add(const IndexEntry& entry) {
    const std::size_t number = numbers_[FileOf(entry.value)];
    ++covered_[number].entries;
    encoder_.Add({entry.key, AddressOf(number, PositionOf(entry.value))});
  }

  void Finish() {
    encoder_.Finish(
        {reinterpret_cast<const char*>(covered_.data()), covered_.size() * sizeof(CoveredFile)});
    file_.CloseWritten();
  }

  void FinishWith(EntrySorter& entries) {
    while (const IndexEntry* entry = entries.Next()) Add(*entry);
    Finish();
  }

 private:
  static std::string NewName(const std::filesystem::path& folder) {
    MakePrivateFolder(folder);
    std::random_device random;
    return folder / fmt::format("{:08x}{:08x}", random(), random());
  }

  Descriptor file_;
  std::vector<std::size_t> numbers_;
  std::vector<CoveredFile> covered_;
  RunEncoder encoder_{[this](std::string_view bytes) {
    ThrowIfCancelled();
    file_.Write(bytes);
  }};
};

}  // namespace

class MappedRunFile {
 public:
  explicit MappedRunFile(const std::string& path) {
    const Descriptor file(path, O_RDONLY);
    size_ = file.Status().st_size;
    if (size_ == 0) throw DamagedRun();
    start_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.number(), 0);
    if (start_ == MAP_FAILED) file.Fail("cannot map");
  }
  ~MappedRunFile() { munmap(start_, size_); }
  MappedRunFile(const MappedRunFile&) = delete;
  MappedRunFile& operator=(const MappedRunFile&) = delete;

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

void RemoveRunFile(const std::filesystem::path& path) {
  std::error_code ignored;  // What stays is dropped the next time.
  std::filesystem::remove(path, ignored);
}

FileId FileIdOf(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return KeyOf(hash.high64, hash.low64);
}

struct FileIndex::Run {
  explicit Run(std::filesystem::path file_path) : path(std::move(file_path)) {}

  std::size_t FileCount() const { return entries.note().size() / sizeof(CoveredFile); }
  CoveredFile File(std::size_t number) const {
    return LoadUnaligned<CoveredFile>(entries.note().data() + number * sizeof(CoveredFile));
  }

  std::filesystem::path path;
  MappedRunFile mapped{path};
  IndexRun entries{mapped.bytes()};
  std::vector<std::int32_t> numbers;
  // Each counts entries and files.
  std::uint64_t live_weight = 0;
  std::uint64_t gone_weight = 0;
};

FileIndex::FileIndex(std::filesystem::path folder, const SortSpace& space,
                     std::vector<FileId> files, const ReadEntries& read)
    : folder_(std::move(folder)), files_(std::move(files)) {
  if (const std::vector<std::size_t> lacking = OpenRuns(); !lacking.empty()) {
    EntrySorter sorter(space);
    ParallelFor(lacking.size(), std::min(CoreCount(), kIndexingThreadsMax),
                [&](std::size_t i) { read(lacking[i], sorter); });
    RunFileWriter(folder_, files_, lacking).FinishWith(sorter);
    if (!OpenRuns().empty()) throw DamagedRun();
  }
  MergeSmallRuns();
}

FileIndex::~FileIndex() = default;

void FileIndex::AddRun(const std::filesystem::path& folder, const std::vector<FileId>& files,
                       EntrySorter& entries) {
  std::vector<std::size_t> all(files.size());
  std::iota(all.begin(), all.end(), 0);
  RunFileWriter(folder, files, all).FinishWith(entries);
}

std::vector<std::size_t> FileIndex::OpenRuns() {
  runs_.clear();
  std::error_code missing;
  for (const auto& item : std::filesystem::directory_iterator(folder_, missing)) {
    try {
      runs_.push_back(std::make_unique<Run>(item.path()));
    } catch (const Error&) {
      RemoveRunFile(item.path());
    }
  }
  // After a merge, two runs cover a file. The one with more files takes it.
  std::ranges::sort(runs_, std::greater<>(), [](const auto& run) { return run->FileCount(); });
  std::multimap<FileId, std::size_t> lacking;
  for (std::size_t i = 0; i < files_.size(); ++i) lacking.emplace(files_[i], i);
  for (const std::unique_ptr<Run>& run : runs_) {
    for (std::size_t i = 0; i < run->FileCount(); ++i) {
      const CoveredFile file = run->File(i);
      const auto live = lacking.extract(FileId{file.id});
      run->numbers.push_back(live ? static_cast<std::int32_t>(live.mapped()) : kGone);
      (live ? run->live_weight : run->gone_weight) += file.entries + 1;
    }
    if (run->live_weight == 0) RemoveRunFile(run->path);
  }
  std::erase_if(runs_, [](const auto& run) { return run->live_weight == 0; });
  std::vector<std::size_t> numbers;
  numbers.reserve(lacking.size());
  for (const auto& entry : lacking) numbers.push_back(entry.second);
  std::ranges::sort(numbers);
  return numbers;
}

// A run is merged with the smaller ones once they are twice its size together, or once most of it
// is gone. So runs stay few, and an entry is written again only a few times in its life.
void FileIndex::MergeSmallRuns() {
  std::ranges::sort(runs_, {}, [](const auto& run) { return run->live_weight; });
  std::size_t count = 0;
  std::uint64_t smaller = 0;
  for (std::size_t i = 0; i < runs_.size(); smaller += runs_[i++]->live_weight) {
    if (smaller >= 2 * runs_[i]->live_weight || runs_[i]->gone_weight > runs_[i]->live_weight)
      count = i + 1;
  }
  if (count == 0) return;
  const std::span<const std::unique_ptr<Run>> merged(runs_.data(), count);
  std::vector<std::size_t> covered;
  std::vector<RunCursor> cursors;
  for (const std::unique_ptr<Run>& run : merged) {
    cursors.emplace_back(run->entries);
    std::ranges::remove_copy(run->numbers, std::back_inserter(covered), kGone);
  }
  RunFileWriter writer(folder_, files_, covered);
  RunUnion entries(std::move(cursors));
  while (const IndexEntry* next = entries.Next()) {
    IndexEntry entry = *next;
    if (Renumber(merged[entries.source()]->numbers, entry)) writer.Add(entry);
  }
  writer.Finish();
  for (const std::unique_ptr<Run>& run : merged) RemoveRunFile(run->path);
  if (!OpenRuns().empty()) throw DamagedRun();
}

FileIndex::Cursor::Cursor(const FileIndex& index, IndexKey from) {
  runs_.reserve(index.runs_.size());
  for (const std::unique_ptr<Run>& run : index.runs_)
    runs_.emplace_back(RunCursor(run->entries, from), &run->numbers);
}

}  // namespace forage
