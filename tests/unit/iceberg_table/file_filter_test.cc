#include "iceberg/table/scan/file_filter.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "engine/engine.h"
#include "hiveql/syntax/parser.h"
#include "iceberg/table/scan/field_binder.h"
#include "support/fuzz_rounds.h"
#include "types/column_view.h"
#include "types/value_parse.h"

namespace forage::iceberg {
namespace {

using Texts = std::vector<std::string>;

Value MicrosAt(const std::string& text) {
  return static_cast<std::int64_t>(ParseTimestamp(text).value().ToNanos() / 1000);
}

struct FilteredColumn {
  std::string name;
  Type type;
  std::vector<Value> values;
  Texts transforms;
  Texts operands;  // "{}" is the column.
  Texts constants;
};

std::vector<FilteredColumn> FilteredColumns() {
  const auto whole = [](std::initializer_list<std::int64_t> numbers) {
    return std::vector<Value>(numbers.begin(), numbers.end());
  };
  // New York's clocks went forward at 07:00 UTC on 10 March 2024, and back at 06:00 on 3 November.
  std::vector<Value> times;
  std::vector<Value> nanos;
  Texts time_texts = {
      "'2024-03-10'", "date '2024-11-03'", "date_sub('2024-01-01', 1)",
      "'soon'",       "'1969-12-31'",      "2024",
      "1969",         "'2024-3-10'",       "timestamp '2024-11-03 01:30:00.0000005'"};
  for (const char* text :
       {"1900-01-01 00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00",
        "2023-12-31 23:59:59.999999", "2024-01-01 00:00:00", "2024-01-01 05:00:00",
        "2024-03-10 02:30:00", "2024-03-10 03:00:00", "2024-03-10 06:59:59", "2024-03-10 07:00:00",
        "2024-11-03 01:30:00", "2024-11-03 01:45:00", "2024-11-03 05:30:00", "2024-11-03 05:50:00",
        "2024-11-03 06:00:00", "2024-11-03 06:30:00"}) {
    times.push_back(MicrosAt(text));
    nanos.emplace_back(std::get<std::int64_t>(times.back()) * 1000 +
                       500 * (std::ssize(nanos) % 2 == 0));
    time_texts.push_back(fmt::format("'{}'", text));
  }
  const Texts periods = {"identity", "year", "month", "day", "hour", "bucket[3]"};
  const Texts time_operands = {"{}",
                               "{}",
                               "{}",
                               "to_date({})",
                               "year({})",
                               "cast({} as timestamp)",
                               "cast({} as date)",
                               "month({})",
                               "cast({} as string)"};
  const Texts cuts = {"identity", "bucket[4]", "truncate[7]", "truncate[10]"};
  const Texts number_operands = {"{}",
                                 "{}",
                                 "{}",
                                 "cast({} as bigint)",
                                 "cast({} as double)",
                                 "cast({} as float)",
                                 "cast({} as int)",
                                 "-{}",
                                 "cast({} as decimal(4,1))"};
  const Texts numbers = {"0",
                         "-1",
                         "10",
                         "9.5",
                         "-0.05",
                         "1.25",
                         "'10'",
                         "'010'",
                         "'1.25'",
                         "0.1D",
                         "-0.0D",
                         "-10.0D",
                         "2147483647",
                         "-2147483648",
                         "16777217",
                         "1e300",
                         "9007199254740993",
                         "9007199254740992D",
                         "cast(16777216 as float)",
                         "cast('NaN' as double)",
                         "cast('Infinity' as double)",
                         "0.1",
                         "3 + 4"};
  const std::vector<Value> reals = {0.0,          -0.0,     1.25,      -10.0,       9.5,
                                    std::nan(""), HUGE_VAL, -HUGE_VAL, double{0.1F}};
  return {
      {"i",
       {Kind::kInt},
       whole({0, -1, 7, 9, 10, -10, -11, 16777217, INT32_MIN, INT32_MAX}),
       cuts,
       number_operands,
       numbers},
      {"l",
       {Kind::kLong},
       whole({0, -1, 10, 9007199254740992, 9007199254740993, INT64_MIN, INT64_MAX}),
       cuts,
       number_operands,
       numbers},
      {"m",
       {Kind::kDecimal, 9, 2},
       {Int128{0}, Int128{-5}, Int128{10}, Int128{125}, Int128{950}, Int128{1000}, Int128{-1000}},
       cuts,
       number_operands,
       numbers},
      {"f", {Kind::kFloat}, reals, {"identity"}, number_operands, numbers},
      {"r", {Kind::kDouble}, reals, {"identity"}, number_operands, numbers},
      {"b", {Kind::kBoolean}, whole({0, 1}), {"identity"}, {"{}"}, {"true", "false"}},
      {"d",
       {Kind::kDate},
       whole({-719162, -366, -1, 0, 19722, 19723, 19792, 20030}),
       {"identity", "year", "month", "day", "bucket[3]"},
       time_operands,
       time_texts},
      {"t", {Kind::kTimestamp}, times, periods, time_operands, time_texts},
      {"z", {Kind::kTimestampTz}, times, periods, time_operands, time_texts},
      {"n", {Kind::kTimestampTzNs}, nanos, periods, time_operands, time_texts},
      {"s",
       {Kind::kString},
       {"", "a", "ab", "abc", "abd", "a%", "b", "中", "中文字", "10", "2024-03-10"},
       {"identity", "bucket[4]", "truncate[1]", "truncate[2]"},
       {"{}", "{}", "{}", "upper({})", "cast({} as varchar(1))", "cast({} as char(3))"},
       {"''", "'a'", "'ab'", "'abc'", "'a%'", "'ab%'", "'a_%'", "'%'", "'a\\\\%'", "'中%'",
        "'中文字'", "10", "date '2024-03-10'", "concat('a', 'b')"}},
  };
}

// Files of a few rows each, under a spec for each transform of each column.
class FilteredFiles : public testing::Test {
 protected:
  using Row = std::vector<Value>;

  FilteredFiles() {
    settings_.timezone = "America/New_York";
    metadata_.schemas.resize(1);
    metadata_.specs.resize(1);
    for (const FilteredColumn& column : columns_) {
      const int id = ++metadata_.last_column_id;
      metadata_.schemas[0].fields.push_back({id, column.name, column.type});
      for (const std::string& transform : column.transforms) {
        metadata_.specs.push_back(
            {static_cast<int>(metadata_.specs.size()),
             {{id, ++metadata_.last_partition_id, "p", Transform::Parse(transform)}}});
      }
    }
  }

  template <typename Item>
  const Item& AnyOf(const std::vector<Item>& items) {
    return items[random_() % items.size()];
  }

  void AddRandomFiles() {
    for (const PartitionSpec& spec : metadata_.specs) {
      for (int count = spec.fields.empty() ? 150 : 20; count > 0; --count) {
        std::vector<Row> rows(1 + random_() % 3);
        for (Row& row : rows) {
          for (const FilteredColumn& column : columns_) {
            row.push_back(random_() % 8 == 0 ? Value() : AnyOf(column.values));
          }
        }
        std::erase_if(rows, [&, first = PartitionOf(spec, rows[0])](const Row& row) {
          return TupleLess()(first, PartitionOf(spec, row)) ||
                 TupleLess()(PartitionOf(spec, row), first);
        });
        AddFile(spec, rows, spec.fields.empty() || random_() % 2 == 0);
      }
    }
  }

  PartitionTuple PartitionOf(const PartitionSpec& spec, const Row& row) const {
    PartitionTuple partition;
    for (const PartitionField& field : spec.fields) {
      partition.push_back(
          field.transform.Apply(row[field.source_id - 1], columns_[field.source_id - 1].type));
    }
    return partition;
  }

  void AddFile(const PartitionSpec& spec, const std::vector<Row>& rows, bool has_metrics) {
    DataFile& file = files_.emplace_back(DataFile{
        .spec_id = spec.id, .partition = PartitionOf(spec, rows[0]), .rows = std::ssize(rows)});
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    for (std::size_t i = 0; has_metrics && i < columns_.size(); ++i) {
      std::vector<Value> values;
      values.reserve(rows.size());
      for (const Row& row : rows) values.push_back(row[i]);
      file.metrics.push_back(MetricsOf(values, columns_[i].type));
      file.metrics.back().field_id = static_cast<int>(i + 1);
    }
  }

  static ColumnMetrics MetricsOf(std::vector<Value> values, const Type& type) {
    ColumnMetrics metrics{.value_count = std::ssize(values)};
    metrics.null_count = std::erase_if(values, IsNull);
    const auto nans =
        std::erase_if(values, [](const Value& value) { return value != Value(value); });
    if (type.IsFloating()) metrics.nan_count = nans;
    if (values.empty()) return metrics;
    std::ranges::sort(values,
                      [](auto& left, auto& right) { return std::is_lt(Compare(left, right)); });
    metrics.lower_bound = EncodeValue(values.front(), type);
    metrics.upper_bound = EncodeValue(values.back(), type);
    return metrics;
  }

  // One that lists these two files.
  ManifestFile ManifestOf(const DataFile& first, const DataFile& second) const {
    ManifestFile manifest{.spec_id = first.spec_id};
    const std::vector<Type> types = metadata_.PartitionTypes(metadata_.SpecWithId(first.spec_id));
    for (std::size_t i = 0; i < types.size(); ++i) {
      const ColumnMetrics both = MetricsOf({first.partition[i], second.partition[i]}, types[i]);
      manifest.partitions.push_back(
          {both.null_count > 0, both.nan_count > 0, both.lower_bound, both.upper_bound});
    }
    return manifest;
  }

  std::string RandomCondition(int depth, const FilteredColumn& column) {
    const std::string operand = fmt::format(fmt::runtime(AnyOf(column.operands)), column.name);
    const auto constant = [&] { return random_() % 25 == 0 ? "null" : AnyOf(column.constants); };
    const std::string symbol = AnyOf<std::string>({"=", "=", "<>", "<", "<=", ">", ">=", "<=>"});
    const char* negation = random_() % 3 == 0 ? "NOT" : "";
    switch (random_() % (depth > 0 ? 11 : 8)) {
      case 0:
        return fmt::format("{} {} {}", constant(), symbol, operand);
      case 1:
        return fmt::format("{} {} BETWEEN {} AND {}", operand, negation, constant(), constant());
      case 2:
      case 3:
        return fmt::format("{} {} IN ({}, {})", operand, negation, constant(), constant());
      case 4:
        if (column.name == "s") return fmt::format("{} {} LIKE {}", operand, negation, constant());
        return fmt::format("{} IS {} NULL", operand, negation);
      case 8:
      case 9:
      case 10:
        return fmt::format(
            "{} (({}) {} ({}))", negation, RandomCondition(depth - 1, column),
            random_() % 2 == 0 ? "AND" : "OR",
            RandomCondition(depth - 1, random_() % 2 == 0 ? column : AnyOf(columns_)));
      default:
        return fmt::format("{} {} {}", operand, symbol, constant());
    }
  }

  Batch AllRows() const {
    BatchBuilder builder(ToHiveSchema(metadata_.schema()));
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      for (const Row& row : rows_)
        AppenderOf(row[i], columns_[i].type, settings_.timezone)(builder.columns()[i]);
    }
    return builder.Finish(std::ssize(rows_));
  }

  // What the engine says of each file's rows.
  std::vector<Match> Truth(const hiveql::Expression& condition, const Batch& rows) const {
    const Schema schema = ToHiveSchema(metadata_.schema());
    const Schema verdict = {{"passes", {TypeKind::kBoolean}}};
    const Batch result =
        Calculator(settings_, schema,
                   {hiveql::TranslateExpression(condition, schema, verdict[0].type)})
            .Compute(rows);
    const ColumnView passes = ViewColumns(verdict, *result)[0];
    std::vector<Match> matches;
    std::int64_t row = 0;
    for (const DataFile& file : files_) {
      std::int64_t count = 0;
      for (const std::int64_t end = row + file.rows; row < end; ++row)
        count += !passes.IsNull(row) && passes.Boolean(row) ? 1 : 0;
      matches.push_back(count == 0           ? Match::kNone
                        : count == file.rows ? Match::kAll
                                             : Match::kSome);
    }
    return matches;
  }

  std::vector<Match> Answers(const FileFilter& filter) const {
    std::vector<const DataFile*> files;
    files.reserve(files_.size());
    for (const DataFile& file : files_) files.push_back(&file);
    return filter.Test(files);
  }

  // For one file with no metrics, or with no partition if `transform` is empty.
  Match AnswerFor(const std::string& name, const std::string& transform,
                  const std::vector<Value>& values, const std::string& condition) {
    const std::size_t position = metadata_.schema().PositionOf(name).value();
    const auto spec = std::ranges::find_if(metadata_.specs, [&](const PartitionSpec& spec) {
      if (spec.fields.empty()) return transform.empty();
      return std::cmp_equal(spec.fields[0].source_id, position + 1) &&
             spec.fields[0].transform.ToString() == transform;
    });
    std::vector<Row> rows(values.size(), Row(columns_.size()));
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i][position] = values[i];
    files_.clear();
    AddFile(*spec, rows, transform.empty());
    return Answers(
        {settings_, metadata_, metadata_.schema(), hiveql::ParseExpressionText({condition})})[0];
  }

  std::mt19937 random_{18};
  Settings settings_;
  const std::vector<FilteredColumn> columns_ = FilteredColumns();
  Metadata metadata_;
  std::vector<DataFile> files_;
  std::vector<Row> rows_;
};

TEST_F(FilteredFiles, AreNeverSaidToMatchOtherwiseThanTheirRows) {
  AddRandomFiles();
  const Batch rows = AllRows();
  const int rounds = FuzzRounds(200);
  int useful_rounds = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string text = RandomCondition(1, columns_[round % columns_.size()]);
    const hiveql::Expression condition = hiveql::ParseExpressionText({text});
    std::vector<Match> truth;
    try {
      truth = Truth(condition, rows);
    } catch (const Error&) {
      continue;  // Its types do not go together.
    }
    const FileFilter filter(settings_, metadata_, metadata_.schema(), condition);
    const std::vector<Match> answers = Answers(filter);
    useful_rounds += answers[0] != Match::kSome || answers[1] != Match::kSome ? 1 : 0;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const DataFile& file = files_[i];
      const DataFile& other = i > 0 && files_[i - 1].spec_id == file.spec_id ? files_[i - 1] : file;
      ASSERT_TRUE(answers[i] == Match::kSome || answers[i] == truth[i]) << text << ", file " << i;
      if (truth[i] == Match::kNone) continue;
      ASSERT_TRUE(filter.MayMatch(file) && filter.MayMatch(file.spec_id, file.partition) &&
                  filter.MayMatch(ManifestOf(file, other)))
          << text << ", file " << i;
    }
  }
  EXPECT_GT(useful_rounds, rounds / 3);
}

TEST_F(FilteredFiles, AreToldApartByEveryTransformAndByBounds) {
  using enum Match;
  const Value march = MicrosAt("2024-03-20 02:00:00");
  const auto whole = [](std::int64_t number) { return Value(number); };
  struct Case {
    std::string column;
    std::string transform;
    std::vector<Value> values;
    std::string condition;
    Match expected;
  };
  for (const auto& [column, transform, values, condition, expected] : std::vector<Case>{
           {"t", "month", {march}, "t >= '2024-03-01' AND t < '2024-04-01'", kAll},
           {"t", "month", {march}, "to_date(t) BETWEEN '2024-03-01' AND '2024-03-31'", kAll},
           {"t", "month", {march}, "to_date(t) = '2024-03-05'", kSome},
           {"t", "month", {march}, "t > date_sub(current_date, 1)", kNone},
           {"t", "year", {march}, "year(t) = 2024", kAll},
           {"t",
            "hour",
            {march},
            "t NOT BETWEEN '2024-03-20 02:00:00' AND '2024-03-20 03:00:00'",
            kNone},
           {"t", "day", {Value()}, "t IS NOT NULL OR t > '2000-01-01'", kNone},
           {"z", "hour", {march}, "to_date(z) = '2024-03-19'", kAll},
           {"z", "day", {march}, "to_date(z) = '2024-03-19'", kSome},
           {"d", "month", {whole(19792)}, "d IN ('2024-02-29', '2024-04-01')", kNone},
           {"i", "bucket[4]", {whole(34)}, "i = 34", kSome},
           {"i", "bucket[4]", {whole(34)}, "i IN (1, 2)", kNone},
           {"i", "truncate[10]", {whole(-1)}, "i BETWEEN -10 AND -0.5", kAll},
           {"i", "identity", {whole(7)}, "i % 2 = 0", kNone},
           {"s", "identity", {"2024-03-10"}, "substr(s, 1, 4) = '2024' AND s < current_date", kAll},
           {"s", "truncate[2]", {"abc"}, "s LIKE 'a%'", kAll},
           {"s", "truncate[2]", {"abc"}, "s LIKE 'ac_d'", kNone},
           {"s", "", {"b", "d"}, "s IN ('a', 'e')", kNone},
           {"l", "", {whole(5), whole(9)}, "l <> 4 AND NOT l > '9'", kAll},
           {"l", "", {whole(5), Value()}, "l = 5", kSome},
           {"l", "", {whole(5), whole(9)}, "l IS NULL OR l > rand()", kSome},
           {"m", "", {Int128{125}}, "m > 1.251", kNone},
           {"r", "", {1.0, 2.0}, "r > 2", kNone},
           {"r", "", {1.0, std::nan("")}, "r > 2", kSome},
           {"b", "", {whole(0)}, "b", kNone},
       }) {
    EXPECT_EQ(AnswerFor(column, transform, values, condition), expected) << condition;
  }
}

}  // namespace
}  // namespace forage::iceberg
