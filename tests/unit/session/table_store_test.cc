#include "warehouse/table_store.h"

#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <utility>

#include "hiveql/analysis/translator.h"
#include "hiveql/statements/statement.h"
#include "session/session.h"
#include "support/errors.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"

// A third kind of table, which no other code knows, must work through its TableStore alone.
namespace forage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// As in a table format with snapshots, a property names the present version of the rows.
constexpr const char* kVersionProperty = "version";

std::vector<std::vector<Batch>>& Versions() {
  static std::vector<std::vector<Batch>> versions(1);
  return versions;
}

const std::vector<Batch>& BatchesOf(const Table& table) {
  return Versions().at(std::stoul(table.properties.at(kVersionProperty)));
}

// How many of the next writes another program gets ahead of.
int& ConflictsToCome() {
  static int count = 0;
  return count;
}

class OneBatchReader : public BatchReader {
 public:
  explicit OneBatchReader(Batch batch) : batch_(std::move(batch)) {}
  Batch Next() override { return std::exchange(batch_, nullptr); }

 private:
  Batch batch_;
};

class VersionScan : public StoreScan {
 public:
  explicit VersionScan(const hiveql::QueryScan& scan)
      : batches_(BatchesOf(scan.table)),
        used_columns_(scan.used_columns),
        predicate_(scan.row_predicate.ToSql()) {}

  std::size_t SplitCount() const override { return batches_.size(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index,
                                         const std::vector<std::size_t>& columns) override {
    std::vector<int> wanted;
    wanted.reserve(columns.size());
    for (const std::size_t column : columns) {
      wanted.push_back(static_cast<int>(used_columns_[column]));
    }
    return std::make_unique<OneBatchReader>(*batches_[index]->SelectColumns(wanted));
  }

  std::optional<std::int64_t> SizeBytes() const override { return 0; }
  std::optional<std::int64_t> EstimatedRows() const override { return std::nullopt; }
  std::string Description() const override { return "memory where " + predicate_; }
  std::vector<std::string> Notes() const override { return {}; }

 private:
  std::vector<Batch> batches_;
  std::vector<std::size_t> used_columns_;
  std::string predicate_;
};

class VersionWrite : public StoreWrite {
 public:
  VersionWrite(Transaction& transaction, const TableWrite& write)
      : transaction_(transaction), table_(write.table) {
    if (write.replace == Replace::kNothing) batches_ = BatchesOf(table_);
  }

  std::unique_ptr<BatchWriter> NewWriter() override {
    return std::make_unique<CallbackWriter>(
        [this](const Batch& batch, std::int64_t) { batches_.push_back(batch); });
  }

  void Stage() override {
    if (ConflictsToCome() > 0) {
      --ConflictsToCome();
      throw CommitConflict({.cause = "lost"});
    }
    table_.properties[kVersionProperty] = std::to_string(Versions().size());
    Versions().push_back(batches_);
    transaction_.Change(PutTable{table_});
  }

  WriteSummary Summary() const override { return {}; }

 private:
  Transaction& transaction_;
  Table table_;
  std::vector<Batch> batches_;
};

class VersionStore : public TableStore {
 public:
  const StorageHandler* handler() const override { return &handler_; }

  std::unique_ptr<StoreScan> OpenScan(const Settings&, FileSystem&, Catalog&,
                                      const hiveql::QueryScan& scan,
                                      std::vector<Partition>) const override {
    return std::make_unique<VersionScan>(scan);
  }
  TableReport Inspect(Warehouse&, const Table& table) const override { return {.table = table}; }

  void CheckWrite(const StoreContext&, const TableWrite&) const override {}
  WriteOrder OrderOfWrites(const StoreContext&) const override { return WriteOrder::kExact; }
  std::unique_ptr<StoreWrite> OpenWrite(const StoreContext&, Transaction& transaction,
                                        TableWrite write, bool) const override {
    return std::make_unique<VersionWrite>(transaction, write);
  }

  void Define(const hiveql::CreateTable&, const Table*, Table& table) const override {
    table.properties[kVersionProperty] = "0";
  }
  void Create(const StoreContext&, Transaction& transaction, const hiveql::CreateTable&,
              Table& table, const std::function<void()>& commit) const override {
    transaction.MakeFolder(table.location);
    commit();
  }
  void Rename(const StoreContext&, Transaction&, Table&,
              const std::function<Path()>&) const override {}
  void AlterProperties(const StoreContext&, const Table&, Table&) const override {}
  std::vector<Path> FoldersToDrop(Warehouse&, const FolderGuard&,
                                  const Table& table) const override {
    return {table.location};
  }
  std::vector<std::string> InternalProperties() const override { return {kVersionProperty}; }

 private:
  StorageHandler handler_ = {"Memory", "test.Handler", "MEMORY", "test.SerDe", true};
};

class ThirdStore : public testing::Test, public SessionOutput {
 protected:
  ThirdStore() {
    static const VersionStore kStore;
    RegisterTableStore(kStore);
    Run("CREATE TABLE t (k int, v string) STORED BY memory; INSERT INTO t VALUES (1, 'a')");
  }

  std::vector<std::string> Run(const std::string& script) {
    session_.RunScript(script);
    return std::exchange(lines_, {});
  }

  Warehouse& warehouse() { return warehouse_; }

  std::int64_t Rows(Source& rows, const std::vector<std::string>&, std::string_view) override {
    const auto reader = rows.OpenSplit(0);
    while (const Batch batch = reader->Next()) AddShownRows(rows.schema(), *batch, lines_);
    return std::ssize(lines_);
  }
  void List(const Listing& listing, std::string_view) override {
    lines_.push_back(listing.hive_text);
  }
  void Text(std::string_view) override {}
  void Report(std::string_view) override {}
  void Warn(std::string_view) override {}
  bool WantsProgress() const override { return false; }

 private:
  TemporaryFolder home_;
  Warehouse warehouse_{DefaultSettings(home_.path())};
  Session session_{warehouse_, *this};
  std::vector<std::string> lines_;
};

TEST_F(ThirdStore, IsWrittenAndReadBesideNativeTables) {
  Run("CREATE TABLE plain AS SELECT k + 1 AS k, v FROM t;"
      "FROM plain INSERT INTO t SELECT k, v INSERT INTO plain SELECT k * 2, v");
  EXPECT_THAT(Run("SELECT k FROM t ORDER BY k"), ElementsAre("1", "2"));
  EXPECT_THAT(Run("SELECT t.k FROM t JOIN plain ON t.k = plain.k"), ElementsAre("2"));
  Run("INSERT OVERWRITE TABLE t SELECT 7, NULL");
  EXPECT_THAT(Run("SELECT k FROM t WHERE v IS NULL"), ElementsAre("7"));
  EXPECT_THAT(Run("EXPLAIN SELECT v FROM t WHERE k > 5"),
              ElementsAre(testing::ContainsRegex("memory where .*c0.*5")));
}

TEST_F(ThirdStore, CommitsWithTheRestOfItsStatement) {
  Run("CREATE TABLE plain (k int)");
  EXPECT_THROW(Run("FROM t INSERT INTO t SELECT k, v "
                   "INSERT INTO plain SELECT if(assert_true(k > 1) IS NULL, k, 0)"),
               Error);
  EXPECT_THAT(Run("SELECT count(*) FROM t"), ElementsAre("1"));
}

TEST_F(ThirdStore, HasAStatementRunAgainAfterAConflict) {
  ConflictsToCome() = 2;
  EXPECT_THAT(Run("INSERT INTO t VALUES (2, 'b'); SELECT k FROM t"), ElementsAre("1", "2"));
  ConflictsToCome() = 5;
  EXPECT_THROW(Run("INSERT INTO t VALUES (3, 'c')"), CommitConflict);
  EXPECT_THAT(Run("SELECT count(*) FROM t"), ElementsAre("2"));
}

TEST_F(ThirdStore, IsCopiedRenamedShownAndDropped) {
  Run("CREATE TABLE twin LIKE t; CREATE TABLE filled STORED BY 'test.Handler' AS SELECT k FROM t;"
      "ALTER TABLE filled RENAME TO moved");
  EXPECT_THAT(Run("SELECT count(*) FROM twin; SELECT k FROM moved"), ElementsAre("0", "1"));
  const Table twin = warehouse().catalog().GetTable({"default", "twin"});
  EXPECT_EQ(FormatLabel(twin), "memory");
  EXPECT_THAT(Run("SHOW CREATE TABLE twin"),
              ElementsAre(testing::AllOf(HasSubstr("'test.Handler'"), HasSubstr("LOCATION"),
                                         testing::Not(HasSubstr("'version'")))));
  EXPECT_TRUE(warehouse().files().Exists(twin.location));
  Run("DROP TABLE twin");
  EXPECT_FALSE(warehouse().files().Exists(twin.location));
}

TEST_F(ThirdStore, RefusesWorkThatIsOnlyForNativeTables) {
  for (const char* statement :
       {"TRUNCATE TABLE t", "LOAD DATA INPATH '/x' INTO TABLE t", "ALTER TABLE t CONCATENATE",
        "ALTER TABLE t ADD COLUMNS (w int)", "ALTER TABLE t SET FILEFORMAT ORC",
        "ANALYZE TABLE t COMPUTE STATISTICS"}) {
    EXPECT_THAT([&] { Run(statement); }, FailsWith("which is stored in Memory")) << statement;
  }
  EXPECT_THAT([&] { Run("INSERT OVERWRITE DIRECTORY '/d' STORED BY memory SELECT 1"); },
              FailsWith("this needs files"));
}

}  // namespace
}  // namespace forage
