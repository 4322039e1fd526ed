#include "transfer/table/schema_change.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "formats/format_table.h"
#include "iceberg/format/schema.h"
#include "transfer/table/import_plan.h"
#include "types/column_lookup.h"

namespace forage {
namespace {

constexpr const char* kSourceProperty = "forage.source";
constexpr const char* kNativeProperty = "forage.source.definition";

// "id:int:price:decimal(10,2)". Neither a name nor a MySQL column's type holds a colon.
std::string ColumnsText(const Schema& columns) {
  std::vector<std::string> parts;
  for (const Column& column : columns)
    parts.insert(parts.end(), {ToLower(column.name), column.type.ToString()});
  return Join(parts, ":");
}

Schema RecordedColumns(const Table& table) {
  const std::vector<std::string> parts =
      Split(FindProperty(table.properties, kSourceColumnsProperty).value_or(""), ':');
  Schema columns;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
    columns.push_back({parts[i], ParseHiveType(parts[i + 1])});
  return columns;
}

int WholeDigits(const HiveType& type) {
  constexpr std::array kIntegerDigits = {3, 5, 10, 19};
  return type.IsInteger()
             ? kIntegerDigits[static_cast<int>(type.kind) - static_cast<int>(TypeKind::kTinyInt)]
             : type.precision - type.scale;
}

// Whether `wide` holds every value of `narrow`, and means the same by it.
bool Widens(const HiveType& narrow, const HiveType& wide) {
  using enum TypeKind;
  if (narrow == wide) return true;
  if (wide.IsInteger())
    return narrow.IsInteger()
               ? narrow.kind < wide.kind
               : narrow.kind == kBoolean || (narrow.kind == kDecimal && narrow.scale == 0 &&
                                             narrow.precision < WholeDigits(wide));
  if (wide.kind == kDecimal)
    return (narrow.IsInteger() || narrow.kind == kDecimal) && narrow.scale <= wide.scale &&
           WholeDigits(narrow) <= WholeDigits(wide);
  if (wide.kind == kDouble)
    return narrow.kind == kFloat || (narrow.IsInteger() && narrow.kind != kBigInt);
  if (wide.kind == kTimestamp) return narrow.kind == kDate;
  return wide.kind == kString && narrow.kind != kBinary && !narrow.IsNested();
}

// The type that a column of the source has in this table.
HiveType TypeIn(const Table& table, const HiveType& type) {
  return IsIceberg(table) ? iceberg::StoredType(type) : type;
}

bool IcebergPromotes(const HiveType& narrow, const HiveType& wide) {
  int last_id = 0;
  return iceberg::CanPromote(iceberg::NewField({"narrow", narrow}, last_id).type,
                             iceberg::NewField({"wide", wide}, last_id).type);
}

// Whether old files read the same: `wide` has only gained fields, or Iceberg promotes its types.
bool GrowsInPlace(const Table& table, const HiveType& narrow, const HiveType& wide) {
  if (!narrow.IsNested())
    return narrow == wide || (IsIceberg(table) && IcebergPromotes(narrow, wide));
  for (std::size_t i = 0; i < narrow.children.size(); ++i) {
    if (!GrowsInPlace(table, narrow.children[i], wide.children[i])) return false;
  }
  return true;
}

void NoteChange(const Table& table, const std::string& text, SchemaChange& change) {
  change.has_new_columns = true;
  change.notes.push_back(fmt::format("{} in {}.", text, table.name.ToString()));
}

void AddColumn(Table& table, const Column& column, SchemaChange& change) {
  const Column& added = table.columns.emplace_back(
      Column{ToLower(column.name), TypeIn(table, column.type), column.comment});
  NoteChange(table, fmt::format("Added the column {} {}", added.name, added.type.ToString()),
             change);
}

// `own` is one of the table's.
void WidenColumn(const Table& table, Column& own, const HiveType& wider, SchemaChange& change) {
  NoteChange(table,
             fmt::format("Widened the column {} from {} to {}", own.name, own.type.ToString(),
                         wider.ToString()),
             change);
  own.type = wider;
}

class SchemaFollower {
 public:
  SchemaFollower(Table& table, const SourceDefinition& source, const SchemaConsent& consent)
      : table_(table), source_(source), consent_(consent), recorded_(RecordedColumns(table)) {}

  SchemaChange Follow() {
    for (const auto& [from, to] : consent_.renames) Rename(from, to);
    in_recorded_ = ColumnLookup(recorded_);
    in_table_ = ColumnLookup(table_.columns);
    Schema seen = source_.columns;
    if (FindProperty(table_.properties, kSourceProperty) == source_.name) {
      change_.may_lack_columns = true;
      if (!source_.has_chosen_columns && !consent_.keeps_columns) CheckNothingDropped();
      for (const Column& column : source_.columns) FollowColumn(column);
      FindUnkeyedColumns();
      for (const Column& old : recorded_) {
        if (source_.has_chosen_columns && !consent_.keeps_columns && !in_source_.Find(old.name))
          seen.push_back(old);
      }
    }
    for (Schema* columns : {&table_.columns, &table_.partition_columns}) {
      for (Column& column : *columns) {
        const auto index = in_source_.Find(column.name);
        if (index && !source_.columns[*index].comment.empty())
          column.comment = source_.columns[*index].comment;
      }
    }
    if (!source_.comment.empty()) table_.properties["comment"] = source_.comment;
    table_.properties[kSourceProperty] = source_.name;
    if (source_.native.dialect.empty()) {
      table_.properties.erase(kNativeProperty);
    } else {
      table_.properties[kNativeProperty] = source_.native.ToText();
    }
    table_.properties[kSourceColumnsProperty] = ColumnsText(seen);
    return change_;
  }

 private:
  Error Refusal(std::string cause, std::string fix) const {
    return Error({table_.name.ToString(), std::move(cause), std::move(fix)});
  }

  void Rename(const std::string& from, const std::string& to) {
    const auto index = FindColumn(table_.columns, from);
    const bool is_taken = FindColumn(AllColumns(table_), to).has_value();
    if (is_taken && !FindColumn(AllColumns(table_), from)) return;  // An earlier run renamed it.
    if (!index || is_taken || !FindColumn(source_.columns, to)) {
      throw Refusal(fmt::format("cannot rename {} to {}", Quoted(from), Quoted(to)),
                    "--rename takes a column of the table, not a partition column, and a name that "
                    "only the source has");
    }
    table_.columns[*index].name = to;
    if (const auto recorded = FindColumn(recorded_, from)) recorded_[*recorded].name = to;
    change_.renames[from] = to;
    for (PartitionTransform& field : table_.partitioning) {
      if (EqualsIgnoreCase(field.column, from)) field.column = to;
    }
    change_.needs_rewrite |=
        !IsIceberg(table_) && !SpecOf(table_.format.Kind()).is_always_read_by_position;
    NoteChange(table_, fmt::format("Renamed the column {} to {}", from, to), change_);
  }

  void CheckNothingDropped() const {
    const Schema columns = AllColumns(table_);
    for (const Column& old : recorded_) {
      if (in_source_.Find(old.name) || !FindColumn(columns, old.name)) continue;
      const auto added = std::ranges::find_if(
          source_.columns, [&](const Column& column) { return !FindColumn(columns, column.name); });
      if (added == source_.columns.end()) {
        throw Refusal("the source has dropped the column " + old.name,
                      "add --keep-columns to keep it, as NULL in new rows");
      }
      throw Refusal(
          fmt::format("the source has lost the column {} and gained {}", old.name, added->name),
          fmt::format("add --rename {}={} if it was renamed, or --keep-columns to have both",
                      old.name, ToLower(added->name)));
    }
  }

  void FindUnkeyedColumns() {
    const auto new_name = [&](const std::string& name) {
      const auto rename = change_.renames.find(ToLower(name));
      return rename == change_.renames.end() ? ToLower(name) : rename->second;
    };
    const NativeTable before = RecordedNativeTable(table_);
    const ColumnLookup in_native(source_.native.columns);
    for (const NativeColumn& old : before.columns) {
      const std::optional<std::size_t> now = in_native.Find(new_name(old.name));
      if (!old.is_nullable &&
          (now ? source_.native.columns[*now].is_nullable : !source_.has_chosen_columns))
        change_.unkeyed_columns.push_back(new_name(old.name));
    }
    std::vector<std::string> old_key = PrimaryKeyOf(before);
    std::ranges::transform(old_key, old_key.begin(), new_name);
    const std::vector<std::string> key = PrimaryKeyOf(source_.native);
    // Chosen columns may leave the key out.
    if (key.empty() ? source_.has_chosen_columns
                    : std::ranges::is_permutation(key, old_key, EqualsIgnoreCase))
      return;
    std::ranges::copy(old_key, std::back_inserter(change_.unkeyed_columns));
  }

  void FollowColumn(const Column& column) {
    const auto recorded = in_recorded_.Find(column.name);
    const auto index = in_table_.Find(column.name);
    const auto partition = FindColumn(table_.partition_columns, column.name);
    if (!recorded && !partition) change_.gained_columns.push_back(column.name);
    if (!index && !partition) {
      if (recorded) return;  // The user took it out of the table, and the import says what to do.
      in_table_.Add(column.name);
      return AddColumn(table_, column, change_);
    }
    if (!recorded || recorded_[*recorded].type == column.type) return;
    const HiveType& was = recorded_[*recorded].type;
    if (!Widens(was, column.type)) {
      if (consent_.keeps_columns) return;
      throw Refusal(fmt::format("the source has {} the column {} from {} to {}",
                                Widens(column.type, was) ? "narrowed" : "changed", column.name,
                                was.ToString(), column.type.ToString()),
                    "add --keep-columns to keep the table's type, and convert each value exactly");
    }
    Column& own = index ? table_.columns[*index] : table_.partition_columns[*partition];
    const HiveType& type = own.type;
    const HiveType wider = TypeIn(table_, column.type);
    if (type == wider || !Widens(type, wider)) return;
    const bool keeps_files = IsIceberg(table_) ? IcebergPromotes(type, wider)
                             : partition
                                 ? type.IsInteger() && wider.IsInteger()
                                 : SpecOf(table_.format.Kind()).survives_widening(type, wider);
    if (!keeps_files && DecidesPartition(table_, own.name)) return;  // Partitions would change.
    change_.needs_rewrite |= !keeps_files;
    WidenColumn(table_, own, wider, change_);
  }

  Table& table_;
  const SourceDefinition& source_;
  const SchemaConsent& consent_;
  Schema recorded_;
  const ColumnLookup in_source_{source_.columns};
  // These two are made after the renames.
  ColumnLookup in_recorded_;
  ColumnLookup in_table_;
  SchemaChange change_;
};

}  // namespace

SchemaChange FollowSource(Table& table, const SourceDefinition& source,
                          const SchemaConsent& consent) {
  return SchemaFollower(table, source, consent).Follow();
}

SchemaChange GrowTable(Table& table, const Schema& columns) {
  SchemaChange change;
  for (const Column& column : columns) {
    if (DecidesPartition(table, column.name)) continue;
    const std::optional<std::size_t> index = FindColumn(table.columns, column.name);
    const HiveType wider = TypeIn(table, column.type);
    if (!index) {
      AddColumn(table, column, change);
    } else if (Column& own = table.columns[*index]; own.type != wider) {
      change.needs_rewrite |= !GrowsInPlace(table, own.type, wider);
      WidenColumn(table, own, wider, change);
    }
  }
  return change;
}

NativeTable RecordedNativeTable(const Table& table) {
  return NativeTable::FromText(FindProperty(table.properties, kNativeProperty).value_or(""));
}

std::vector<std::string> PrimaryKeyOf(const NativeTable& native) {
  const auto primary = std::ranges::find(native.keys, NativeKey::Kind::kPrimary, &NativeKey::kind);
  return primary == native.keys.end() ? std::vector<std::string>() : primary->columns;
}

bool HasRecordedSource(const Table& table) { return table.properties.contains(kSourceProperty); }

}  // namespace forage
