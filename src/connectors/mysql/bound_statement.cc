#include "connectors/mysql/bound_statement.h"

#include <mysql.h>

#include <numeric>
#include <span>

#include "base/text.h"

namespace forage::mysql {
namespace {

std::span<const MYSQL_FIELD> FieldsOfStatement(MYSQL_STMT* statement) {
  return {mariadb_stmt_fetch_fields(statement), mysql_stmt_field_count(statement)};
}

// Where the library puts one column's value.
struct TextSlot {
  // Any number or time fits. Longer text is fetched again.
  std::string buffer = std::string(512, '\0');
  unsigned long length = 0;
  my_bool is_null = 0;
  my_bool is_cut = 0;

  MYSQL_BIND Binding(std::string& into) {
    return {.length = &length,
            .is_null = &is_null,
            .buffer = into.data(),
            .error = &is_cut,
            .buffer_length = into.size(),
            .buffer_type = MYSQL_TYPE_STRING};
  }
};

std::string BitsAsDigits(std::string_view bits) {
  const auto add_byte = [](std::uint64_t sum, unsigned char byte) { return (sum << 8) | byte; };
  return std::to_string(std::accumulate(bits.begin(), bits.end(), std::uint64_t{0}, add_byte));
}

}  // namespace

BoundStatement::BoundStatement(Connection& connection, const std::string& sql)
    : connection_(connection), statement_(connection.Prepare(sql)) {
  if (mysql_stmt_field_count(statement_.get()) == 0) {
    throw Error({.cause = "the statement returns no rows", .fix = "write a SELECT with no INTO"});
  }
}

Schema BoundStatement::Columns() const {
  Schema columns;
  for (const MYSQL_FIELD& field : FieldsOfStatement(statement_.get())) {
    columns.push_back(MapColumn(field).column);
    // MySQL 5.7 describes a placeholder as bytes of no length.
    if (field.length == 0 && field.org_name_length == 0) columns.back().type = {TypeKind::kString};
    // One too wide for Hive is still a number here.
    if (field.type == MYSQL_TYPE_NEWDECIMAL) columns.back().type = {TypeKind::kDecimal};
  }
  return columns;
}

void BoundStatement::Run(const std::vector<BoundValue>& values,
                         const std::function<void(Row)>& visit) {
  Execute(values);
  try {
    Fetch(visit);
  } catch (...) {
    connection_.Abort();  // Or closing the statement would read the remaining rows.
    throw;
  }
}

void BoundStatement::Execute(const std::vector<BoundValue>& values) {
  if (mysql_stmt_param_count(statement_.get()) != values.size()) {
    throw Error({.cause = "the SQL has a '?' placeholder", .fix = "write :name instead"});
  }
  std::vector<MYSQL_BIND> bindings(values.size());
  std::vector<std::int64_t> integers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& [kind, text] = values[i];
    bindings[i].buffer = const_cast<char*>(text.data());
    bindings[i].buffer_length = text.size();
    if (kind != BoundValue::Kind::kNumber) {
      bindings[i].buffer_type =
          kind == BoundValue::Kind::kText ? MYSQL_TYPE_STRING : MYSQL_TYPE_NULL;
    } else if (const auto integer = ParseInteger(text)) {
      integers[i] = *integer;
      bindings[i] = {.buffer = &integers[i], .buffer_type = MYSQL_TYPE_LONGLONG};
    } else {
      bindings[i].buffer_type = MYSQL_TYPE_NEWDECIMAL;
    }
  }
  if (!bindings.empty() && mysql_stmt_bind_param(statement_.get(), bindings.data()) != 0) Fail();
  connection_.NoteActivity();
  if (mysql_stmt_execute(statement_.get()) != 0) Fail();
}

void BoundStatement::Fetch(const std::function<void(Row)>& visit) {
  MYSQL_STMT* statement = statement_.get();
  const std::span fields = FieldsOfStatement(statement);
  std::vector<TextSlot> slots(fields.size());
  std::vector<MYSQL_BIND> bindings;
  std::vector<bool> are_bits;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    bindings.push_back(slots[i].Binding(slots[i].buffer));
    are_bits.push_back(MapColumn(fields[i]).form == WireForm::kBits);
  }
  if (mysql_stmt_bind_result(statement, bindings.data()) != 0) Fail();

  for (int status = 0; (status = mysql_stmt_fetch(statement)) != MYSQL_NO_DATA;) {
    if (status != 0 && status != MYSQL_DATA_TRUNCATED) Fail();
    Row row(slots.size());
    for (std::size_t i = 0; i < slots.size(); ++i) {
      TextSlot& slot = slots[i];
      if (slot.is_null != 0) continue;
      std::string& text = row[i].emplace(slot.buffer, 0, slot.length);
      if (text.size() < slot.length) {
        text.resize(slot.length);
        MYSQL_BIND whole = slot.Binding(text);
        if (mysql_stmt_fetch_column(statement, &whole, i, 0) != 0) Fail();
      }
      if (are_bits[i]) text = BitsAsDigits(text);
    }
    visit(std::move(row));
  }
}

void BoundStatement::Fail() const {
  connection_.Fail(mysql_stmt_errno(statement_.get()), mysql_stmt_error(statement_.get()));
}

}  // namespace forage::mysql
