#include "connectors/hbase/store/key_ranges.h"

#include <gtest/gtest.h>

#include <random>

#include "connectors/hbase/store/hbase_store.h"
#include "connectors/hbase/store/mapped_table.h"
#include "engine/queries.h"
#include "support/fuzz_rounds.h"

namespace forage {
namespace {

// `mapped` is said to be in HBase. `t` holds every short key in a file.
class KeyNarrowing : public Queries {
 protected:
  std::optional<Table> FindTable(const TableName& name) override {
    if (name.table != "mapped") return Queries::FindTable(name);
    RegisterTableStore(hbase::HBaseStore());
    const StorageHandler& handler = *hbase::HBaseStore().handler();
    return Table{.name = name,
                 .columns = {{"k", {TypeKind::kString}}, {"v", {TypeKind::kString}}},
                 .format = {.serde = handler.serde},
                 .properties = {{kStorageHandlerProperty, handler.class_name}}};
  }

  std::vector<hbase::KeyRange> RangesOf(const std::string& sql) {
    const hiveql::QueryScan scan = Translate(sql).scans.at(0);
    return hbase::KeyRangesOf(scan.row_predicate, hbase::MappingOf(scan.table));
  }

  std::string AnyOf(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }

  std::string Literal() { return '"' + AnyOf(letters_) + AnyOf(letters_) + '"'; }

  std::string Condition(int depth) {
    const std::string column = AnyOf({"k", "k", "k", "k", "v", "upper(k)"});
    const std::string symbol = AnyOf({"=", "<", "<=", ">", ">=", "!=", "<=>", "LIKE"});
    switch (random_() % (depth > 0 ? 8 : 4)) {
      case 0:
        return fmt::format("{} {} {}", column, symbol, Literal());
      case 1:
        return fmt::format("{} {} {}", Literal(), symbol, column);
      case 2:
        return fmt::format("{} BETWEEN {} AND {}", column, Literal(), Literal());
      case 3:
        return fmt::format("{} IN ({}, {})", column, Literal(), Literal());
      case 4:
        return fmt::format("NOT ({})", Condition(depth - 1));
      default:
        return fmt::format("({}) {} ({})", Condition(depth - 1), AnyOf({"AND", "OR"}),
                           Condition(depth - 1));
    }
  }

  const std::vector<std::string> letters_ = {"", "a", "b", "'", "%", "_", "é", "中"};
  std::mt19937 random_{9};
};

TEST_F(KeyNarrowing, FollowsConditionsThroughSubqueries) {
  using Ranges = std::vector<hbase::KeyRange>;
  EXPECT_EQ(
      RangesOf("select * from (select k id from mapped) s where id like 'ab%' and id > 'abc'"),
      (Ranges{{"abc", "ac"}}));
  EXPECT_EQ(RangesOf("select * from (select k from mapped limit 5) s where k = 'a'"), Ranges(1));
  EXPECT_EQ(RangesOf("select * from mapped where k = 'a' and k = 'b'"), Ranges());
}

TEST_F(KeyNarrowing, NeverLeavesOutARowThatPasses) {
  const std::string letters = "(select explode(array(\"" + Join(letters_, "\", \"") + "\")) x)";
  StoreQuery(
      "t", FileFormat::kOrc,
      fmt::format("select concat(a.x, b.x, c.x) k, b.x v from {0} a, {0} b, {0} c", letters));
  const int rounds = FuzzRounds(60);
  for (std::int64_t round = 0; round < rounds; ++round) {
    const std::string condition = Condition(2);
    const auto ranges = RangesOf("select k from mapped where " + condition);
    for (const std::string& key : Select("select k from t where " + condition)) {
      const auto holds = [&](const hbase::KeyRange& range) {
        return range.start <= key && (range.end.empty() || key < range.end);
      };
      ASSERT_EQ(std::ranges::count_if(ranges, holds), 1) << key << " in " << condition;
    }
  }
}

}  // namespace
}  // namespace forage
