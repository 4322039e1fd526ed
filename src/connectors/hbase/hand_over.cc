#include "connectors/hbase/hand_over.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <list>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/parallel.h"
#include "base/text.h"
#include "connectors/hbase/hfile/hfile.h"
#include "connectors/hbase/inbox.h"
#include "connectors/hbase/java_tools.h"

namespace forage::hbase {
namespace {

constexpr std::size_t kRegionsAtOnce = 4;
constexpr std::chrono::milliseconds kPauseAfterRefusal{250};
constexpr int kPauseDoublingsMax = 7;

// How files get to HBase's file system: one of the two.
struct Route {
  std::unique_ptr<FileSystem> hbase_files;
  std::optional<JavaTools> java;
};

Route FindRoute(Cluster& cluster, const Inbox& inbox, const TableName& table) {
  try {
    return {.hbase_files = inbox.Reach()};
  } catch (const Error& error) {
    if (!inbox.uri().starts_with("file:")) {
      if (std::optional<JavaTools> java = JavaTools::Find(cluster)) return {.java = java};
    }
    throw Error(
        {cluster.url(), error.text().cause,
         fmt::format("{}; or write the files with 'forage export --hfiles DIR', copy them to "
                     "HBase's file system, and run 'hbase completebulkload DIR {}'",
                     error.text().fix, table.ToString())});
  }
}

struct WaitingFile {
  std::string family;
  Path path;
  HFileFacts facts;
  bool is_adopted = false;
};

std::list<WaitingFile> ListWaitingFiles(FileSystem& files, const Path& folder,
                                        const TableDescription& table) {
  if (!files.Exists(folder)) throw Error({files.MachinePath(folder), "there is no such folder"});
  std::list<WaitingFile> waiting;
  for (const FileInfo& entry : files.List(folder)) {
    const std::string name = entry.path.Name();
    if (!entry.is_folder || std::ranges::count(table.families, name, &Family::name) == 0) {
      if (IsHiddenName(name)) continue;
      throw Error({files.MachinePath(entry.path),
                   "this is not the folder of a column family of " + table.name.ToString(),
                   "HFiles must lie in FOLDER/FAMILY, and the table must have that family"});
    }
    for (const FileInfo& file : files.List(entry.path)) {
      if (!IsHiddenName(file.path.Name()))
        waiting.push_back({name, file.path, DescribeHFile(files, file.path)});
    }
  }
  return waiting;
}

// HBase gets copies, and an original goes only once HBase has said that it has adopted its copy.
// So whatever fails, the file can be sent again: a cell that arrives twice is still one cell.
class Delivery {
 public:
  Delivery(Client& client, FileSystem& files, const HandOverRequest& request)
      : cluster_(client.cluster()),
        files_(files),
        request_(request),
        waiting_(ListWaitingFiles(files, request.folder, client.DescribeExisting(request.table))) {}

  HandOverSummary Run() {
    try {
      cluster_.ForgetRegions(request_.table);
      while (!waiting_.empty()) cluster_.Persist([&] { TryEveryRegion(); });
      return summary_;
    } catch (const std::exception& failure) {
      if (summary_.files == 0 && requests_in_doubt_ == 0) throw;
      const auto* error = dynamic_cast<const Error*>(&failure);
      throw Partial(error != nullptr ? error->text() : ErrorText{.cause = failure.what()});
    }
  }

 private:
  // Throws TransientError only if no file was adopted, so that each adoption renews the patience.
  void TryEveryRegion() {
    const RegionList regions = cluster_.Regions(request_.table);
    if (!route_.hbase_files) {
      const Inbox inbox(cluster_, request_.table,
                        regions->at(IndexOfRegion(*regions, waiting_.front().facts.first_row)));
      route_ = FindRoute(cluster_, inbox, request_.table);
      if (route_.java) return DeliverThroughJava(*route_.java, inbox);
    }
    SplitAtBoundaries(*regions);
    std::vector<std::vector<WaitingFile*>> by_region(regions->size());
    for (WaitingFile& file : waiting_)
      by_region[IndexOfRegion(*regions, file.facts.first_row)].push_back(&file);
    try {
      ParallelFor(regions->size(), kRegionsAtOnce, [&](std::size_t i) {
        if (!by_region[i].empty()) Deliver(regions->at(i), by_region[i]);
      });
    } catch (const TransientError&) {
      if (RemoveAdopted() == 0) throw;
      cluster_.ForgetRegions(request_.table);
    } catch (...) {
      RemoveAdopted();
      throw;
    }
    RemoveAdopted();
  }

  void SplitAtBoundaries(const std::vector<Region>& regions) {
    for (auto file = waiting_.begin(); file != waiting_.end();) {
      const std::size_t first = IndexOfRegion(regions, file->facts.first_row);
      const std::size_t last = IndexOfRegion(regions, file->facts.last_row);
      if (first == last) {
        ++file;
        continue;
      }
      // At the middle boundary, so that a file across n regions is rewritten log n times.
      Split(*file, regions[(first + last + 1) / 2].keys.start);
      file = waiting_.erase(file);
      ++summary_.files_split;
    }
  }

  void Split(const WaitingFile& file, const std::string& row) {
    const Path folder = file.path.Parent();
    const std::array drafts = {folder / ".bottom", folder / ".top"};
    for (const Path& draft : drafts) files_.Remove(draft);
    SplitHFile(files_, file.path, row, drafts[0], drafts[1]);
    for (const Path& draft : drafts) {
      const Path half = folder / NewFileName();
      files_.Rename(draft, half);
      waiting_.push_back({file.family, half, DescribeHFile(files_, half)});
    }
    files_.Sync(folder);
    files_.Remove(file.path);
  }

  // All of a region's families in one request, so that no reader sees part of a row.
  void Deliver(const Region& region, const std::vector<WaitingFile*>& files) {
    PauseAfterRefusals(region);
    Inbox inbox(cluster_, request_.table, region);
    for (const WaitingFile* file : files)
      inbox.Put(*route_.hbase_files, file->family, *files_.Open(file->path));
    ThrowIfCancelled();
    if (Adopt(inbox)) {
      for (WaitingFile* file : files) file->is_adopted = true;
      return;
    }
    // A "no" gives no reason. A region that is closing for a move or a split says it too.
    const std::lock_guard lock(mutex_);
    ++refusals_[region.name];
    throw TransientError({"HBase at " + Printable(region.server.ToString()),
                          fmt::format("the region {} did not take its files", KeyText(region.name)),
                          "that server's log has the reason"});
  }

  // Each try copies the files again, so tries grow rarer than other calls' do.
  void PauseAfterRefusals(const Region& region) {
    std::unique_lock lock(mutex_);
    const int count = refusals_[region.name];
    lock.unlock();
    if (count > 0)
      SleepUnlessCancelled(kPauseAfterRefusal * (1 << std::min(count - 1, kPauseDoublingsMax)));
  }

  // Only an exception of the server's shows that nothing was adopted: a "no" may follow a failure
  // between two families.
  bool Adopt(Inbox& inbox) {
    ++requests_in_doubt_;
    try {
      return inbox.Adopt();
    } catch (const ReplyLost&) {
      throw;
    } catch (const TransientError&) {
      --requests_in_doubt_;
      throw;
    } catch (const Refusal&) {
      --requests_in_doubt_;
      throw;
    }
  }

  void DeliverThroughJava(const JavaTools& java, const Inbox& inbox) {
    PrintMessage("HBase's files are out of forage's reach, so HBase's own completebulkload runs");
    std::vector<std::string> folders;
    for (const WaitingFile& file : waiting_) {
      const std::string folder = files_.Uri(file.path.Parent());
      if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
    }
    java.Copy(folders, inbox.uri());
    ++requests_in_doubt_;
    java.CompleteBulkLoad(inbox.uri(), request_.table);
    for (WaitingFile& file : waiting_) file.is_adopted = true;
    RemoveAdopted();
  }

  std::size_t RemoveAdopted() {
    return waiting_.remove_if([&](const WaitingFile& file) {
      if (!file.is_adopted) return false;
      ++summary_.files;
      files_.Remove(file.path);
      return true;
    });
  }

  CommitUnknown Partial(const ErrorText& failure) const {
    const std::string first = failure.fix.empty() ? "" : failure.fix + "; then ";
    return CommitUnknown(
        {failure.place,
         fmt::format("{}; {} {} some of the rows, and the others are kept in {}",
                     IsCancelled() ? "interrupted" : failure.cause, request_.table.ToString(),
                     summary_.files > 0 ? "has" : "may have", files_.MachinePath(request_.folder)),
         fmt::format("{}finish with: {}", first, request_.repeat_command)});
  }

  Cluster& cluster_;
  FileSystem& files_;
  const HandOverRequest& request_;
  std::list<WaitingFile> waiting_;
  Route route_;
  HandOverSummary summary_;
  std::atomic<int> requests_in_doubt_ = 0;
  std::mutex mutex_;
  std::map<std::string, int> refusals_;
};

}  // namespace

Path MakeStagingFolder(Client& client, const TableName& table, FileSystem& files) {
  Cluster& cluster = client.cluster();
  const bool exists = client.Describe(table).has_value();
  try {
    cluster.Persist([&] {
      const Region region = exists ? cluster.Regions(table)->front() : cluster.MetaRegion();
      FindRoute(cluster, Inbox(cluster, table, region), table);
    });
  } catch (const Refusal& refusal) {
    // Few users have rights to hbase:meta. For the others, the hand-over itself will tell.
    if (exists || !refusal.Is("AccessDeniedException")) throw;
  }
  const Path folder =
      Path::OnMachine((cluster.settings().home / "hfiles").string()) / NewFileName();
  files.MakeFolders(folder);
  return folder;
}

HandOverSummary HandOver(Client& client, FileSystem& files, const HandOverRequest& request) {
  return Delivery(client, files, request).Run();
}

}  // namespace forage::hbase
