#include "connectors/hbase/load/region_files.h"

#include <fmt/format.h>

#include <atomic>
#include <random>

#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "connectors/hbase/hfile/hfile_writer.h"

namespace forage::hbase {
namespace {

constexpr std::int64_t kShownDuplicatesMax = 5;
constexpr std::int64_t kRowsPerReport = 4096;

Error DuplicateKeys(const RowSorter& sorter, const std::string& fix) {
  std::vector<std::string> shown;
  std::int64_t repeated_keys = 0;
  RunMerger rows = sorter.From("");
  std::string key;
  for (const SortedRow* row = rows.Next(); row != nullptr;) {
    key = row->key();
    std::int64_t count = 0;
    for (; row != nullptr && row->key() == key; row = rows.Next()) ++count;
    if (count > 1 && ++repeated_keys <= kShownDuplicatesMax)
      shown.push_back(fmt::format("{} ({})", Quoted(key), Counted(count, "row")));
  }
  return Error({.cause = fmt::format(
                    "{} would hold more than one row{} {}", Counted(repeated_keys, "key"),
                    repeated_keys > kShownDuplicatesMax ? ", such as" : ":", Join(shown, ", ")),
                .fix = fix});
}

class RegionWriting {
 public:
  RegionWriting(FileSystem& files, const RegionFiles& job)
      : files_(files), job_(job), families_(job.load.mapping.families) {
    summary_.split_keys = job.split_keys;
    summary_.region_rows.resize(job.split_keys.size() + 1);
    if (job.load.shows_progress) progress_.emplace("writing HFiles", job.sorter.rows());
  }

  HBaseSummary Run() {
    for (const std::string& family : families_) files_.MakeFolder(job_.folder / family);
    ParallelFor(summary_.region_rows.size(), job_.sorter.threads(), [&](std::size_t region) {
      try {
        WriteRegion(region);
      } catch (...) {
        has_stopped_ = true;
        throw;
      }
    });
    if (has_stopped_) throw DuplicateKeys(job_.sorter, job_.load.duplicates_fix);
    for (const std::string& family : families_) files_.Sync(job_.folder / family);
    return summary_;
  }

 private:
  void WriteRegion(std::size_t region) {
    if (has_stopped_) return;
    std::vector<std::unique_ptr<HFileWriter>> writers(families_.size());
    const auto add_cell = [&](std::size_t family, const Cell& cell) {
      if (!writers[family]) writers[family] = NewWriter(region, family);
      writers[family]->Add(cell);
    };
    const bool has_end = region < job_.split_keys.size();
    std::int64_t rows = 0;
    ByteBuffer last_key;
    for (RunMerger merger = job_.sorter.From(region == 0 ? "" : job_.split_keys[region - 1]);
         const SortedRow* row = merger.Next();) {
      if (has_end && row->key() >= job_.split_keys[region]) break;
      if (row->key() == last_key.view()) has_stopped_ = true;
      if (has_stopped_) return;
      last_key.Truncate(0);
      last_key.Append(row->key());
      job_.packer.Unpack(row->key(), row->payload(), add_cell);
      if (++rows % kRowsPerReport == 0 && progress_) progress_->AddRows(kRowsPerReport);
    }
    for (const std::unique_ptr<HFileWriter>& writer : writers) {
      if (!writer) continue;
      const std::int64_t bytes = writer->Finish();
      const std::lock_guard lock(mutex_);
      ++summary_.files;
      summary_.bytes += bytes;
      summary_.cells += writer->cells();
    }
    const std::lock_guard lock(mutex_);
    summary_.region_rows[region] = rows;
    summary_.rows += rows;
  }

  // Hexadecimal, as HBase names its own, and in the regions' order.
  std::unique_ptr<HFileWriter> NewWriter(std::size_t region, std::size_t family) const {
    std::random_device random;
    const std::string name =
        fmt::format("{:08x}{:08x}{:08x}{:08x}", region, random(), random(), random());
    return std::make_unique<HFileWriter>(files_, job_.folder / families_[family] / name,
                                         families_[family], job_.options[family]);
  }

  FileSystem& files_;
  const RegionFiles& job_;
  const std::vector<std::string>& families_;
  std::optional<Progress> progress_;
  std::atomic<bool> has_stopped_ = false;  // By a failure, or else by a duplicate.
  std::mutex mutex_;
  HBaseSummary summary_;
};

}  // namespace

HBaseSummary WriteRegionFiles(FileSystem& files, const RegionFiles& job) {
  return RegionWriting(files, job).Run();
}

}  // namespace forage::hbase
