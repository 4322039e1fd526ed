#include "formats/parquet/parquet_fields.h"

#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "base/error.h"

namespace forage {
namespace {

// Whether every stored value is a value of the wanted type. Of a nested type, only the outer kind.
bool FitsWantedType(const ParquetField& stored, const HiveType& to) {
  using enum TypeKind;
  const HiveType& from = stored.type;
  if (stored.meaning != nullptr && stored.meaning->is_null()) return true;
  if (from.kind == kDecimal && to.kind == kDecimal) {
    return from.scale == to.scale && from.precision <= to.precision;
  }
  return from.kind == to.kind || (from.kind == kInt && to.kind == kBigInt) ||
         (from.kind == kFloat && to.kind == kDouble) ||
         (from.kind == kDate && to.kind == kTimestamp) ||
         (from.kind == kBinary && to.kind == kString);
}

const FieldById* WantedChild(const FieldById* wanted, TypeKind kind, std::size_t index) {
  return wanted != nullptr && wanted->type.kind == kind ? &wanted->children[index] : nullptr;
}

}  // namespace

const parquet::schema::Node* FindFieldById(const parquet::schema::GroupNode& group,
                                           const FieldById& wanted) {
  const parquet::schema::Node* named = nullptr;
  for (int i = 0; i < group.field_count(); ++i) {
    const parquet::schema::Node& node = *group.field(i);
    if (node.field_id() == wanted.id) return &node;
    if (node.field_id() < 0 && std::ranges::count(wanted.names, node.name()) > 0) named = &node;
  }
  return named;
}

HiveType ParquetField::DeclaredType() const {
  HiveType declared = type;
  for (std::size_t i = 0; i < children.size(); ++i) {
    declared.children[i] = children[i].DeclaredType();
    if (declared.children[i].kind == TypeKind::kVoid) declared.children[i] = {TypeKind::kString};
  }
  if (meaning == nullptr) return declared;
  if (meaning->is_null()) return {TypeKind::kVoid};
  if (meaning->is_string() || meaning->is_enum() || meaning->is_JSON()) return {TypeKind::kString};
  if (meaning->Equals(*parquet::LogicalType::Int(8, true))) return {TypeKind::kTinyInt};
  if (meaning->Equals(*parquet::LogicalType::Int(16, true))) return {TypeKind::kSmallInt};
  return declared;
}

void ParquetField::AppendValue(ColumnBuilder& column) const {
  if (leaves.empty()) return append_missing ? append_missing(column) : column.AppendNull();
  ParquetLeaf& first = *leaves[0];
  if (children.empty()) return first.AppendEntries(1, column);
  const bool is_struct = type.kind == TypeKind::kStruct;
  const std::int16_t found = first.Definition();
  if (found < definition + (is_struct ? 0 : 1)) {
    for (ParquetLeaf* leaf : leaves) leaf->SkipUndefinedEntry();
    return found < definition ? column.AppendNull() : column.EndValue();
  }
  do {
    for (std::size_t i = 0; i < children.size(); ++i) children[i].AppendValue(column.children()[i]);
  } while (!is_struct && first.HasEntry() && first.Repetition() == repetition);
  column.EndValue();
}

void ParquetField::AppendValues(std::int64_t count, ColumnBuilder& column) const {
  if (children.empty() && !leaves.empty()) return leaves[0]->AppendEntries(count, column);
  for (std::int64_t row = 0; row < count; ++row) AppendValue(column);
}

ParquetFields::Levels ParquetFields::Levels::Inside(const Node& node) const {
  if (depth > 2 * kTypeNestingMax) throw Error({.cause = "a column nests too deeply"});
  return {depth + 1, static_cast<std::int16_t>(definition + (node.is_required() ? 0 : 1)),
          static_cast<std::int16_t>(repetition + (node.is_repeated() ? 1 : 0))};
}

ParquetField ParquetFields::ColumnOf(const FieldById& wanted) {
  return MemberOf(*schema_.group_node(), {}, wanted);
}

void ParquetFields::StartRowGroup(parquet::RowGroupReader& group) {
  for (const auto& [index, leaf] : leaves_) leaf->Start(group, index);
}

bool ParquetFields::HasEntriesLeft() const {
  return std::ranges::any_of(leaves_, [](const auto& leaf) { return leaf.second->HasEntry(); });
}

bool ParquetFields::CanSkipRows() const {
  return std::ranges::all_of(leaves_, [&](const auto& leaf) {
    return schema_.Column(leaf.first)->max_repetition_level() == 0;
  });
}

void ParquetFields::SkipRows(std::int64_t count) {
  for (const auto& [index, leaf] : leaves_) leaf->SkipEntries(count);
}

ParquetField ParquetFields::FieldOf(const Node& node, Levels outer, const FieldById* wanted) {
  const Levels own = outer.Inside(node);
  if (!node.is_repeated()) return ValueOf(node, own, wanted);
  return Nested(TypeKind::kArray, outer,
                {ValueOf(node, own, WantedChild(wanted, TypeKind::kArray, 0))});
}

ParquetField ParquetFields::ValueOf(const Node& node, Levels own, const FieldById* wanted) {
  const auto read = [&] {
    if (node.is_primitive()) return LeafOf(node, wanted);
    const auto& group = static_cast<const Group&>(node);
    if (group.field_count() == 0) throw parquet::ParquetException("a group has no fields");
    if (group.field_count() == 1 && group.field(0)->is_repeated()) {
      if (group.logical_type()->is_list()) return ListOf(group, own, wanted);
      if (group.logical_type()->is_map()) return MapOf(group, own, wanted);
    }
    return StructOf(group, own, wanted);
  };
  ParquetField field = read();
  if (wanted == nullptr || FitsWantedType(field, wanted->type)) return field;
  throw Error({.place = "column " + node.path()->ToDotString(),
               .cause = fmt::format("the file holds {}, but the table declares {}",
                                    field.DeclaredType().ToString(), wanted->type.ToString())});
}

ParquetField ParquetFields::LeafOf(const Node& node, const FieldById* wanted) {
  const int index = schema_.ColumnIndex(node);
  if (index < 0) throw parquet::ParquetException("its schema is inconsistent");
  ParquetClock clock = clock_;
  if (wanted != nullptr) clock.int64_is_instant = clock.int96_is_instant = wanted->is_instant;
  const parquet::ColumnDescriptor& column = *schema_.Column(index);
  leaves_.emplace_back(index, wanted != nullptr && wanted->is_uuid
                                  ? ParquetLeaf::NewForUuids(column)
                                  : ParquetLeaf::New(column, clock));
  return {.type = leaves_.back().second->type(),
          .leaves = {leaves_.back().second.get()},
          .meaning = node.logical_type().get()};
}

ParquetField ParquetFields::MemberOf(const Group& group, Levels own, const FieldById& wanted) {
  const Node* node = wanted.type.kind == TypeKind::kVoid ? nullptr : FindFieldById(group, wanted);
  if (node != nullptr) return FieldOf(*node, own, &wanted);
  return {.type = wanted.type, .append_missing = wanted.append_missing};
}

ParquetField ParquetFields::StructOf(const Group& group, Levels own, const FieldById* wanted) {
  std::vector<ParquetField> members;
  std::vector<std::string> names;
  const auto add_stored = [&](int index) {
    members.push_back(FieldOf(*group.field(index), own, nullptr));
    names.push_back(group.field(index)->name());
  };
  if (wanted == nullptr || wanted->type.kind != TypeKind::kStruct) {
    for (int i = 0; i < group.field_count(); ++i) add_stored(i);
  } else {
    const std::size_t leaves_before = leaves_.size();
    for (const FieldById& child : wanted->children) members.push_back(MemberOf(group, own, child));
    names = wanted->type.field_names;
    // Only a leaf can tell whether the struct is NULL.
    if (leaves_.size() == leaves_before) add_stored(0);
  }
  ParquetField field = Nested(TypeKind::kStruct, own, std::move(members));
  field.type.field_names = std::move(names);
  return field;
}

ParquetField ParquetFields::ListOf(const Group& list, Levels own, const FieldById* wanted) {
  const Node& item = *list.field(0);
  const Group* wrapper = item.is_group() ? &static_cast<const Group&>(item) : nullptr;
  const bool wraps_element = wrapper != nullptr && wrapper->field_count() == 1 &&
                             !wrapper->field(0)->is_repeated() && item.name() != "array" &&
                             item.name() != list.name() + "_tuple";
  const FieldById* element = WantedChild(wanted, TypeKind::kArray, 0);
  return Nested(TypeKind::kArray, own,
                {wraps_element ? FieldOf(*wrapper->field(0), own.Inside(item), element)
                               : ValueOf(item, own.Inside(item), element)});
}

ParquetField ParquetFields::MapOf(const Group& map, Levels own, const FieldById* wanted) {
  const Node& entry = *map.field(0);
  if (!entry.is_group() || static_cast<const Group&>(entry).field_count() != 2) {
    throw Error({.place = "column " + map.name(), .cause = "a map lacks its keys or its values"});
  }
  const auto part = [&](int index) {
    return FieldOf(*static_cast<const Group&>(entry).field(index), own.Inside(entry),
                   WantedChild(wanted, TypeKind::kMap, index));
  };
  return Nested(TypeKind::kMap, own, {part(0), part(1)});
}

ParquetField ParquetFields::Nested(TypeKind kind, Levels own, std::vector<ParquetField> children) {
  ParquetField field = {
      {kind}, own.definition, static_cast<std::int16_t>(own.repetition + 1), std::move(children)};
  for (const ParquetField& child : field.children) {
    field.type.children.push_back(child.type);
    field.leaves.insert(field.leaves.end(), child.leaves.begin(), child.leaves.end());
  }
  return field;
}

}  // namespace forage
