#include <gmock/gmock.h>

#include "fake_resolver.h"
#include "hiveql/analysis/change_query.h"
#include "hiveql/statements/script.h"
#include "support/errors.h"

namespace forage::hiveql {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

ChangeRows ParsedChange(const std::string& text) {
  return std::get<ChangeRows>(ParseStatement({text}));
}

ChangeQuery TranslatedChange(const std::string& text) {
  FakeResolver resolver;
  return TranslateChange(ParsedChange(text), resolver);
}

QueryScan TargetScanOf(const std::string& text) {
  const ChangeQuery change = TranslatedChange(text);
  return change.query.scans.at(change.target_scan);
}

TEST(ParseChangeRows, ReadsAliasesAndClauses) {
  EXPECT_EQ(ParsedChange("update d.t set a = 1").alias, "t");
  EXPECT_EQ(ParsedChange("update t x set x.a = b = 1").actions[0].columns[0].text, "a");
  const ChangeRows merge = ParsedChange(
      "with s (a) as (select 1), r as (select 2) merge into t as x using s on x.a = s.a "
      "when matched and s.a > 0 then delete when matched then update set * "
      "when not matched by source then delete when not matched then insert (a) values (1)");
  EXPECT_EQ(merge.with.size(), 2);
  ASSERT_EQ(merge.actions.size(), 4);
  EXPECT_TRUE(merge.actions[0].condition && merge.actions[1].copies_source);
  EXPECT_EQ(merge.actions[2].when, RowAction::When::kNotMatchedBySource);
  EXPECT_EQ(merge.actions[3].kind, RowAction::Kind::kInsert);
}

TEST(ParseChangeRows, IsToldFromQueriesAndCommands) {
  EXPECT_TRUE(std::holds_alternative<Query>(
      ParseStatement({"with s as (select 1) select count(*) `merge`, max(a) update from s"})));
  EXPECT_EQ(CommandWord("DELETE JARS a.jar"), "delete");
  EXPECT_EQ(CommandWord("delete\nfrom jars"), "");
}

TEST(ParseChangeRows, RefusesWhatItCannotDo) {
  const std::string merge = "merge into t using s on true when ";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"delete t", "expected FROM"},
           {"delete from t partition (p = 1)", "PARTITION"},
           {"update t set a = 1 from s", "use MERGE"},
           {"update t set s.f = 1", "whole column"},
           {merge + "matched then insert *", "UPDATE or DELETE"},
           {merge + "not matched then delete", "INSERT"},
           {merge + "not matched by source then update set *", "a column name"},
           {merge + "matched then delete when matched and a then delete", "no row can reach"}}) {
    EXPECT_THAT([&] { ParsedChange(text); }, FailsWith(message)) << text;
  }
}

TEST(TranslateChange, ReadsOnlyTheColumnsThatItNeeds) {
  EXPECT_THAT(TargetScanOf("delete from t where name = 'a'").used_columns, ElementsAre(1));
  EXPECT_THAT(TargetScanOf("update t set id = hour").used_columns, ElementsAre(4));
  EXPECT_THAT(TranslatedChange("update t set id = hour").carried_columns,
              ElementsAre(ElementsAre(1, 2, 3, 4)));
  const QueryScan scan = TargetScanOf(
      "merge into t using u on t.id = u.id and u.id in (select id from t) "
      "when matched then update set * when not matched then insert *");
  EXPECT_THAT(scan.used_columns, ElementsAre(0));
  EXPECT_TRUE(scan.uses_file_name && scan.uses_row_position);
}

TEST(TranslateChange, PrunesTheTargetUnlessUnmatchedRowsChange) {
  const std::string merge = "merge into t using u on t.id = u.id and t.dt = 'a' when not matched ";
  EXPECT_THAT(TargetScanOf(merge + "then insert *").partition_predicate, testing::HasSubstr("'a'"));
  EXPECT_THAT(TargetScanOf(merge + "by source then delete").partition_predicate, IsEmpty());
}

TEST(TranslateChange, KnowsADeleteOfWholePartitions) {
  for (const char* where : {"", "where dt = 'a' or hour > 3"}) {
    EXPECT_TRUE(TranslatedChange(std::string("delete from t ") + where).deletes_whole_partitions);
  }
  for (const char* where : {"dt = 'a' and id = 1", "hour < rand()", "dt in (select dt from u)",
                            "dt = 'a' and row__position = 0"}) {
    EXPECT_FALSE(
        TranslatedChange(std::string("delete from t where ") + where).deletes_whole_partitions);
  }
  EXPECT_FALSE(TranslatedChange("update t set id = 1").deletes_whole_partitions);
}

}  // namespace
}  // namespace forage::hiveql
