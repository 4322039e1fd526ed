#include <fmt/format.h>

#include <algorithm>

#include "base/console.h"
#include "base/text.h"
#include "compat/sqoop/import_source.h"
#include "compat/sqoop/jdbc/jdbc_session.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/tools.h"

namespace forage::sqoop {
namespace {

// As the driver's getString().
std::string ShownValue(const mysql::JdbcColumn& column, std::string_view value) {
  if (column.type.kind == TypeKind::kTimestamp) return JavaSpelling(std::string(value));
  if (column.type.kind != TypeKind::kBoolean &&
      column.origin != mysql::JdbcColumn::Origin::kSeveralBits) {
    return std::string(value);
  }
  std::uint64_t bits = 0;
  for (const char byte : value) bits = bits << 8 | static_cast<std::uint8_t>(byte);
  return std::to_string(bits);
}

class BoxedRows : public mysql::StatementResults {
 public:
  void BeginRows(const mysql::JdbcColumns& columns) override {
    columns_ = columns;
    rule_ = "-";
    for (std::size_t i = 0; i < columns.size(); ++i) rule_.append(WidthOf(i) + 3, '-');
    rule_ += '\n';
    text_ = rule_;
    for (std::size_t i = 0; i < columns.size(); ++i) AddCell(i, columns[i].name);
    text_ += rule_;
  }

  void Row(std::span<const std::optional<std::string_view>> values) override {
    for (std::size_t i = 0; i < values.size(); ++i)
      AddCell(i, values[i] ? ShownValue(columns_[i], *values[i]) : "(null)");
    if (text_.size() >= kPrintedBytes) PrintResult(std::exchange(text_, ""));
  }

  void EndRows() override { PrintResult(text_ + rule_); }

 private:
  static constexpr std::size_t kPrintedBytes = 64 << 10;
  static constexpr int kWidthMax = 20;

  std::size_t WidthOf(std::size_t column) const {
    return std::min(columns_[column].length, kWidthMax);
  }

  void AddCell(std::size_t column, std::string_view text) {
    text_.append(column == 0 ? "| " : "").append(text);
    text_.append(WidthOf(column) - std::min(WidthOf(column), CountCharacters(text)), ' ');
    text_ += column + 1 == columns_.size() ? " | \n" : " | ";
  }

  mysql::JdbcColumns columns_;
  std::string rule_;
  std::string text_;
};

}  // namespace

void CheckEval(const Arguments& arguments) {
  ServerOf(arguments);
  arguments.Required("query");
}

void RunEval(Context& context, const Arguments& arguments) {
  const mysql::JdbcUrl url = SignIn(context, arguments);
  mysql::JdbcSession session(url.address, url.allows_several_statements
                                              ? mysql::Access::kScript
                                              : mysql::Access::kStatement);
  BoxedRows rows;
  for (const std::int64_t count : session.Execute(arguments.Get("query"), rows))
    LogInfo("tool.EvalSqlTool", fmt::format("{} row(s) updated.", count));
}

void CheckList(const Arguments& arguments) { ServerOf(arguments); }

void RunList(Context& context, const Arguments& arguments) {
  mysql::JdbcSession session(SignIn(context, arguments).address);
  std::string lines;
  for (const std::string& name :
       session.List(arguments.tool == "list-tables" ? "SHOW TABLES" : "SHOW DATABASES")) {
    lines += name + '\n';
  }
  PrintResult(lines);
}

}  // namespace forage::sqoop
