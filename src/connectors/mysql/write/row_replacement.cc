#include "connectors/mysql/write/row_replacement.h"

#include <fmt/format.h>
#include <mysql.h>

#include "base/text.h"
#include "connectors/mysql/write/block_sender.h"
#include "connectors/mysql/write/hidden_children.h"

namespace forage::mysql {
namespace {

Error ConditionError(const WriteRequest& request, std::string_view message) {
  return Error({"--replace-where " + Quoted(request.replace_where), Printable(message),
                "write a MySQL condition on the target's columns, with text and dates in quotes"});
}

}  // namespace

RowReplacement::RowReplacement(Connection& connection, const WriteRequest& request,
                               const TargetTable& table, const std::string& table_name)
    : connection_(connection),
      request_(request),
      table_(table),
      // The line break ends a comment.
      condition_(request.replace_where.empty() ? "TRUE" : '(' + request.replace_where + "\n)"),
      matching_rows_(fmt::format("FROM {} AS {} WHERE {}", QuoteName(table_name),
                                 QuoteName(request.address.table), condition_)) {
  if (!request.replace_where.empty() &&
      !connection.Try("SELECT 1 " + matching_rows_ + " LIMIT 0")) {
    throw ConditionError(request, mysql_error(connection.handle()));
  }
  if (table_name != request.address.table) return;
  deletes_ = request.mode == WriteMode::kOverwrite || !request.replace_where.empty();
  if (table.can_roll_back && connection.Query("SELECT @@foreign_key_checks").at(0).at(0) == "1") {
    foreign_keys_.emplace(connection, deletes_);
  }
}

std::int64_t RowReplacement::Begin(bool has_rows) {
  if (deletes_ && !has_rows && !request_.force) {
    deletes_ = false;
    if (!connection_.Query("SELECT 1 " + matching_rows_ + " LIMIT 1").empty()) {
      throw Error({.place = request_.address.ToString(),
                   .cause = "the source is empty, so rows would be replaced with none",
                   .fix = "add --force if that is meant"});
    }
  }
  const std::int64_t deleted = deletes_ ? Delete() : 0;
  if (foreign_keys_) {
    connection_.Execute(
        fmt::format("SET SESSION foreign_key_checks = {:d}", !foreign_keys_->RefersToItself()));
  }
  return deleted;
}

std::int64_t RowReplacement::Delete() {
  if (foreign_keys_) {
    connection_.Execute("SET SESSION foreign_key_checks = 0");
    may_have_hidden_children_ = MayHaveHiddenChildren(connection_, table_);
  }
  const std::int64_t deleted = connection_.Execute(
      fmt::format("DELETE FROM {} WHERE {}", QuoteName(request_.address.table), condition_));
  if (const auto warning = WarningOf(connection_)) throw ConditionError(request_, warning->message);
  return deleted;
}

void RowReplacement::Check(std::int64_t rows) {
  if (!request_.replace_where.empty()) {
    const std::int64_t matching =
        ParseInteger(connection_.Query("SELECT COUNT(*) " + matching_rows_).at(0).at(0))
            .value_or(0);
    if (matching != rows) {
      throw StrayRowsError(
          {.place = "--replace-where " + Quoted(request_.replace_where),
           .cause = matching < rows
                        ? fmt::format("it does not match {} of the {}",
                                      WithThousands(rows - matching), Counted(rows, "incoming row"))
                        : "it matches more rows than came, as if it changed while the export ran",
           .fix = "pick only the rows that match with --where, or widen the condition"});
    }
  }
  if (!foreign_keys_) return;
  if (deletes_) foreign_keys_->CheckChildren();
  if (foreign_keys_->RefersToItself()) foreign_keys_->CheckParents();
  if (!may_have_hidden_children_) return;
  try {
    CheckHiddenChildren(connection_, table_, condition_, !request_.force);
  } catch (const HiddenChildError& error) {
    if (foreign_keys_->unreadable_child().empty()) throw;
    throw Error({error.text().place,
                 fmt::format("the export may orphan rows of {}, which this user cannot read",
                             Printable(foreign_keys_->unreadable_child())),
                 "grant SELECT on it, or use --mode upsert"});
  }
}

}  // namespace forage::mysql
