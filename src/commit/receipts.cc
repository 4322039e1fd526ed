#include "commit/receipts.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <exception>
#include <random>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "commit/journal.h"
#include "commit/once.h"
#include "commit/step_hold.h"
#include "commit/swaps.h"
#include "storage/open_file_system.h"

namespace forage {
namespace {

constexpr std::string_view kOpenName = "_open";
constexpr std::string_view kSkipSuffix = ".skip";

std::atomic<bool> keeps_receipts = true;

struct EndedRun {
  std::unique_ptr<FileLock> lock;
  Path open_file;
  std::string machine_path;
};

std::vector<EndedRun>& EndedRuns() {
  static std::vector<EndedRun> runs;
  return runs;
}

Path ReceiptsFolder(const Store& store) { return store.control_folder / "receipts"; }
Path LockOfRun(const Path& run) { return run.Parent() / (run.Name() + ".lock"); }
Path BatchFile(const Path& run, const std::string& batch) { return run / ("_batch-" + batch); }

void MakeEmptyFile(FileSystem& files, const Path& file) {
  files.MakeFolders(file.Parent());
  files.Append(file, "");
  files.Sync(file);
  files.Sync(file.Parent());
}

std::vector<Path> ReceiptsIn(FileSystem& files, const Path& run) {
  std::vector<Path> receipts;
  for (const FileInfo& file : files.List(run)) {
    if (!IsHiddenName(file.path.Name())) receipts.push_back(file.path);
  }
  return receipts;
}

std::optional<Path> FindReceipt(FileSystem& files, const Path& run, const std::string& token) {
  for (const Path& path : {run / token, run / (token + std::string(kSkipSuffix))}) {
    if (files.Exists(path)) return path;
  }
  return std::nullopt;
}

// Compaction and merges replace files and keep the rows. So the rows count as gone only if the
// folders that received them hold no file at all.
bool AreRowsGone(const Store& store, const Path& receipt, const std::set<Path>& removed = {},
                 const std::vector<CatalogChange>& changes = {}) {
  const auto stays = [&](const FileInfo& file) {
    if (file.is_folder || IsHiddenName(file.path.Name())) return false;
    Path above = file.path;
    while (!removed.contains(above) && !above.IsRoot()) above = above.Parent();
    return above.IsRoot();
  };
  const Intent append = ParseIntent(store.files.ReadAll(receipt));
  if (const std::vector<const PutTable*> swaps = AppendingSwaps(append); !swaps.empty()) {
    if (!AreSwappedRowsGone(store, swaps, changes)) return false;
    if (AddedPaths(store, append).empty()) return true;
  }
  const std::vector<Path> added = AddedPaths(store, append);
  std::set<Path> parents;
  return !added.empty() && std::ranges::none_of(added, [&](const Path& path) {
    const std::optional<FileInfo> found = store.files.Stat(path);
    if (found && found->is_folder)
      return std::ranges::any_of(store.files.ListDataFiles(path), stays);
    return parents.insert(path.Parent()).second &&
           std::ranges::any_of(store.files.List(path.Parent()), stays);
  });
}

// Says which shell step holds the run's receipts, and is empty if none does. Nothing if the run has
// given them up, which it may do at any moment.
std::optional<std::string> HoldNote(const Store& store, const Path& run) {
  try {
    return store.files.ReadAll(run / kOpenName);
  } catch (const Error&) {
    if (store.files.Exists(run / kOpenName)) throw;
    return std::nullopt;
  }
}

bool CountsForThisCommand(const Store& store, const Path& run) {
  const std::optional<std::string> note = HoldNote(store, run);
  return note && ConcernsThisCommand(*note);
}

// A run with no receipt may yet get one, from the journal or back from the trash.
bool IsNeeded(const Store& store, const Path& run) {
  const std::optional<FileInfo> open = store.files.Stat(run / kOpenName);
  if (!open || HasStepHoldEnded(HoldNote(store, run).value_or(""))) return false;
  const std::chrono::seconds age(std::time(nullptr) - open->modified_seconds);
  return age < store.trash_hours + std::chrono::days(30) ||
         !store.files.List(JournalEntry::Folder(store)).empty() ||
         !ReceiptsIn(store.files, run).empty();
}

// A run on a cluster lets go of its lock a moment before it gives up its receipts.
bool StaysOpen(const Store& store, const Path& run) {
  constexpr int kLooks = 20;
  for (int look = 0; look < kLooks && !store.files.IsOnMachine(run); ++look) {
    if (!store.files.Exists(run / kOpenName)) return false;
    SleepUnlessCancelled(std::chrono::milliseconds(200));
  }
  return true;
}

}  // namespace

std::shared_ptr<Receipts> NewReceipts() { return std::make_shared<Receipts>(); }

Receipts::~Receipts() {
  if (open_file_.IsRoot() || std::uncaught_exceptions() > 0) return;
  if (machine_path_.empty()) lock_.reset();  // A lease cannot outlive its file system.
  EndedRuns().push_back({std::move(lock_), open_file_, machine_path_});
}

void KeepNoReceipts() { keeps_receipts = false; }
bool KeepsReceipts() { return keeps_receipts; }

void GiveUpReceiptsOfEndedRuns() {
  for (const EndedRun& run : EndedRuns()) {
    try {
      if (const std::string note = StartStepHold(); !note.empty()) {
        const std::unique_ptr<FileSystem> files = OpenFileSystem(LoadSettings());
        files->Append(run.open_file, note);
        files->Sync(run.open_file);
      } else if (run.machine_path.empty()) {
        OpenFileSystem(LoadSettings())->Remove(run.open_file);
      } else if (std::remove(run.machine_path.c_str()) != 0 && errno != ENOENT) {
        throw SystemError(run.machine_path, "cannot remove", errno);
      }
    } catch (const Error& error) {
      PrintMessage(fmt::format(
          "Warning: the same command will not append again until 'forage settle {} --repeat': {}",
          run.open_file.Parent().Name(), error.what()));
    }
  }
}

// It also removes the folders that are no longer needed.
std::vector<Path> Receipts::InterruptedRuns(const Store& store) const {
  std::set<std::string> ids;
  for (const FileInfo& entry : store.files.List(ReceiptsFolder(store)))
    ids.insert(Split(entry.path.Name(), '.').front());
  std::vector<Path> runs;
  for (const std::string& id : ids) {
    if (id.empty() || id == id_) continue;
    const Path run = ReceiptsFolder(store) / id;
    const auto lock = store.files.TryLock(LockOfRun(run), LockMode::kShared);
    if (!lock) continue;
    if (IsNeeded(store, run)) {
      runs.push_back(run);
      continue;
    }
    try {
      store.files.Remove(run);
      store.files.Remove(LockOfRun(run));
    } catch (const Error&) {
      continue;  // Another command may be removing it too, and the next one tries again.
    }
  }
  return runs;
}

void Receipts::AwaitRunWith(const Store& store, const std::string& token) const {
  if (token.empty() || store.files.IsOnMachine(store.control_folder)) return;
  for (const FileInfo& run : store.files.List(ReceiptsFolder(store))) {
    if (!run.is_folder || run.path.Name() == id_ || !FindReceipt(store.files, run.path, token))
      continue;
    AwaitLock(store, LockOfRun(run.path), LockMode::kShared, "this append",
              [] { return "another run of the same command"; });
  }
}

bool Receipts::WasMade(const Store& store, const std::string& token) const {
  return std::ranges::any_of(InterruptedRuns(store), [&](const Path& run) {
    const std::optional<Path> receipt = FindReceipt(store.files, run, token);
    return receipt && CountsForThisCommand(store, run) && !AreRowsGone(store, *receipt);
  });
}

void Receipts::Check(const Store& store, const std::string& token, const std::string& batch) {
  if (token.empty()) return;
  FileSystem& files = store.files;
  for (const Path& run : InterruptedRuns(store)) {
    const std::optional<Path> receipt = FindReceipt(files, run, token);
    if (!receipt || !CountsForThisCommand(store, run)) continue;
    if (AreRowsGone(store, *receipt)) {
      files.Remove(*receipt);
    } else if (receipt->Name() != token ||
               (!batch.empty() && files.Exists(BatchFile(run, batch)))) {
      // The receipt becomes this run's, and so lasts until this run has ended well.
      const Path own = ReceiptsFolder(store) / Open(store);
      files.Replace(*receipt, own / receipt->Name());
      files.Sync(own);
      throw AlreadyCommitted();
    } else if (StaysOpen(store, run) && CountsForThisCommand(store, run)) {
      const Intent made = ParseIntent(files.ReadAll(*receipt));
      throw CommitUnknown(
          {made.description,
           made.steps.empty() && made.changes.empty()
               ? "an interrupted run of this same command may have committed its rows, so this "
                 "run added nothing"
               : "an interrupted run of this same command has committed its rows, so this run "
                 "added nothing",
           HowToSettle(run.Name())});
    }
  }
}

void Receipts::BeginBatch(const Store& store, const std::string& batch) {
  MakeEmptyFile(store.files, BatchFile(ReceiptsFolder(store) / Open(store), batch));
}

void Receipts::EndEarlierBatches(const Store& store, const std::string& batch) const {
  for (const Path& run : InterruptedRuns(store)) store.files.Remove(BatchFile(run, batch));
}

const std::string& Receipts::Open(const Store& store) {
  if (!open_file_.IsRoot()) return id_;
  id_ = fmt::format("{:08x}", std::random_device()());
  const Path run = ReceiptsFolder(store) / id_;
  store.files.MakeFolders(run.Parent());
  lock_ = AwaitLock(store, LockOfRun(run), LockMode::kExclusive, "the receipts",
                    [] { return "another forage command"; });
  MakeEmptyFile(store.files, run / kOpenName);
  open_file_ = run / kOpenName;
  if (store.files.IsOnMachine(run)) machine_path_ = store.files.MachinePath(open_file_);
  return id_;
}

Path Receipts::Write(const Store& store, const Intent& intent) {
  const Path run = ReceiptsFolder(store) / Open(store);
  const Path draft = run / "_draft";
  store.files.Remove(draft);
  WriteIntent(intent, [&](std::string_view piece) { store.files.Append(draft, piece); });
  store.files.Sync(draft);
  store.files.Replace(draft, run / intent.token);
  try {
    store.files.Sync(run);
  } catch (const Error&) {
    store.files.Remove(run / intent.token);
    throw;
  }
  return run / intent.token;
}

std::vector<Path> Receipts::VoidedBy(const Store& store, const std::set<Path>& removed,
                                     const std::vector<CatalogChange>& changes) const {
  std::vector<Path> voided;
  for (const Path& run : InterruptedRuns(store)) {
    for (const Path& receipt : ReceiptsIn(store.files, run)) {
      if (AreRowsGone(store, receipt, removed, changes) && !AreRowsGone(store, receipt))
        voided.push_back(receipt);
    }
  }
  return voided;
}

void Receipts::NoteRead(const std::vector<Resource>& resources) {
  const std::lock_guard guard(read_mutex_);
  read_.insert(resources.begin(), resources.end());
}

bool Receipts::HasRead(const std::vector<Resource>& resources) const {
  const std::lock_guard guard(read_mutex_);
  return std::ranges::find_first_of(resources, read_) != resources.end();
}

std::vector<Path> AddedPaths(const Store& store, const Intent& intent) {
  std::vector<Path> added;
  for (const Step& step : intent.steps) {
    if (step.from && !IsStaged(step.to) && !store.control_folder.Contains(step.to))
      added.push_back(step.to);
  }
  return added;
}

void KeepAsReceipt(const Store& store, const Intent& header, const Path& record) {
  // A record of forage 0.2 names no run.
  const Path run = ReceiptsFolder(store) / (header.run.empty() ? header.token : header.run);
  if (header.run.empty()) MakeEmptyFile(store.files, run / kOpenName);
  if (!store.files.Exists(run / kOpenName)) return store.files.Remove(record);
  store.files.Replace(record, run / header.token);
  store.files.Sync(run);
}

std::string HowToSettle(const std::string& id) {
  return fmt::format(
      "to add the rows now, run 'forage settle {0} --repeat' and then this command; to go on "
      "without them, 'forage settle {0} --skip'",
      id);
}

std::vector<UnsettledRun> Receipts::ListUnsettled(const Store& store) const {
  std::vector<UnsettledRun> unsettled;
  for (const Path& run : InterruptedRuns(store)) {
    UnsettledRun found{run.Name()};
    for (const Path& receipt : ReceiptsIn(store.files, run)) {
      if (!receipt.Name().ends_with(kSkipSuffix) && !AreRowsGone(store, receipt))
        found.descriptions.push_back(ParseIntent(store.files.ReadAll(receipt)).description);
    }
    if (!found.descriptions.empty()) unsettled.push_back(std::move(found));
  }
  return unsettled;
}

bool Receipts::Settle(const Store& store, const std::string& id, bool skips) const {
  const std::vector<Path> runs = InterruptedRuns(store);
  const auto run = std::ranges::find(runs, id, &Path::Name);
  if (run == runs.end()) return false;
  if (!skips) {
    store.files.Remove(*run / kOpenName);
  } else {
    for (const Path& receipt : ReceiptsIn(store.files, *run)) {
      if (!receipt.Name().ends_with(kSkipSuffix))
        store.files.Replace(receipt, *run / (receipt.Name() + std::string(kSkipSuffix)));
    }
  }
  store.files.Sync(*run);
  return true;
}

}  // namespace forage
