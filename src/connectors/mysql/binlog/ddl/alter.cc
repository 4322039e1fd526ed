#include "connectors/mysql/binlog/ddl/alter.h"

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "connectors/mysql/binlog/ddl/parse_column.h"

namespace forage::binlog {
namespace {

[[noreturn]] void FailAlter(std::string cause) { throw Error({.cause = std::move(cause)}); }

bool KeepsCharacters(const ColumnDefinition& before, const ColumnDefinition& after) {
  return before.charset == after.charset ||
         (after.charset == "utf8mb4" && before.charset != "binary");
}

bool KeepsStrings(const ColumnDefinition& before, const ColumnDefinition& after) {
  const bool is_in_utf8 = before.charset == after.charset || before.charset == "utf8mb3";
  if (!KeepsCharacters(before, after)) return false;
  if (after.type == ColumnType::kChar) {  // It pads bytes, and takes the spaces off text.
    return before.type == ColumnType::kChar &&
           (after.charset == "binary" ? after.length == before.length
                                      : after.length >= before.length);
  }
  if (after.type == ColumnType::kVarchar)
    return before.type != ColumnType::kBlob && after.length >= before.length;
  return after.length == 4 || after.BytesMax() >= before.BytesMax() * (is_in_utf8 ? 1 : 4);
}

// The server matches an ENUM's members by their text. A SET shows them in its own order.
bool KeepsMembers(const ColumnDefinition& before, const ColumnDefinition& after) {
  if (!KeepsCharacters(before, after) || !before.unknown_members.empty()) return false;
  auto from = after.members.begin();
  return std::ranges::all_of(before.members, [&](const std::string& member) {
    const auto found = std::find(from, after.members.end(), member);
    if (before.type == ColumnType::kSet) from = found;
    return found != after.members.end();
  });
}

bool IsString(ColumnType type) {
  return type == ColumnType::kChar || type == ColumnType::kVarchar || type == ColumnType::kBlob;
}

// A TEXT becomes the kind that holds as many characters as before.
void ConvertCharset(const std::string& charset, ColumnDefinition& column) {
  if (!column.HasCharset() || column.charset == "binary") return;
  const ColumnDefinition before = column;
  column.charset = charset;
  if (!KeepsCharacters(before, column)) FailAlter("its text was converted to " + charset);
  const std::uint64_t bytes = before.BytesMax() / before.WidthMax() * column.WidthMax();
  while (column.type == ColumnType::kBlob && column.length < 4 && column.BytesMax() < bytes)
    ++column.length;
}

// As the server does it: first the old columns by their old names, then the new and the moved ones
// in the statement's order.
class Alterer {
 public:
  Alterer(const TableDefinition& table, const Alteration& alteration)
      : before_(table), alteration_(alteration), after_{.definition = table} {
    for (const ColumnDefinition& column : table.columns) after_.old_names.push_back(column.name);
    if (!alteration.charset.empty()) after_.definition.charset = alteration.charset;
    after_.definition.has_unique_text |= !alteration.added.unique_keys.empty();
    after_.definition.may_log_more_columns |= alteration.added.has_hidden_columns;
  }

  AlteredTable Run() && {
    for (const ColumnChange& change : alteration_.columns) {
      if (change.kind != Kind::kAdd && Applies(change)) ChangeOld(change);
    }
    for (const ColumnChange& change : alteration_.columns) {
      if (!Applies(change)) continue;
      if (change.kind == Kind::kAdd) Add(change);
      if (change.after) Move(change);
    }
    if (alteration_.converts_charset) Convert();
    FollowKey();
    return std::move(after_);
  }

 private:
  using Kind = ColumnChange::Kind;

  bool Applies(const ColumnChange& change) const {
    if (!change.is_conditional) return true;
    return change.kind == Kind::kAdd ? !before_.Find(change.column.name)
                                     : before_.Find(change.old_name).has_value();
  }

  std::vector<ColumnDefinition>& columns() { return after_.definition.columns; }

  std::optional<std::size_t> FindOld(const std::string& name) const {
    for (std::size_t i = 0; i < after_.old_names.size(); ++i) {
      if (!name.empty() && IsSameColumnName(after_.old_names[i], name)) return i;
    }
    return std::nullopt;
  }

  static std::size_t Found(std::optional<std::size_t> index, const std::string& name) {
    if (!index) FailAlter("an ALTER names the unknown column " + Quoted(name));
    return *index;
  }

  ColumnDefinition WithCharset(ColumnDefinition column) const {
    if (column.HasCharset() && column.charset.empty()) column.charset = after_.definition.charset;
    if (column.HasCharset()) column.WidthMax();
    // A character that the character set lacks becomes ?, and on some servers so does an emoji.
    const auto is_plain = [&](const std::string& member) {
      const unsigned limit = column.charset.starts_with("utf8") ? 0xF0 : 0x80;
      return std::ranges::all_of(member, [&](unsigned char byte) { return byte < limit; });
    };
    if (!std::ranges::all_of(column.members, is_plain))
      FailAlter("the members of its column " + Quoted(column.name) + " were changed");
    return column;
  }

  void ChangeOld(const ColumnChange& change) {
    const std::size_t index = Found(FindOld(change.old_name), change.old_name);
    ColumnDefinition& column = columns()[index];
    if (change.kind == Kind::kDrop) {
      columns().erase(columns().begin() + index);
      after_.old_names.erase(after_.old_names.begin() + index);
    } else if (change.kind == Kind::kRename) {
      column.name = change.column.name;
    } else if (change.kind == Kind::kRedefine) {
      column = Redefined(column, WithCharset(change.column));
    } else if (std::optional<Tokens> value = change.default_value) {
      ParseDefault(*value, column);
    } else {
      column.default_kind = ColumnDefinition::Default::kNone;
    }
  }

  ColumnDefinition Redefined(const ColumnDefinition& before, ColumnDefinition after) const {
    if (before_.key.name == "PRIMARY" && std::ranges::count(before_.key.columns, before.name) > 0)
      after.is_nullable = false;
    // A TIMESTAMP takes the present time for a NULL, even in strict mode.
    const bool fills_nulls = before.is_nullable && !after.is_nullable &&
                             (!alteration_.is_strict || after.type == ColumnType::kTimestamp);
    const bool is_filled_in = fills_nulls || after.is_generated || before.is_generated ||
                              (after.is_auto_increment && !before.is_auto_increment);
    const bool is_checked =
        alteration_.is_strict && IntegerBytes(before.type) != 0 && IntegerBytes(after.type) != 0;
    const bool is_as_wide = KeepsValues(before, after);
    if (is_filled_in || (!is_as_wide && !is_checked))
      FailAlter("its column " + Quoted(before.name) +
                " was changed in a way that can change values");
    if (!is_as_wide || !KeepsValues(after, before)) CheckNoneIsGenerated();
    return after;
  }

  void CheckNoneIsGenerated() const {
    if (std::ranges::any_of(before_.columns, &ColumnDefinition::is_generated))
      FailAlter("a type was changed that its generated columns may depend on");
  }

  void Add(const ColumnChange& change) {
    const ColumnDefinition& column = change.column;
    if (!column.is_nullable || column.is_generated ||
        column.default_kind != ColumnDefinition::Default::kNone) {
      FailAlter("its new column " + Quoted(column.name) + " gave the old rows values");
    }
    if (after_.definition.Find(column.name))
      FailAlter("an ALTER adds the column " + Quoted(column.name) + " again");
    columns().push_back(WithCharset(column));
    after_.old_names.emplace_back();
  }

  void Move(const ColumnChange& change) {
    const std::size_t from = Found(after_.definition.Find(change.column.name), change.column.name);
    ColumnDefinition column = std::move(columns()[from]);
    std::string old_name = std::move(after_.old_names[from]);
    columns().erase(columns().begin() + from);
    after_.old_names.erase(after_.old_names.begin() + from);
    const std::string& after = *change.after;
    const std::size_t to = after.empty() ? 0 : Found(after_.definition.Find(after), after) + 1;
    columns().insert(columns().begin() + to, std::move(column));
    after_.old_names.insert(after_.old_names.begin() + to, std::move(old_name));
  }

  void Convert() {
    if (!alteration_.columns.empty()) FailAlter("its columns and its character set were changed");
    CheckNoneIsGenerated();
    for (ColumnDefinition& column : columns()) ConvertCharset(alteration_.charset, column);
  }

  void FollowKey() {
    UniqueKey& key = after_.definition.key;
    const auto is_key = [&](const std::string& index) {
      return !key.columns.empty() && (key.name.empty() || EqualsIgnoreCase(index, key.name));
    };
    bool is_changed = alteration_.added.primary_key ||
                      (key.columns.empty() && !alteration_.added.unique_keys.empty()) ||
                      std::ranges::any_of(alteration_.dropped_indexes, is_key);
    for (std::string& name : key.columns) {
      const auto index = FindOld(name);
      is_changed |= !index || columns()[*index].is_nullable;
      if (index) name = columns()[*index].name;
    }
    if (is_changed) FailAlter("its key was changed");
    const auto renamed = std::ranges::find_if(
        alteration_.renamed_indexes, [&](const auto& names) { return is_key(names.first); });
    if (renamed != alteration_.renamed_indexes.end() && !key.name.empty())
      key.name = renamed->second;
  }

  const TableDefinition& before_;
  const Alteration& alteration_;
  AlteredTable after_;
};

}  // namespace

bool KeepsValues(const ColumnDefinition& before, const ColumnDefinition& after) {
  const bool keeps_sign = before.is_unsigned || !after.is_unsigned;
  if (IntegerBytes(before.type) != 0) {
    const int sign_bytes = before.is_unsigned && !after.is_unsigned ? 1 : 0;
    return keeps_sign && IntegerBytes(after.type) >= IntegerBytes(before.type) + sign_bytes;
  }
  if (IsString(before.type)) return IsString(after.type) && KeepsStrings(before, after);
  if (before.type != after.type || before.scale != after.scale || !keeps_sign) return false;
  const HiveType type = after.HiveColumn().type;
  switch (before.type) {
    case ColumnType::kEnum:
    case ColumnType::kSet:
      return KeepsMembers(before, after);
    case ColumnType::kDecimal:  // One of over 38 digits is text, which shows its padding.
      if (type.IsText() && (before.is_zero_filled || after.is_zero_filled)) return false;
      [[fallthrough]];
    case ColumnType::kBit:
    case ColumnType::kDateTime:
    case ColumnType::kTimestamp:
      return after.length >= before.length && type.kind == before.HiveColumn().type.kind;
    default:
      return after.length == before.length;
  }
}

bool HoldsSameValues(const TableDefinition& left, const TableDefinition& right) {
  const auto is_same = [](const ColumnDefinition& one, const ColumnDefinition& other) {
    return one.name == other.name && one.members == other.members && KeepsValues(one, other) &&
           KeepsValues(other, one);
  };
  return left.unsupported.empty() && right.unsupported.empty() && left.charset == right.charset &&
         left.key.columns == right.key.columns &&
         std::ranges::equal(left.columns, right.columns, is_same);
}

AlteredTable Alter(const TableDefinition& table, const Alteration& alteration) {
  if (!alteration.unlogged.empty()) FailAlter(alteration.unlogged);
  if (!table.unsupported.empty()) FailAlter(table.unsupported);
  return Alterer(table, alteration).Run();
}

}  // namespace forage::binlog
