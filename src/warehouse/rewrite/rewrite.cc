#include "warehouse/rewrite/rewrite.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "types/writer_pool.h"
#include "warehouse/folder_guard.h"
#include "warehouse/rewrite/hidden_values.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

// Each holds a row group.
constexpr std::size_t kRewritingThreadsMax = 4;

class FileRewriter {
 public:
  FileRewriter(const ChangingTable& table, const Rewrite& rewrite, Transaction& transaction,
               TableSink& sink)
      : table_(table), rewrite_(rewrite), transaction_(transaction), sink_(sink) {}

  RewriteSummary Run() {
    std::vector<HeldFile> copied;
    std::vector<HeldFile> converted = ListHeldFiles(table_, PartitionsToConvert(copied));
    std::vector<HeldFile> replaced = copied;
    replaced.insert(replaced.end(), converted.begin(), converted.end());
    for (const auto& [file, rows] : rewrite_.dropped_files) replaced.push_back(file);
    CheckMayReplace(replaced);
    for (const auto& [file, rows] : rewrite_.dropped_files)
      Replace(file, {.old_file = file.info, .removed_rows = rows});
    for (const std::size_t partition : rewrite_.removal.partitions)
      sink_.ReplacePartition(table_.partitions[partition].values);
    const std::vector<std::optional<FileSwap>> swaps = CopyAll(copied);
    for (std::size_t i = 0; i < copied.size(); ++i) {
      if (swaps[i]) {
        Replace(copied[i], *swaps[i]);
      } else {
        converted.push_back(copied[i]);
      }
    }
    Convert(converted);
    return summary_;
  }

 private:
  // Gives the removal's files in other partitions to `others`.
  std::vector<std::size_t> PartitionsToConvert(std::vector<HeldFile>& others) const {
    std::set<std::size_t> partitions;
    for (std::size_t i = 0; rewrite_.converts_all && i < table_.partitions.size(); ++i) {
      if (!rewrite_.removal.partitions.contains(i)) partitions.insert(i);
    }
    for (const HeldFile& file : rewrite_.removal.files) {
      // New rows cannot join files of another format.
      if (rewrite_.converts_all ||
          table_.partitions[file.partition].format != table_.before.format) {
        partitions.insert(file.partition);
      } else {
        others.push_back(file);
      }
    }
    return {partitions.begin(), partitions.end()};
  }

  void CheckMayReplace(const std::vector<HeldFile>& files) const {
    std::set<std::size_t> partitions = rewrite_.removal.partitions;
    std::set<Path> seen;
    for (const HeldFile& file : files) {
      const Path& folder = table_.partitions[file.partition].location;
      if (!seen.insert(file.info.path).second || !folder.Contains(file.info.path.Parent())) {
        throw Error({.place = file.info.path.ToString(),
                     .cause = "this file cannot be replaced, as no one partition's folder holds it",
                     .fix = "give each partition a folder of its own as its location"});
      }
      if (partitions.insert(file.partition).second) CheckHasNoFileLog(folder);
    }
    if (partitions.empty()) return;
    if (!seen.empty()) CheckHasNoFileLog(table_.before.location);
    const FolderGuard guard(table_.warehouse, {table_.after.name});
    for (const std::size_t partition : partitions)
      guard.CheckMayEmpty(table_.partitions[partition].location);
  }

  void CheckHasNoFileLog(const Path& folder) const {
    const std::optional<std::string> log = FileLogIn(files_, folder);
    if (!log) return;
    throw Error({.place = folder.ToString(),
                 .cause = fmt::format("{} lists its files, so they cannot be replaced", *log),
                 .fix = "change the rows with the program that wrote them"});
  }

  // Nothing for a file whose stored values cannot be copied.
  std::vector<std::optional<FileSwap>> CopyAll(const std::vector<HeldFile>& files) {
    std::vector<std::optional<FileSwap>> swaps(files.size());
    if (files.empty()) return swaps;
    const Path staging = transaction_.NewStagingFolder(table_.before.location);
    std::optional<Progress> progress;
    if (!rewrite_.progress_label.empty()) progress.emplace(rewrite_.progress_label, std::nullopt);
    ParallelFor(files.size(), std::min(CoreCount(), kRewritingThreadsMax), [&](std::size_t i) {
      const FileRows kept = rewrite_.survivors(files[i]);
      swaps[i] =
          Copy(files[i], kept, staging / (std::to_string(i) + MergedSuffix({files[i].info})));
      if (progress) progress->AddRows(std::ssize(kept));
    });
    files_.Sync(staging);
    return swaps;
  }

  std::optional<FileSwap> Copy(const HeldFile& file, const FileRows& kept, const Path& copy) const {
    FileSwap swap{.old_file = file.info,
                  .removed_rows = std::count(kept.begin(), kept.end(), false)};
    if (swap.removed_rows == std::ssize(kept)) return swap;
    const StorageFormat& format = table_.partitions[file.partition].format;
    const FileLayout layout{format, EffectiveProperties(format, table_.before.properties)};
    if (!FileMerger::New(files_, layout)->Filter(file.info, kept, copy)) return std::nullopt;
    files_.Sync(copy);
    swap.copy = files_.Stat(copy).value();
    return swap;
  }

  void Convert(const std::vector<HeldFile>& files) {
    if (files.empty()) return;
    ParallelFor(files.size(), std::min(CoreCount(), kRewritingThreadsMax), [&](std::size_t i) {
      CheckAllDeclared(table_, files[i], nullptr);
      CheckReadExactly(table_, files[i], all_columns_, nullptr);
    });
    std::optional<Progress> progress;
    if (!rewrite_.progress_label.empty()) progress.emplace(rewrite_.progress_label, std::nullopt);
    WriterPool writers(sink_);
    const auto write = [&](const Batch& batch) {
      writers.Write(rewrite_.complete ? rewrite_.complete(batch) : batch);
      if (progress) progress->AddRows(batch->num_rows());
    };
    std::set<Path> losing_paths;
    for (const HeldFile& file : rewrite_.removal.files) losing_paths.insert(file.info.path);
    std::vector<HeldFile> losing;
    std::vector<HeldFile> whole;
    for (const HeldFile& file : files)
      (losing_paths.contains(file.info.path) ? losing : whole).push_back(file);
    ConvertSurvivors(losing, write);
    ConvertWhole(whole, write);
  }

  void ConvertSurvivors(const std::vector<HeldFile>& files,
                        const std::function<void(const Batch&)>& write) {
    std::vector<std::int64_t> counts(files.size());
    ParallelFor(files.size(), std::min(CoreCount(), kRewritingThreadsMax), [&](std::size_t i) {
      const FileRows kept = rewrite_.survivors(files[i]);
      HeldRows rows(table_, {files[i]}, all_columns_);
      rows.ReadChosen(kept, write);
      counts[i] = rows.RowsRead(0);
      CheckRowCount(kept, counts[i]);
      rows.CheckTextWasValid();
    });
    for (std::size_t i = 0; i < files.size(); ++i)
      Replace(files[i], {.old_file = files[i].info, .removed_rows = counts[i]});
  }

  void ConvertWhole(const std::vector<HeldFile>& files,
                    const std::function<void(const Batch&)>& write) {
    HeldRows rows(table_, files, all_columns_);
    rows.ReadAll([&](const Batch& batch, std::size_t /*file*/) {
      write(batch);
      return true;
    });
    rows.CheckTextWasValid();
    for (std::size_t i = 0; i < files.size(); ++i)
      Replace(files[i], {.old_file = files[i].info, .removed_rows = rows.RowsRead(i)});
  }

  void Replace(const HeldFile& file, const FileSwap& swap) {
    ++summary_.files;
    summary_.freed_bytes += file.info.size_bytes - (swap.copy ? swap.copy->size_bytes : 0);
    sink_.ReplaceFile(table_.partitions[file.partition].values, swap);
  }

  const ChangingTable& table_;
  FileSystem& files_ = table_.warehouse.files();
  const std::vector<std::size_t> all_columns_ = AllPositions(AllColumns(table_.after).size());
  const Rewrite& rewrite_;
  Transaction& transaction_;
  TableSink& sink_;
  RewriteSummary summary_;
};

}  // namespace

RewriteSummary RewriteFiles(const ChangingTable& table, const Rewrite& rewrite,
                            Transaction& transaction, TableSink& sink) {
  return FileRewriter(table, rewrite, transaction, sink).Run();
}

std::int64_t CountRows(const ChangingTable& table, const HeldFile& file) {
  HeldRows rows(table, {file}, {});
  rows.ReadInOrder([](const Batch& /*batch*/) {});
  return rows.RowsRead(0);
}

FileRows SurvivorsWithout(const ChangingTable& table, const HeldFile& file, const RowSet& removed) {
  FileRows kept(CountRows(table, file), true);
  for (const std::uint64_t position : removed) {
    if (position >= kept.size()) throw ChangedMeanwhile(file.info.path.ToString());
    kept[position] = false;
  }
  return kept;
}

Error ChangedMeanwhile(const std::string& file) {
  return Error({.place = file,
                .cause = "another program changed this file while the statement ran",
                .fix = "run it again when that has finished"});
}

}  // namespace forage
