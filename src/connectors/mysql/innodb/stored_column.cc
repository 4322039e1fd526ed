#include "connectors/mysql/innodb/stored_column.h"

#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <array>

#include "connectors/mysql/type_mapping.h"

namespace forage::innodb {
namespace {

struct TypeRule {
  int number;  // The data dictionary's, which is not the protocol's.
  enum_field_types protocol_type;
  StoredForm form;
  std::uint32_t bytes = 0;         // Before any fraction of a second.
  std::uint32_t whole_length = 0;  // Of a time that is printed with no fraction.
};

constexpr auto kTypeRules = std::to_array<TypeRule>({
    {2, MYSQL_TYPE_TINY, StoredForm::kInteger, 1},
    {3, MYSQL_TYPE_SHORT, StoredForm::kInteger, 2},
    {4, MYSQL_TYPE_LONG, StoredForm::kInteger, 4},
    {5, MYSQL_TYPE_FLOAT, StoredForm::kFloat, 4},
    {6, MYSQL_TYPE_DOUBLE, StoredForm::kDouble, 8},
    {9, MYSQL_TYPE_LONGLONG, StoredForm::kInteger, 8},
    {10, MYSQL_TYPE_INT24, StoredForm::kInteger, 3},
    {14, MYSQL_TYPE_YEAR, StoredForm::kYear, 1},
    {15, MYSQL_TYPE_DATE, StoredForm::kDate, 3},
    {16, MYSQL_TYPE_VARCHAR, StoredForm::kVarying},
    {17, MYSQL_TYPE_BIT, StoredForm::kBits},
    {18, MYSQL_TYPE_TIMESTAMP, StoredForm::kTimestamp, 4, 19},
    {19, MYSQL_TYPE_DATETIME, StoredForm::kDateTime, 5, 19},
    {20, MYSQL_TYPE_TIME, StoredForm::kTime, 3, 10},
    {21, MYSQL_TYPE_NEWDECIMAL, StoredForm::kDecimal},
    {22, MYSQL_TYPE_ENUM, StoredForm::kEnum},
    {23, MYSQL_TYPE_SET, StoredForm::kSet},
    {24, MYSQL_TYPE_BLOB, StoredForm::kLong},
    {25, MYSQL_TYPE_BLOB, StoredForm::kLong},
    {26, MYSQL_TYPE_BLOB, StoredForm::kLong},
    {27, MYSQL_TYPE_BLOB, StoredForm::kLong},
    {29, MYSQL_TYPE_STRING, StoredForm::kPadded},
    {30, MYSQL_TYPE_GEOMETRY, StoredForm::kLong},
    {31, MYSQL_TYPE_JSON, StoredForm::kJson},
    {32, MYSQL_TYPE_GEOMETRY, StoredForm::kLong},  // VECTOR, which is bytes as geometry is.
});

// A longer field states its length, so that it can move off the page.
constexpr std::uint32_t kFixedBytesMax = 768;

const TypeRule& RuleFor(int number) {
  const auto* rule = std::ranges::find(kTypeRules, number, &TypeRule::number);
  if (rule == kTypeRules.end()) FailUnsupported(fmt::format("values of type number {}", number));
  return *rule;
}

HiveType HiveTypeOf(const DeclaredType& type) {
  MYSQL_FIELD field = {};
  std::string name;
  field.name = name.data();
  field.type = RuleFor(type.number).protocol_type;
  field.length = type.length;
  field.decimals = type.scale;
  field.flags = type.is_unsigned ? UNSIGNED_FLAG : 0;
  field.charsetnr = type.collation;
  return mysql::MapColumn(field).column.type;
}

std::uint32_t FixedBytesOf(const StoredColumn& stored) {
  const DeclaredType& type = stored.declared;
  switch (stored.form) {
    case StoredForm::kBits:
      return (type.length + 7) / 8;
    case StoredForm::kDecimal:
      return stored.decimal.Bytes();
    case StoredForm::kEnum:
      return type.members.size() < 256 ? 1 : 2;
    case StoredForm::kSet:
      return type.members.size() > 32 ? 8 : (type.members.size() + 7) / 8;
    case StoredForm::kPadded:
      return stored.charset->width_min == stored.charset->width_max ? type.length : 0;
    default:
      return RuleFor(type.number).bytes + (stored.fraction_digits + 1) / 2;
  }
}

}  // namespace

// A dropped column keeps its length but not its precision, so all is worked out from the length.
StoredColumn::StoredColumn(const std::string& name, DeclaredType type) : declared(std::move(type)) {
  const TypeRule& rule = RuleFor(declared.number);
  const std::uint32_t length = declared.length;
  form = rule.form;
  bool is_valid = true;
  if (form == StoredForm::kDecimal) {
    const std::uint32_t marks = (declared.scale > 0 ? 1 : 0) + (declared.is_unsigned ? 0 : 1);
    decimal = {static_cast<int>(length - marks), declared.scale};
    is_valid = decimal.IsValid();
  } else if (form == StoredForm::kBits) {
    is_valid = length >= 1 && length <= 64;
  } else if (rule.whole_length != 0 && length > rule.whole_length) {
    is_valid = length <= rule.whole_length + 7;
    fraction_digits = static_cast<int>(length - rule.whole_length - 1);
  } else if (form >= StoredForm::kEnum) {
    charset = FindCharset(declared.collation);
    if (charset == nullptr)
      FailUnsupported(fmt::format("values in collation number {}", declared.collation));
    if (rule.protocol_type == MYSQL_TYPE_GEOMETRY) charset = FindCharset(mysql::kBinaryCollation);
    is_valid =
        form != StoredForm::kSet || (!declared.members.empty() && declared.members.size() <= 64);
  }
  if (!is_valid) FailDamaged("the column's definition is out of range");
  column = {.name = name, .type = HiveTypeOf(declared)};
}

FieldShape StoredColumn::Shape(std::uint32_t prefix_bytes) const {
  std::uint32_t bytes = FixedBytesOf(*this);
  if (prefix_bytes != 0) bytes = std::min(bytes, prefix_bytes);
  return {.fixed_bytes = bytes > kFixedBytesMax ? 0 : bytes,
          .may_be_long = form >= StoredForm::kLong || declared.length > 255};
}

}  // namespace forage::innodb
