#include "commit/read_snapshot.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <random>
#include <thread>

#include "catalog/documents.h"
#include "commit/readers.h"
#include "storage/local_file_system.h"
#include "support/errors.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"
#include "warehouse/restore.h"

namespace forage {
namespace {

// Calls a hook before each operation. A distant one passes for a cluster's, whose open files are
// found by name again for each read.
class HookedFileSystem : public LocalFileSystem {
 public:
  HookedFileSystem(const Settings& settings, std::function<void()> hook, bool is_distant = false)
      : LocalFileSystem(settings.filesystem_root),
        hook_(std::move(hook)),
        is_distant_(is_distant) {}

  std::optional<FileInfo> Stat(const Path& path) override {
    return hook_(), LocalFileSystem::Stat(path);
  }
  std::vector<FileInfo> List(const Path& folder) override {
    return hook_(), LocalFileSystem::List(folder);
  }
  std::unique_ptr<InputFile> Open(const Path& file) override {
    hook_();
    if (!is_distant_) return LocalFileSystem::Open(file);
    return std::make_unique<NamedFile>(*this, file);
  }
  void Append(const Path& file, std::string_view bytes) override {
    hook_(), LocalFileSystem::Append(file, bytes);
  }
  bool MakeFolder(const Path& folder) override {
    return hook_(), LocalFileSystem::MakeFolder(folder);
  }
  void Rename(const Path& from, const Path& to) override {
    hook_(), LocalFileSystem::Rename(from, to);
  }
  void Replace(const Path& from, const Path& to) override {
    hook_(), LocalFileSystem::Replace(from, to);
  }
  void Remove(const Path& path) override { hook_(), LocalFileSystem::Remove(path); }
  bool IsOnMachine(const Path& path) const override {
    return !is_distant_ || path.absolute().find("/.forage/") != std::string::npos;
  }

 private:
  class NamedFile : public InputFile {
   public:
    NamedFile(HookedFileSystem& files, Path path)
        : files_(files), path_(std::move(path)), size_bytes_(Now()->size_bytes()) {}
    std::int64_t size_bytes() const override { return size_bytes_; }
    std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
      return files_.hook_(), Now()->ReadAt(offset, into);
    }

   private:
    std::unique_ptr<InputFile> Now() const { return files_.LocalFileSystem::Open(path_); }

    HookedFileSystem& files_;
    Path path_;
    std::int64_t size_bytes_;
  };

  std::function<void()> hook_;
  bool is_distant_;
};

class ReadSnapshotTest : public testing::Test {
 protected:
  static Settings Impatient(const std::filesystem::path& home) {
    Settings settings = DefaultSettings(home);
    settings.lock_timeout = std::chrono::seconds(0);
    return settings;
  }

  // All that a query could learn of the table.
  static Rows Contents(const Warehouse& warehouse, const TableName& name) {
    const std::optional<Table> table = warehouse.catalog().FindTable(name);
    if (!table) return {};
    Rows lines = {DocumentText(*table)};
    const auto values = warehouse.catalog().ListPartitionValues(name);
    for (const Partition& partition : warehouse.catalog().FindPartitions(name, values))
      lines.push_back(DocumentText(partition));
    for (const Partition& partition : warehouse.catalog().ListPartitions(name))
      lines.push_back(partition.location.ToString());
    for (const FileInfo& file : warehouse.files().ListDataFiles(table->location)) {
      lines.push_back(file.path.ToString() + ' ' + std::to_string(file.size_bytes) + ' ' +
                      warehouse.files().ReadAll(file.path));
    }
    return lines;
  }

  enum class Write { kAppend, kOverwrite, kReplacePartition, kDropPartition, kDrop, kRename };

  // New files take the names of those that they replace.
  void Run(Warehouse& warehouse, Write write, const TableName& name, const std::string& key,
           bool skips_trash = false) {
    const TableName& other = name == t ? u : t;
    Catalog& catalog = warehouse.catalog();
    std::vector<Resource> resources = {TableResource(name)};
    if (write == Write::kRename) resources.push_back(TableResource(other));
    Transaction transaction(warehouse.store(), resources, {});
    if (skips_trash) transaction.SkipTrash();
    const Path root = warehouse.DefaultLocation("default");
    Table table = {.name = name,
                   .columns = SchemaOf("v:string"),
                   .partition_columns = SchemaOf("p:string"),
                   .format = StorageFormat::Of(FileFormat::kText),
                   .location = root / name.table};
    const std::string version = std::to_string(++versions);
    table.properties["version"] = version;
    const Path folder = table.location / ("p=" + key);
    if (write == Write::kDrop || write == Write::kRename) {
      if (!catalog.FindTable(name) || (write == Write::kRename && catalog.FindTable(other))) return;
      transaction.Change(DropTable{name});
      if (write == Write::kDrop) transaction.Remove(table.location);
      if (write == Write::kRename) {
        transaction.Move(table.location, root / other.table);
        table.name = other;
        table.location = root / other.table;
        transaction.Change(PutTable{table});
        for (Partition& partition : catalog.ListPartitions(name)) {
          partition.location = table.location / partition.location.Name();
          transaction.Change(PutPartition{other, partition});
        }
      }
      return transaction.Commit();
    }
    transaction.MakeFolder(table.location);
    transaction.Change(PutTable{table});
    if (write == Write::kOverwrite) transaction.Empty(folder);
    if (write == Write::kReplacePartition || write == Write::kDropPartition)
      transaction.Remove(folder);
    if (write == Write::kDropPartition) {
      transaction.Change(DropPartition{name, {key}});
      return transaction.Commit();
    }
    const Path staged = transaction.NewStagingFolder(table.location);
    warehouse.files().Append(staged / "0", "rows of commit " + version);
    if (write == Write::kReplacePartition) {
      transaction.Move(staged, folder);
    } else {
      transaction.Move(staged / "0", folder / (write == Write::kAppend ? version : "0"));
    }
    transaction.Change(PutPartition{
        name, {{key}, table.columns, table.format, folder, Statistics{.rows = versions}}});
    transaction.Commit();
  }

  void Fill(Warehouse& warehouse) {
    for (const char* key : {"a", "b"}) Run(warehouse, Write::kOverwrite, t, key);
  }

  static Rows Leftovers(const Warehouse& warehouse) {
    Rows names;
    const Store& store = warehouse.store();
    for (const char* folder : {"locks/readers", "journal", "trash"}) {
      for (const FileInfo& entry : store.files.List(store.control_folder / folder))
        names.push_back(entry.path.ToString());
    }
    return names;
  }

  const TableName t = {"default", "t"};
  const TableName u = {"default", "u"};
  int versions = 0;
  TemporaryFolder home;
};

TEST_F(ReadSnapshotTest, EachReaderKeepsItsMomentThroughAnyCommits) {
  Warehouse warehouse(Impatient(home.path()));
  struct Reader {
    TableName name;
    Rows contents;
    std::unique_ptr<ReadSnapshot> snapshot;
  };
  std::array<Reader, 4> readers;
  std::mt19937 random(11);
  int restores = 0;
  for (int round = 0; round < 300; ++round) {
    const TableName& name = random() % 2 == 0 ? t : u;
    const std::vector<TrashEntry> trash = ListTrash(warehouse.store());
    if (const auto choice = random() % 10; choice < 6) {
      Run(warehouse, static_cast<Write>(choice), name, std::to_string(random() % 3),
          /*skips_trash=*/random() % 3 == 0);
    } else if (choice == 6) {
      PurgeTrash(warehouse.store(), trash);
    } else if (choice == 7 && !trash.empty()) {
      try {
        Restore(warehouse, trash.front(), /*force=*/true);
        ++restores;
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), testing::HasSubstr("cannot restore"));
      }
    } else {
      readers[random() % readers.size()] = {
          name, Contents(warehouse, name), std::make_unique<ReadSnapshot>(warehouse.store(), name)};
    }
    for (const Reader& reader : readers) {
      if (!reader.snapshot) continue;
      ASSERT_EQ(Contents(warehouse.AsOf(*reader.snapshot), reader.name), reader.contents) << round;
    }
  }
  EXPECT_GT(restores, 5);
  PurgeTrash(warehouse.store(), ListTrash(warehouse.store()));
  readers = {};
  EXPECT_EQ(Leftovers(warehouse), Rows());
}

TEST_F(ReadSnapshotTest, AReaderThatStallsAtAnyStepHoldsUpNoCommit) {
  for (const bool is_distant : {false, true}) {
    const TemporaryFolder own_home;
    const Settings settings = Impatient(own_home.path());
    const auto open = [&](const std::function<void()>& hook) {
      return std::make_unique<HookedFileSystem>(settings, hook, is_distant);
    };
    Warehouse writer(settings, open([] {}));
    Fill(writer);
    int steps_left = -1;
    Warehouse reader(settings, open([&] {
                       if (steps_left-- != 0) return;
                       Run(writer, Write::kDrop, t, "", /*skips_trash=*/true);
                       Fill(writer);
                     }));
    for (int step = 0; steps_left < 0; ++step) {
      const Rows before = Contents(writer, t);
      steps_left = step;
      Rows found;
      bool had_stalled_at_start = false;
      {
        const ReadSnapshot snapshot(reader.store(), t);
        had_stalled_at_start = steps_left < 0;
        found = Contents(reader.AsOf(snapshot), t);
      }
      ASSERT_THAT(found,
                  testing::AnyOf(before, had_stalled_at_start ? Contents(writer, t) : before))
          << "step " << step;
      ASSERT_TRUE(steps_left < 0 || step > 10);
    }
    EXPECT_EQ(Leftovers(writer), Rows());
  }
}

TEST_F(ReadSnapshotTest, AWriterThatFailsOrDiesAtAnyStepLeavesTheReaderItsFiles) {
  const Settings settings = Impatient(home.path());
  Warehouse reader(settings);
  Fill(reader);
  for (const bool dies : {false, true}) {
    for (int step = 0, steps_left = -1; steps_left < 0; ++step) {
      ASSERT_LT(step, 1000) << "the commit never finishes";
      const Rows before = Contents(reader, t);
      const ReadSnapshot snapshot(reader.store(), t);
      steps_left = INT_MAX;
      Warehouse writer(settings, std::make_unique<HookedFileSystem>(settings, [&] {
                         --steps_left;
                         if (steps_left == -1 || (dies && steps_left < 0))
                           throw Error({.cause = "the disk failed"});
                       }));
      steps_left = step;
      testing::internal::CaptureStderr();
      try {
        Run(writer, Write::kOverwrite, t, "a", /*skips_trash=*/true);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("the disk failed"));
      }
      Rows found;
      EXPECT_NO_THROW(found = Contents(reader.AsOf(snapshot), t)) << "step " << step;
      Recover(reader.store(), {});
      testing::internal::GetCapturedStderr();
      ASSERT_EQ(found, before) << "step " << step;
    }
  }
  EXPECT_EQ(Leftovers(reader), Rows());
}

TEST_F(ReadSnapshotTest, AReaderWaitsOnlyForWhatIsBeingPublished) {
  const Settings settings = Impatient(home.path());
  Warehouse reader(settings);
  Fill(reader);
  Run(reader, Write::kOverwrite, u, "a");
  const Rows before = Contents(reader, t);
  const ReadSnapshot snapshot(reader.store(), t);
  const Path table = reader.DefaultLocation("default") / "t";
  bool has_checked = false;
  Warehouse writer(settings, std::make_unique<HookedFileSystem>(settings, [&] {
                     if (reader.files().Exists(table / "p=a/0") || std::exchange(has_checked, true))
                       return;
                     const auto names_writer = FailsWith("pid " + std::to_string(getpid()));
                     EXPECT_THAT([&] { ReadSnapshot(reader.store(), t); }, names_writer);
                     EXPECT_THAT([&] { snapshot.files().Open(table / "p=a/0"); }, names_writer);
                     EXPECT_EQ(snapshot.files().ReadAll(table / "p=b/0"), "rows of commit 2");
                     EXPECT_NO_THROW(ReadSnapshot(reader.store(), u));
                   }));
  Run(writer, Write::kOverwrite, t, "a");
  EXPECT_TRUE(has_checked);
  EXPECT_EQ(Contents(reader.AsOf(snapshot), t), before);
}

TEST_F(ReadSnapshotTest, FilesThatWereKeptAndAreGoneAreAnError) {
  Warehouse warehouse(Impatient(home.path()));
  Fill(warehouse);
  const ReadSnapshot snapshot(warehouse.store(), t);
  Run(warehouse, Write::kReplacePartition, t, "a");
  warehouse.files().Remove(warehouse.store().control_folder / "trash");
  EXPECT_THAT([&] { Contents(warehouse.AsOf(snapshot), t); }, FailsWith("now it is gone"));
}

TEST_F(ReadSnapshotTest, NothingIsKeptForAReaderOfAnotherTable) {
  Warehouse warehouse(Impatient(home.path()));
  Fill(warehouse);
  Run(warehouse, Write::kOverwrite, u, "a");
  const ReadSnapshot snapshot(warehouse.store(), u);
  const Rows before = Leftovers(warehouse);
  Run(warehouse, Write::kDrop, t, "", /*skips_trash=*/true);
  EXPECT_EQ(Leftovers(warehouse), before);
}

}  // namespace
}  // namespace forage
