#include <gtest/gtest.h>

#include <set>

#include "base/parallel.h"
#include "random_rows.h"
#include "rendering.h"
#include "support/errors.h"

namespace forage {
namespace {

const Schema& EveryKindOfColumn() {
  static const Schema schema =
      SchemaOf(std::string(kScalarColumns) +
               "; a array<string>; m map<string,array<int>>;"
               "r array<struct<n:decimal(7,2),t:struct<s:string,ts:timestamp>>>");
  return schema;
}

std::vector<std::string> Computed(const std::string& expression, const Batch& batch) {
  const auto translated = Translated(expression, EveryKindOfColumn());
  const Calculator calculator(SettingsInZone("Europe/Berlin"), EveryKindOfColumn(), {translated});
  return RenderedRows({{"value", translated.type}}, calculator.Compute(batch));
}

TEST(Calculator, EveryValueComesBackAsItWentIn) {
  const Schema& schema = EveryKindOfColumn();
  std::vector<hiveql::TranslatedExpression> columns;
  columns.reserve(schema.size());
  for (const Column& column : schema) columns.push_back(Translated(column.name, schema));
  const Calculator calculator(SettingsInZone("UTC"), schema, columns);
  ParallelFor(3, 2, [&](std::size_t seed) {
    const Batch batch = RandomRows(static_cast<int>(seed)).Make(schema, 2100)->Slice(seed * 999);
    EXPECT_EQ(RenderedRows(schema, calculator.Compute(batch)), RenderedRows(schema, batch));
  });
}

TEST(Calculator, IdentitiesHoldOnRandomColumns) {
  const Batch batch = RandomRows(1).Make(EveryKindOfColumn(), 2100);
  for (const char* identity : {
           "bi + i - i = bi",
           "i * i = cast(cast(i as bigint) * i as int)",
           "bi div i * i + bi % i = bi",
           "d18 * d9 / d9 = d18",
           "(d38 - d38 % d4) % d4 = 0",
           "d38 + d18 - d18 = d38 or d38 != round(d38, 8)",
           "floor(d38) <= d38 and d38 <= ceil(d38) and abs(round(d38) - d38) <= 0.5",
           "cast(cast(d38 as string) as decimal(38,10)) = d38",
           "cast(cast(d as string) as double) = d",
           "cast(d18 as double) = cast(cast(d18 as string) as double)",
           "round(d, 2) = cast(round(cast(d as decimal(38,20)), 2) as double)",
           "cast(cast(ts as string) as timestamp) = ts",
           "date_format(ts, 'yyyy-MM-dd') = cast(to_date(ts) as string)",
           "datediff(date_add(dt, ti), dt) = ti",
           "unix_timestamp(date_format(dt, 'd MMM yyyy'), 'd MMM yyyy') = unix_timestamp(dt)",
           "unix_timestamp(date_format(ts, 'yyyyDDDhhmmssa'), 'yyyyDDDhhmmssa')=cast(ts as bigint)",
           "conv(conv(bi, 10, 36), 36, -10) = cast(bi as string)",
           "concat(substr(s, 1, 3), substr(s, 4)) = s and reverse(reverse(s)) = s",
           "concat_ws(',', split(s, ',')) = s",
           "unbase64(base64(bin)) = bin and unhex(hex(bin)) = bin",
           "decode(encode(s, 'GB18030'), 'GB18030') = s",
           "get_json_object(concat('{\"k\":[\"', s, '\"]}'), '$.k[0]') = s",
           "size(sort_array(a)) = size(a)",
           "hash(sort_array(sort_array(a))) = hash(sort_array(a))",
           "r.t.s[1] <=> r[1].t.s and size(r.n) = size(r)",
           "hash(if(bo, r, array(named_struct('n', d38, 't', r[0].t)))[0].t) = hash(r[0].t)",
           "size(map_keys(m)) = greatest(size(m), 0)",
           "map(s, m)[s]['a'][0] <=> m['a'][0] or s is null",
       }) {
    const std::vector<std::string> verdicts = Computed(identity, batch);
    EXPECT_EQ(std::ranges::count(verdicts, "false"), 0) << identity;
    EXPECT_GT(std::ranges::count(verdicts, "true"), 1000) << identity;
  }
}

TEST(Calculator, RandomValuesAreDrawnOnceForEachRow) {
  const Batch batch = RandomRows(2).Make(EveryKindOfColumn(), 2100);
  EXPECT_THAT(Computed("case floor(rand() * 2) when 0 then 'a' when 1 then 'b' end", batch),
              testing::Each(testing::AnyOf("a", "b")));
  EXPECT_THAT(Computed("nullif(floor(rand() * 2), 0)", batch),
              testing::Not(testing::Contains("0")));
  EXPECT_THAT(Computed("rand() between 0.6 and 0.4", batch), testing::Each("false"));
  const std::vector<std::string> seeded = Computed("rand(42)", batch);
  EXPECT_EQ(seeded[1], "0.6832234717598454");  // java.util.Random's second.
  EXPECT_EQ(std::set(seeded.begin(), seeded.end()).size(), seeded.size());
}

TEST(Calculator, RefusesTextThatIsNotUtf8) {
  const Schema schema = SchemaOf("name string");
  BatchBuilder builder(schema);
  builder.columns()[0].AppendBytes("\xD6\xD0\xCE\xC4");
  const Calculator calculator(SettingsInZone("UTC"), schema, {Translated("upper(name)", schema)});
  EXPECT_THAT([&] { calculator.Compute(builder.Finish(1)); },
              FailsWith("column name: its text is not valid UTF-8"));
}

}  // namespace
}  // namespace forage
