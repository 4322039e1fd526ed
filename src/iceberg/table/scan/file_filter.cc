#include "iceberg/table/scan/file_filter.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "engine/engine.h"
#include "iceberg/table/scan/column_test.h"
#include "iceberg/table/scan/field_binder.h"

namespace forage::iceberg {
namespace {

using hiveql::Predicate;

}  // namespace

class FileFilter::State {
 public:
  State(Settings settings, const Metadata& metadata, const TableSchema& schema,
        std::optional<Predicate> predicate, std::optional<std::int64_t> now_millis)
      : settings_(std::move(settings)),
        metadata_(metadata),
        schema_(schema),
        now_millis_(now_millis.value_or(NowMillis())),
        is_whole_(predicate.has_value()),
        predicate_(std::move(predicate).value_or(Predicate())) {
    AddTests(predicate_);
    PrepareComparisons();
  }

  void ForgetWholeness() { is_whole_ = false; }
  const std::vector<int>& field_ids() const { return field_ids_; }

  bool MayMatch(const ManifestFile& manifest) const {
    return Evaluate([&](std::size_t i) {
             return tests_[i].bounds ? tests_[i].bounds->Test(manifest) : Match::kSome;
           }) != Match::kNone;
  }

  // `file` may be null.
  bool MayMatch(int spec_id, const PartitionTuple& partition, const DataFile* file) const {
    return Evaluate([&](std::size_t i) { return Compare(tests_[i], spec_id, partition, file); }) !=
           Match::kNone;
  }

  std::vector<Match> Test(std::span<const DataFile* const> files) const {
    std::map<int, Verdicts> by_spec;
    for (const DataFile* file : files) by_spec[file->spec_id][file->partition];
    for (auto& [spec_id, verdicts] : by_spec) Compute(metadata_.SpecWithId(spec_id), verdicts);
    std::vector<Match> matches;
    matches.reserve(files.size());
    for (const DataFile* file : files) {
      const std::vector<Match>& computed = by_spec[file->spec_id][file->partition];
      const Match match = Evaluate([&](std::size_t i) {
        if (!computed.empty() && computed[i] != Match::kSome) return computed[i];
        return Compare(tests_[i], file->spec_id, file->partition, file);
      });
      matches.push_back(is_whole_ ? match : std::min(match, Match::kSome));
    }
    return matches;
  }

 private:
  struct OneTest {
    const Predicate* predicate;
    int field_id = 0;
    std::optional<ColumnTest> bounds;
  };

  // For each partition, the answer of each test. Empty if none was computed.
  using Verdicts = std::map<PartitionTuple, std::vector<Match>, TupleLess>;

  void AddTests(const Predicate& predicate) {
    if (predicate.kind == Predicate::Kind::kTest) tests_.push_back({&predicate});
    for (const Predicate& part : predicate.parts) AddTests(part);
  }

  void PrepareComparisons() {
    std::vector<engine::BoundsComparison> comparisons;
    for (const OneTest& test : tests_) {
      if (const auto& comparison = test.predicate->comparison) {
        comparisons.push_back({&*comparison, schema_.fields.at(comparison->column).type});
      }
    }
    auto all_passing = engine::PassingValuesOf(settings_, comparisons, now_millis_);
    auto next = all_passing.begin();
    for (OneTest& test : tests_) {
      const auto& comparison = test.predicate->comparison;
      if (!comparison) continue;
      std::optional<PassingValues>& passing = *next++;
      if (!passing) continue;
      const Field& field = schema_.fields[comparison->column];
      test.field_id = field.id;
      test.bounds.emplace(metadata_, field, std::move(*passing));
      if (std::ranges::count(field_ids_, field.id) == 0) field_ids_.push_back(field.id);
    }
  }

  static Match Compare(const OneTest& test, int spec_id, const PartitionTuple& partition,
                       const DataFile* file) {
    if (!test.bounds) return Match::kSome;
    return test.bounds->Test(spec_id, partition,
                             file != nullptr ? file->MetricsOf(test.field_id) : nullptr);
  }

  // Has DuckDB answer the tests that read only identity partition columns, and that ranges do not
  // already answer.
  void Compute(const PartitionSpec& spec, Verdicts& verdicts) const {
    const auto is_known = [&](std::size_t column) {
      const Field& field = schema_.fields.at(column);
      return IdentityPosition(spec, field.id) && FitsPartitionValues(metadata_, field);
    };
    std::vector<std::size_t> computed;
    std::vector<hiveql::TranslatedExpression> expressions;
    std::set<std::size_t> columns;
    for (std::size_t i = 0; i < tests_.size(); ++i) {
      const Predicate& test = *tests_[i].predicate;
      if (tests_[i].bounds && tests_[i].bounds->IsExact()) continue;
      if (!std::ranges::all_of(test.columns, is_known)) continue;
      computed.push_back(i);
      expressions.push_back({fmt::format("coalesce({}, false)", test.sql), {TypeKind::kBoolean}});
      columns.insert(test.columns.begin(), test.columns.end());
    }
    if (computed.empty()) return;
    Schema input(schema_.fields.size());
    for (const std::size_t column : columns)
      input[column].type = ToHiveType(schema_.fields[column].type);
    const Batch result = engine::ComputeForPruning({settings_, input, expressions, now_millis_},
                                                   PartitionBatch(spec, input, verdicts));
    if (!result) return;
    const Schema flags(computed.size(), {"", {TypeKind::kBoolean}});
    const std::vector<ColumnView> answers = ViewColumns(flags, *result);
    std::int64_t row = 0;
    for (auto& [partition, matches] : verdicts) {
      matches.assign(tests_.size(), Match::kSome);
      for (std::size_t i = 0; i < computed.size(); ++i) {
        matches[computed[i]] = answers[i].Boolean(row) ? Match::kAll : Match::kNone;
      }
      ++row;
    }
  }

  // A row for each partition. The columns that are not needed are VOID.
  Batch PartitionBatch(const PartitionSpec& spec, const Schema& input,
                       const Verdicts& verdicts) const {
    BatchBuilder builder(input);
    for (std::size_t column = 0; column < input.size(); ++column) {
      const Field& field = schema_.fields[column];
      const auto position = IdentityPosition(spec, field.id);
      for (const auto& [partition, matches] : verdicts) {
        if (!position || input[column].type.kind == TypeKind::kVoid) {
          builder.columns()[column].AppendNull();
        } else {
          AppenderOf(partition.at(*position), field.type,
                     settings_.timezone)(builder.columns()[column]);
        }
      }
    }
    return builder.Finish(std::ssize(verdicts));
  }

  // `answer` takes a test's number.
  Match Evaluate(const auto& answer) const {
    std::size_t next = 0;
    return Evaluate(predicate_, answer, next);
  }

  static Match Evaluate(const Predicate& predicate, const auto& answer, std::size_t& next) {
    if (predicate.kind == Predicate::Kind::kTest) return answer(next++);
    const bool is_all = predicate.kind == Predicate::Kind::kAll;
    Match whole = is_all ? Match::kAll : Match::kNone;
    for (const Predicate& part : predicate.parts) {
      const Match match = Evaluate(part, answer, next);
      whole = is_all ? std::min(whole, match) : std::max(whole, match);
    }
    return whole;
  }

  Settings settings_;
  const Metadata& metadata_;
  const TableSchema& schema_;
  std::int64_t now_millis_;
  bool is_whole_;  // The predicate is all of the condition.
  Predicate predicate_;
  std::vector<OneTest> tests_;  // The predicate's, from left to right.
  std::vector<int> field_ids_;
};

FileFilter::FileFilter(const Settings& settings, const Metadata& metadata,
                       const TableSchema& schema, const hiveql::Expression& condition)
    : state_(std::make_unique<State>(settings, metadata, schema,
                                     hiveql::TranslateCondition(condition, ToHiveSchema(schema)),
                                     std::nullopt)) {}

FileFilter::FileFilter(const Settings& settings, const Metadata& metadata,
                       const TableSchema& schema, const hiveql::QueryScan& scan)
    : state_(std::make_unique<State>(settings, metadata, schema, scan.row_predicate,
                                     scan.now_millis)) {
  state_->ForgetWholeness();
}

FileFilter::~FileFilter() = default;

const std::vector<int>& FileFilter::field_ids() const { return state_->field_ids(); }

bool FileFilter::MayMatch(const ManifestFile& manifest) const { return state_->MayMatch(manifest); }

bool FileFilter::MayMatch(int spec_id, const PartitionTuple& partition) const {
  return state_->MayMatch(spec_id, partition, nullptr);
}

bool FileFilter::MayMatch(const DataFile& file) const {
  return state_->MayMatch(file.spec_id, file.partition, &file);
}

std::vector<Match> FileFilter::Test(std::span<const DataFile* const> files) const {
  return state_->Test(files);
}

}  // namespace forage::iceberg
