#include "connectors/hbase/load/hbase_load.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/hbase/cells/split_keys.h"
#include "connectors/hbase/load/region_files.h"
#include "connectors/hbase/load/row_intake.h"
#include "connectors/hbase/load/target_table.h"

namespace forage::hbase {
namespace {

constexpr std::size_t kHFileThreadsMax = 8;
constexpr std::int64_t kUsualRegionBytes = 1 << 30;
// The rest of memory_limit is for the source, the queues and the files' writers.
constexpr std::int64_t kSortShareOfMemory = 4;

}  // namespace

class HBaseSink::State {
 public:
  State(Warehouse& warehouse, HBaseLoad load) : warehouse_(warehouse), load_(std::move(load)) {
    FileSystem& files = warehouse.files();
    const Settings& settings = warehouse.settings();
    if (target_.only_files) {
      options_.resize(load_.mapping.families.size(),
                      {target_.compression.value_or(kUsualHFileCompression)});
      folder_.emplace(HFileFolder::ForFiles(files, *target_.only_files));
    } else {
      table_.emplace(settings, target_, load_.mapping.families);
      options_ = table_->FileOptions(notes_);
      folder_.emplace(
          HFileFolder::ForLoad(files, table_->NewStagingFolder(files), table_->url(), notes_));
    }
    sorter_.emplace(settings.home / "spill", MemoryLimitBytes(settings) / kSortShareOfMemory,
                    std::min(CoreCount(), kHFileThreadsMax));
    intake_.emplace(load_, [this] { return NewPacker(); }, *sorter_);
  }

  std::unique_ptr<BatchWriter> NewWriter() { return intake_->NewWriter(); }

  const HBaseSummary& Prepare() {
    intake_->Finish();
    summary_ = WriteRegionFiles(warehouse_.files(), {load_, *sorter_, NewPacker(), options_,
                                                     ChooseSplitKeys(*sorter_), folder_->path()});
    summary_.dropped_rows = intake_->read_rows() - summary_.rows;
    NoteDropped(intake_->empty_rows(), "no value beside the key");
    NoteDropped(summary_.dropped_rows - intake_->empty_rows(), "the key of a row that won");
    summary_.target = table_ ? table_->url() : warehouse_.files().MachinePath(*target_.only_files);
    intake_.reset();
    sorter_.reset();
    return summary_;
  }

  HBaseSummary Commit() {
    ThrowIfCancelled();
    folder_->Finish(summary_.split_keys);
    if (table_) {
      try {
        table_->Adopt(warehouse_.files(), *folder_, summary_);
      } catch (const CommitUnknown&) {
        folder_->SetKept(true);
        throw;
      }
    } else {
      folder_->Publish(*target_.only_files, summary_.cells);
    }
    summary_.notes = notes_;
    folder_.reset();
    return summary_;
  }

 private:
  RowPacker NewPacker() const {
    const bool deletes_nulls = load_.deletes_null_cells && (!table_ || table_->exists());
    return {load_.mapping, timestamp_, deletes_nulls, load_.deletes_null_rows};
  }

  std::vector<std::string> ChooseSplitKeys(const RowSorter& sorter) {
    if (table_ && table_->exists()) {
      std::vector<std::string> keys = table_->SplitKeys();
      if (target_.split_keys.value_or(keys) != keys ||
          (target_.regions && *target_.regions != std::ssize(keys) + 1)) {
        notes_.push_back(fmt::format("The table exists, so it keeps its {}.",
                                     Counted(std::ssize(keys) + 1, "region")));
      }
      return keys;
    }
    if (target_.split_keys) return *target_.split_keys;
    const int regions = target_.regions.value_or(
        std::min<std::int64_t>(sorter.size_bytes() / kUsualRegionBytes + 1, kRegionsMax));
    std::vector<std::string> keys = sorter.SplitKeys(regions);
    if (std::ssize(keys) + 1 < regions) {
      notes_.push_back(fmt::format("There are only enough keys for {}.",
                                   Counted(std::ssize(keys) + 1, "region")));
    }
    return keys;
  }

  void NoteDropped(std::int64_t rows, std::string_view reason) {
    if (rows > 0)
      notes_.push_back(fmt::format("Left out {} with {}.", Counted(rows, "row"), reason));
  }

  Warehouse& warehouse_;
  const HBaseLoad load_;
  const HBaseTarget& target_ = load_.target;
  std::vector<HFileOptions> options_;  // For each of the mapping's families.
  const std::int64_t timestamp_ = NowInMilliseconds();
  std::optional<HBaseTargetTable> table_;
  std::optional<HFileFolder> folder_;
  std::optional<RowSorter> sorter_;
  std::optional<RowIntake> intake_;
  std::vector<std::string> notes_;
  HBaseSummary summary_;
};

HBaseSink::HBaseSink(Warehouse& warehouse, HBaseLoad load)
    : state_(std::make_unique<State>(warehouse, std::move(load))) {}

HBaseSink::~HBaseSink() = default;

std::unique_ptr<BatchWriter> HBaseSink::NewWriter() { return state_->NewWriter(); }

const HBaseSummary& HBaseSink::Prepare() { return state_->Prepare(); }

HBaseSummary HBaseSink::Commit() { return state_->Commit(); }

HBaseSummary AdoptHFiles(Warehouse& warehouse, const Path& folder, const HBaseTarget& target) {
  FileSystem& files = warehouse.files();
  HFileFolder finished = HFileFolder::Finished(files, folder);
  HBaseSummary summary{.split_keys = finished.SplitKeys()};
  HBaseTarget completed = target;
  std::vector<std::string> families;
  for (const FileInfo& family : files.List(folder)) {
    if (!family.is_folder || family.path.Name().starts_with('.')) continue;
    families.push_back(family.path.Name());
    for (const FileInfo& file : files.List(family.path)) {
      if (file.is_folder || IsHiddenName(file.path.Name())) continue;
      const HFileFacts facts = DescribeHFile(files, file.path);
      completed.compression = facts.options.compression;
      ++summary.files;
      summary.cells += facts.cells;
      summary.bytes += file.size_bytes;
    }
  }
  // Adopted files leave the folder, so what is left may go only to the table that has the others.
  const std::optional<std::int64_t> published_cells = finished.PublishedCells();
  const bool is_whole = published_cells == summary.cells;
  if (!is_whole) {
    const std::optional<std::string> begun = finished.TableUrl();
    if (!begun) {
      throw Error({files.MachinePath(folder), "it lacks some of the HFiles that forage wrote",
                   "copy it whole, or write it again with --hfiles"});
    }
    if (TableUrl::Parse(*begun).table != TableName::Parse(target.table)) {
      throw Error({files.MachinePath(folder), "it holds only the rest of a load into " + *begun,
                   "hand it to that table, or export the rows again"});
    }
    completed.may_create = false;
  }
  HBaseTargetTable table(warehouse.settings(), completed, families);
  if (is_whole) finished.SetTableUrl(table.url());
  table.Adopt(files, finished, summary);
  finished.SetKept(published_cells.has_value());
  return summary;
}

}  // namespace forage::hbase
