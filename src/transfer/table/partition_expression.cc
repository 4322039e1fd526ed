#include "transfer/table/partition_expression.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <array>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "base/workspace_pool.h"
#include "engine/engine.h"
#include "hiveql/statements/clauses.h"
#include "hiveql/syntax/parser.h"
#include "types/column_builder.h"
#include "types/column_view.h"
#include "types/date_pattern.h"

namespace forage {
namespace {

// A day or an hour.
struct FormattedPeriod {
  std::int64_t number = std::numeric_limits<std::int64_t>::min();
  std::array<char, 23> text = {};
  std::uint8_t size = 0;
};
constexpr std::size_t kCachedPeriods = 8192;

struct DateFormatWorkspace {
  std::vector<FormattedPeriod> periods{kCachedPeriods};
  ColumnBuilder output{{TypeKind::kString}};
};

// date_format() of a date or a timestamp, which is what nearly every import partitions by.
class DateFormatExpression : public PartitionExpression {
 public:
  DateFormatExpression(std::size_t index, HiveType input_type, const std::string& pattern)
      : index_(index),
        input_type_(std::move(input_type)),
        pattern_(pattern),
        is_daily_(pattern_.DependsOnDayOnly()),
        is_hourly_(pattern.find_first_of("msS") == std::string::npos) {}

  const HiveType& type() const override { return type_; }

  std::shared_ptr<arrow::ArrayData> Evaluate(const Batch& batch) override {
    const ColumnView input(input_type_, *batch->column_data()[index_]);
    auto workspace = workspaces_.Borrow();
    auto& [periods, output] = *workspace;
    for (std::int64_t row = 0, rows = batch->num_rows(); row < rows; ++row) {
      if (input.IsNull(row)) {
        output.AppendNull();
        continue;
      }
      const Timestamp time = input.kind() == TypeKind::kDate
                                 ? Timestamp{input.Value<std::int32_t>(row) * kSecondsPerDay}
                                 : input.TimestampAt(row);
      const std::int64_t number = is_daily_ ? time.Days() : FloorDivide(time.seconds, 3600);
      FormattedPeriod& cached = periods[static_cast<std::uint64_t>(number) % kCachedPeriods];
      if (cached.number != number) {
        const std::size_t start = output.bytes().size();
        pattern_.Format(time, output.bytes());
        const std::string_view text = output.bytes().view().substr(start);
        if ((is_daily_ || is_hourly_) && text.size() <= cached.text.size()) {
          cached.number = number;
          cached.size = text.copy(cached.text.data(), text.size());
        }
      } else {
        char* room = output.bytes().Room(cached.text.size());
        std::memcpy(room, cached.text.data(), cached.text.size());
        output.bytes().Keep(room + cached.size);
      }
      output.Append(static_cast<std::int32_t>(output.bytes().size()));
    }
    auto result = output.Finish();
    workspaces_.GiveBack(std::move(workspace));
    return result;
  }

 private:
  const std::size_t index_;
  const HiveType input_type_;
  const HiveType type_{TypeKind::kString};
  const DatePattern pattern_;
  const bool is_daily_;
  const bool is_hourly_;
  WorkspacePool<DateFormatWorkspace> workspaces_;
};

class TextConstant : public PartitionExpression {
 public:
  explicit TextConstant(std::string text) : text_(std::move(text)) {}

  const HiveType& type() const override { return type_; }

  std::shared_ptr<arrow::ArrayData> Evaluate(const Batch& batch) override {
    ColumnBuilder output(type_);
    while (output.size() < batch->num_rows()) output.AppendBytes(text_);
    return output.Finish();
  }

 private:
  const std::string text_;
  const HiveType type_{TypeKind::kString};
};

class HiveQlExpression : public PartitionExpression {
 public:
  HiveQlExpression(const Settings& settings, const Schema& source,
                   const hiveql::TranslatedExpression& expression)
      : type_(expression.type), calculator_(settings, source, {expression}) {}

  const HiveType& type() const override { return type_; }

  std::shared_ptr<arrow::ArrayData> Evaluate(const Batch& batch) override {
    return calculator_.Compute(batch)->column_data(0);
  }

 private:
  HiveType type_;
  Calculator calculator_;
};

bool NamesAColumn(const hiveql::Expression& expression) {
  return expression.kind == hiveql::ExpressionKind::kName ||
         std::ranges::any_of(expression.operands, NamesAColumn);
}

// Null for any other expression.
std::unique_ptr<PartitionExpression> AsDateFormat(const hiveql::Expression& call,
                                                  const Schema& source) {
  using hiveql::ExpressionKind;
  if (call.kind != ExpressionKind::kCall || !EqualsIgnoreCase(call.text, "date_format") ||
      call.operands.size() != 2 || call.operands[0].kind != ExpressionKind::kName ||
      call.operands[1].kind != ExpressionKind::kString) {
    return nullptr;
  }
  const std::size_t index = SourceColumn(source, call.operands[0].text);
  const HiveType& type = source[index].type;
  const std::string& pattern = call.operands[1].text;
  if ((type.kind != TypeKind::kDate && type.kind != TypeKind::kTimestamp) ||
      DatePattern(pattern).ShowsZone())
    return nullptr;
  return std::make_unique<DateFormatExpression>(index, type, pattern);
}

constexpr const char* kExpressionExample = "\"month=date_format(created,'yyyyMM')\"";

// A call such as month(at) or bucket(16, id).
PartitionSpec ParseTransformSpec(std::string_view text) {
  try {
    hiveql::TokenCursor cursor({.text = fmt::format("({})", text)});
    const std::vector<PartitionTransform> fields = hiveql::ParsePartitioning(cursor);
    cursor.ExpectEnd();
    if (fields.size() != 1) throw Error({.cause = "each field needs a --partition-by of its own"});
    const auto& [transform, column] = fields[0];
    return {.name = column, .transform = transform == "identity" ? "" : transform};
  } catch (const Error& error) {
    const std::string& cause = error.text().cause;
    throw UsageError({.place = "--partition-by " + Quoted(text),
                      .cause = cause.substr(0, cause.find('\n')),
                      .fix = fmt::format("write NAME=EXPRESSION, as in {}, or for Iceberg a "
                                         "transform, as in \"bucket(16, id)\"",
                                         kExpressionExample)});
  }
}

}  // namespace

PartitionSpec PartitionSpec::Parse(std::string_view text) {
  const std::size_t name_end = text.starts_with('`') ? text.find('`', 1) : 0;
  const std::size_t equals = text.find('=', name_end);
  PartitionSpec spec{.name = ToLower(WithoutBackticks(Trim(text.substr(0, equals))))};
  if (equals != std::string_view::npos) spec.expression = Trim(text.substr(equals + 1));
  const bool is_bare_call = name_end == 0 && spec.name.find('(') != std::string::npos;
  if (is_bare_call) return ParseTransformSpec(text);
  if (spec.name.empty() || (equals != std::string_view::npos && spec.expression.empty())) {
    throw UsageError({.place = "--partition-by " + Quoted(text),
                      .cause = "this is neither a column nor NAME=EXPRESSION",
                      .fix = fmt::format("write, for example, {}", kExpressionExample)});
  }
  // The shell takes the quotes off dt='2021-03-15', and what is left is a subtraction.
  if (spec.expression.find_first_not_of("0123456789-/") == std::string::npos &&
      spec.expression.find_first_of("-/", 1) != std::string::npos) {
    throw UsageError({.place = "--partition-by " + Quoted(text),
                      .cause = "a date without quotes would be read as arithmetic",
                      .fix = fmt::format("write \"{}='{}'\"", spec.name, spec.expression)});
  }
  return spec;
}

bool PartitionSpec::UsesColumns() const {
  try {
    return !expression.empty() && NamesAColumn(hiveql::ParseExpressionText({.text = expression}));
  } catch (const Error&) {  // Compiling it says what is wrong.
    return false;
  }
}

std::size_t SourceColumn(const Schema& source, std::string_view name) {
  if (const auto index = FindColumn(source, name)) return *index;
  throw Error({.cause = "the source has no column " + Quoted(name),
               .fix = NearNameHint(name, ColumnNames(source),
                                   "it has " + Join(ColumnNames(source), ", "))});
}

std::unique_ptr<PartitionExpression> CompilePartitionExpression(const std::string& text,
                                                                const Schema& source,
                                                                const Settings& settings) {
  try {
    const hiveql::Expression expression = hiveql::ParseExpressionText({.text = text});
    if (expression.kind == hiveql::ExpressionKind::kString)
      return std::make_unique<TextConstant>(expression.text);
    if (auto quick = AsDateFormat(expression, source)) return quick;
    return std::make_unique<HiveQlExpression>(settings, source,
                                              hiveql::TranslateExpression(expression, source));
  } catch (const Error& error) {
    // One line: a place in a script and its caret would mean little here.
    const auto first_line = [](const std::string& lines) {
      return lines.substr(0, lines.find('\n'));
    };
    throw Error({Quoted(text), first_line(error.text().cause), first_line(error.text().fix)});
  }
}

}  // namespace forage
