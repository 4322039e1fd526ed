#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "connectors/mysql/binlog/cascade.h"
#include "connectors/mysql/binlog/ddl/alter.h"
#include "connectors/mysql/binlog/events/gtid_set.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::binlog {
namespace {

constexpr const char* kCreation =
    "CREATE TABLE t (id INT NOT NULL, n SMALLINT UNSIGNED, price DECIMAL(5,2) DEFAULT '1.5', "
    "name VARCHAR(9), note TEXT, kind SET('a','b'), PRIMARY KEY (id), KEY by_n (n)) CHARSET=utf8";

// Each column as OLD>NEW:TYPE, or why the table is reloaded.
std::string Altered(const std::string& changes) try {
  const std::string sql = "ALTER TABLE t " + changes;
  const AlteredTable altered = Alter(*ParseStatement(kCreation, {}, "db").definition,
                                     ParseStatement(sql, {}, "db").alteration);
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < altered.old_names.size(); ++i) {
    const Column column = altered.definition.columns[i].HiveColumn();
    shown.push_back(altered.old_names[i] + '>' + column.name + ':' + column.type.ToString());
  }
  return Join(shown, " ");
} catch (const Error& error) {
  return "reload: " + error.text().cause;
}

std::string TablesIn(const std::string& sql, Dialect dialect = {}) {
  std::vector<std::string> names;
  for (const TableName& name : ParseStatement(sql, dialect, "db").tables)
    names.push_back(name.Text());
  return Join(names, " ");
}

TEST(BinlogDdl, ColumnsAreKnownByTheirOldNames) {
  EXPECT_EQ(Altered("CHANGE n price INT, CHANGE price n DECIMAL(7,2) FIRST, DROP note, DROP kind, "
                    "ADD note DATE AFTER n, RENAME COLUMN NAME TO `a``b`"),
            "price>n:decimal(7,2) >note:date id>id:int n>price:int name>a`b:string");
}

TEST(BinlogDdl, ChangesThatKeepEveryValueAreFollowed) {
  for (const char* change :
       {"MODIFY id BIGINT", "MODIFY n MEDIUMINT", "MODIFY name TEXT CHARSET utf8mb4",
        "MODIFY kind SET('c','a','b')", "CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
        "ADD (a JSON, b TIMESTAMP(3) NULL DEFAULT NULL, INDEX (b))", "DROP INDEX by_n",
        "ENGINE=InnoDB COMMENT 'DROP id' ROW_FORMAT=DYNAMIC, ALGORITHM=COPY",
        "ALTER price SET DEFAULT -2.5", "ADD c INT /* 99999 NOT NULL */ # DEFAULT 1",
        "ADD FOREIGN KEY (n) REFERENCES u (id) ON DELETE RESTRICT", "PARTITION BY HASH (id)"}) {
    EXPECT_THAT(Altered(change), testing::StartsWith("id>id")) << change;
  }
}

TEST(BinlogDdl, OtherChangesAskForAReload) {
  for (const char* change : {"ADD c INT DEFAULT 0",
                             "ADD c INT /*!50100 NOT NULL */",
                             "ADD c TIMESTAMP",
                             "ADD c INT AS (n)",
                             "MODIFY n SMALLINT",
                             "MODIFY id INT UNSIGNED",
                             "MODIFY n INT NOT NULL",
                             "MODIFY id INT AUTO_INCREMENT",
                             "MODIFY price DECIMAL(6,1)",
                             "MODIFY name VARCHAR(8)",
                             "MODIFY name CHAR(9)",
                             "MODIFY name VARCHAR(9) CHARSET latin1",
                             "MODIFY note TINYTEXT",
                             "MODIFY kind SET('b','a')",
                             "CHARSET=gbk, MODIFY name VARCHAR(9)",
                             "DROP id",
                             "DROP PRIMARY KEY",
                             "DROP missing",
                             "ENGINE=BLACKHOLE",
                             "TRUNCATE PARTITION p",
                             "REORGANIZE PARTITION p INTO (PARTITION q VALUES IN (1))",
                             "IMPORT TABLESPACE",
                             "ADD SYSTEM VERSIONING",
                             "ADD c ENUM('😀') CHARSET utf8mb4",
                             "SOMETHING NEW"}) {
    EXPECT_THAT(Altered(change), testing::StartsWith("reload: ")) << change;
  }
}

TEST(BinlogDdl, AParentsKeyKeepsItsPlaceUnlessAColumnBeforeItMoves) {
  const Cascade cascade = Cascade::Of({.parent_columns = {"N"}, .updates_on_update = true},
                                      ParseStatement(kCreation, {}, "db").definition);
  EXPECT_THAT(cascade.places, testing::ElementsAre(1));
  const auto keeps = [&](const std::string& change) {
    const std::string sql = "ALTER TABLE t " + change;
    return cascade.KeepsPlaces(ParseStatement(sql, {}, "db").alteration);
  };
  for (const char* change : {"ADD c INT AFTER n", "DROP note", "MODIFY id BIGINT",
                             "MODIFY note TEXT AFTER price", "ALTER id SET DEFAULT 1"}) {
    EXPECT_TRUE(keeps(change)) << change;
  }
  for (const char* change : {"ADD c INT AFTER ID", "ADD c INT FIRST", "DROP id", "SOMETHING NEW",
                             "MODIFY id INT AFTER note", "CHANGE n m INT"}) {
    EXPECT_FALSE(keeps(change)) << change;
  }
}

TEST(BinlogDdl, AStatementNamesTheTablesThatItWrites) {
  EXPECT_EQ(TablesIn("REPLACE LOW_PRIORITY INTO sums.1st SELECT * FROM t"), "sums.1st");
  EXPECT_EQ(TablesIn("/* t */ DELETE FROM `a.b` WHERE id IN (SELECT id FROM t)"), "db.a.b");
  EXPECT_EQ(TablesIn("UPDATE a, x . b SET v = 'FROM t'"), "db.a x.b");
  EXPECT_EQ(TablesIn("LOAD DATA INFILE 'TABLE u' INTO TABLE t"), "db.t");
  EXPECT_EQ(TablesIn(R"(TRUNCATE "x"."y")", {.sql_mode = 4}), "x.y");
  EXPECT_EQ(TablesIn("DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t"), "");
  EXPECT_EQ(TablesIn("GRANT SELECT ON t TO u"), "");
  EXPECT_EQ(TablesIn("UNHEARD t"), "db.UNHEARD db.t");
}

TEST(BinlogDdl, AnyTextIsReadOrRefused) {
  const std::vector<std::string> words = Split(
      ReplaceAll(
          std::string(kCreation) +
              " ADD DROP MODIFY CHANGE RENAME TO ALTER COLUMN FIRST AFTER IF EXISTS /*! */ /* "
              "-- ' \" ` \\ . , , , CONVERT CHARACTER SET binary BIT(65) ENUM( FLOAT(30) AS "
              "CONSTRAINT UNIQUE FOREIGN REFERENCES PARTITION LIKE 1e 0.5 b'1' \xE6 id n name",
          "(", " ( "),
      ' ');
  const std::vector<std::string> starts = {"ALTER TABLE t ", "CREATE TABLE t (", "RENAME TABLE ",
                                           ""};
  const TableDefinition table = *ParseStatement(kCreation, {}, "db").definition;
  std::mt19937 random(1);
  int followed = 0;
  for (int round = FuzzRounds(3000); round > 0; --round) {
    std::string sql = starts[random() % starts.size()];
    for (auto count = random() % 12; count > 0; --count)
      sql += words[random() % words.size()] + ' ';
    const Statement statement = ParseStatement(sql, {random() % 8, random() % 2 == 0}, "db");
    try {
      const AlteredTable altered = Alter(table, statement.alteration);
      ASSERT_EQ(altered.old_names.size(), altered.definition.columns.size()) << sql;
      followed += statement.kind == Statement::Kind::kAlterTable ? 1 : 0;
    } catch (const Error&) {
      ASSERT_EQ(statement.kind, Statement::Kind::kAlterTable) << sql;
    }
  }
  EXPECT_GT(followed, 0);
}

TEST(Gtids, ASetHoldsExactlyWhatWasAdded) {
  const std::string uuid = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  std::mt19937 random(2);
  for (int round = FuzzRounds(100); round > 0; --round) {
    std::array<GtidSet, 2> sets;
    std::array<std::set<std::string>, 2> added;
    const auto gtid_of = [&](std::uint64_t n) {
      return Gtid{n % 2 == 0 ? uuid : uuid + ":x", n / 2 + 1};
    };
    for (int i = 0; i < 60; ++i) {
      const Gtid gtid = gtid_of(random() % 40);
      sets[i % 2].Add(gtid);
      added[i % 2].insert(gtid.Text());
    }
    const GtidSet both = GtidSet::Parse(sets[0].Intersection(sets[1]).Text());
    EXPECT_TRUE(sets[0].Contains(both) && sets[1].Contains(both));
    for (int n = 0; n < 40; ++n) {
      const Gtid gtid = gtid_of(n);
      ASSERT_EQ(both.Contains(gtid),
                added[0].contains(gtid.Text()) && added[1].contains(gtid.Text()));
    }
  }
  EXPECT_EQ(GtidSet::Parse(uuid + ":1-2:3:x:5,\n").Text(), uuid + ":1-3," + uuid + ":x:5");
  EXPECT_EQ(GtidSet::Parse("0-1-9,1-1-4").Intersection(GtidSet::Parse("0-2-7")).Text(), "0-2-7");
  EXPECT_THAT([] { GtidSet::Parse("0-1"); }, FailsWith("not a part of a GTID set"));
}

}  // namespace
}  // namespace forage::binlog
