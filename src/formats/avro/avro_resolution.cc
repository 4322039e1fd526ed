#include "formats/avro/avro_resolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "types/value_parse.h"

namespace forage::avro {
namespace {

using Action = Step::Action;

// Finds a record's fields in constant time, as there may be thousands.
class FieldIndex {
 public:
  explicit FieldIndex(const Node* record) : record_(record) {
    for (std::size_t i = 0; record != nullptr && i < record->fields.size(); ++i) {
      exact_.emplace(record->fields[i].name, i);
      folded_.emplace(ToLower(record->fields[i].name), i);
    }
  }

  std::optional<std::size_t> Exact(const std::string& name) const { return PlaceIn(exact_, name); }
  std::optional<std::size_t> Folded(const std::string& name) const {
    return PlaceIn(folded_, ToLower(name));
  }
  std::optional<std::size_t> Find(const std::string& name) const {
    return Exact(name) ? Exact(name) : Folded(name);
  }
  const Field* FieldNamed(const std::string& name) const {
    const auto place = Find(name);
    return place ? &record_->fields[*place] : nullptr;
  }

 private:
  using Places = std::unordered_map<std::string, std::size_t>;

  static std::optional<std::size_t> PlaceIn(const Places& places, const std::string& name) {
    const auto found = places.find(name);
    return found == places.end() ? std::nullopt : std::optional(found->second);
  }

  const Node* record_;
  Places exact_;
  Places folded_;
};

// The reader's type, or its branch, that is of the writer's kind.
const Node* Counterpart(const Node* reader, const Node& writer) {
  if (reader == nullptr) return nullptr;
  const std::vector<const Node*> branches = ValueBranches(*reader);
  const auto found = std::ranges::find(branches, writer.kind, &Node::kind);
  return found == branches.end() ? nullptr : *found;
}

// Nothing unless the column takes each of the writer's values as it is. As in Hive, a column may
// show a logical type's stored value.
std::optional<Action> DirectAction(const Node& writer, const HiveType& target) {
  const Kind kind = writer.kind;
  const bool is_integer = kind == Kind::kInt || kind == Kind::kLong;
  const bool is_date = kind == Kind::kInt && writer.logical_type == "date";
  const bool has_bytes = kind == Kind::kBytes || kind == Kind::kString || kind == Kind::kFixed;
  const auto when = [](bool holds, Action action) {
    return holds ? std::optional(action) : std::nullopt;
  };
  switch (target.kind) {
    case TypeKind::kBoolean:
      return when(kind == Kind::kBoolean, Action::kBoolean);
    case TypeKind::kInt:
      return when(kind == Kind::kInt, Action::kInt);
    case TypeKind::kBigInt:
      return when(is_integer, Action::kLong);
    case TypeKind::kFloat:
      return when(kind == Kind::kFloat, Action::kFloat);
    case TypeKind::kDouble:
      if (kind == Kind::kInt) return Action::kIntAsDouble;
      if (kind == Kind::kFloat) return Action::kFloatAsDouble;
      return when(kind == Kind::kDouble, Action::kDouble);
    case TypeKind::kDecimal:
      return when(IsDecimal(writer) && writer.scale >= 0 && writer.scale <= target.scale,
                  Action::kDecimal);
    case TypeKind::kString:
      if (kind == Kind::kEnum) return Action::kEnum;
      return when(has_bytes && !IsDecimal(writer), Action::kText);
    case TypeKind::kBinary:
      return when(has_bytes, Action::kBytes);
    case TypeKind::kDate:
      return when(kind == Kind::kInt, Action::kDate);
    case TypeKind::kTimestamp:
      return when(is_integer && !is_date, Action::kTimestamp);
    case TypeKind::kArray:
      return when(kind == Kind::kArray, Action::kArray);
    case TypeKind::kMap:
      return when(kind == Kind::kMap, Action::kMap);
    case TypeKind::kStruct:
      return when(kind == Kind::kRecord, Action::kRecord);
    default:
      return std::nullopt;
  }
}

void AdaptType(const Node& writer, HiveType& target) {
  if (target.kind == TypeKind::kDecimal && !IsDecimal(writer) &&
      (writer.kind == Kind::kBytes || writer.kind == Kind::kFixed)) {
    throw Error({.cause = "the file holds bytes, and does not say what scale of decimal they have",
                 .fix = "declare the column BINARY"});
  }
  if (!DirectAction(writer, target))
    target = WithPlainText(HiveTypeOf(writer, Mapping::kSpecification));
  if (DirectAction(writer, target) == Action::kText) target = {TypeKind::kBinary};
}

Step ResolveValue(const Node& writer, const Node* reader, ResolutionRules rules, HiveType& target);

Step ResolveUnion(const Node& writer, const Node* reader, ResolutionRules rules, HiveType& target) {
  const std::vector<const Node*> branches = ValueBranches(writer);
  if (branches.size() == 1 && writer.children.size() == 2) {
    Step step = ResolveValue(*branches[0], reader, rules, target);
    step.null_branch = writer.children[0]->kind == Kind::kNull ? 0 : 1;
    return step;
  }
  // All the branches fill one column, so none may change its type.
  if (branches.size() > 1 && std::exchange(rules.adapts_types, false) &&
      !std::ranges::all_of(branches,
                           [&](auto* each) { return DirectAction(*each, target).has_value(); })) {
    target = WithPlainText(HiveTypeOf(writer, Mapping::kSpecification));
  }
  Step step{.action = Action::kUnion, .type = &writer};
  for (const NodePtr& branch : writer.children)
    step.children.push_back(ResolveValue(*branch, reader, rules, target));
  return step;
}

void ResolveSymbols(const Node& writer, const Node* reader, Step& step) {
  const Node& target = reader != nullptr ? *reader : writer;
  const std::set<std::string_view> known(target.symbols.begin(), target.symbols.end());
  for (const std::string& symbol : writer.symbols)
    step.symbols.push_back(known.contains(symbol) ? symbol : target.default_symbol);
}

Step ResolveValue(const Node& writer, const Node* reader, ResolutionRules rules, HiveType& target) {
  static const Node kMapKey = {.kind = Kind::kString};
  if (writer.kind == Kind::kUnion) return ResolveUnion(writer, reader, rules, target);
  if (writer.kind == Kind::kNull) return {.type = &writer};
  if (rules.adapts_types) AdaptType(writer, target);
  reader = Counterpart(reader, writer);
  Step step{.action = DirectAction(writer, target).value_or(Action::kRefuse), .type = &writer};
  if (rules.needs_logical_types &&
      (step.action == Action::kDate || step.action == Action::kTimestamp) &&
      HiveTypeOf(writer, Mapping::kSpecification) != target) {
    step.action = Action::kRefuse;
  }
  if (step.action == Action::kRecord) {
    return ResolveRecord(writer, reader, MatchFields(writer, reader, target), rules, target);
  }
  if (step.action == Action::kMap)
    step.children.push_back(ResolveValue(kMapKey, nullptr, rules, target.children[0]));
  if (step.action == Action::kMap || step.action == Action::kArray) {
    step.children.push_back(ResolveValue(*writer.children[0],
                                         reader != nullptr ? reader->children[0].get() : nullptr,
                                         rules, target.children.back()));
  } else if (step.action == Action::kEnum) {
    ResolveSymbols(writer, reader, step);
  } else if (step.action == Action::kDecimal) {
    step.factor = PowerOfTen(target.scale - writer.scale);
    step.limit = PowerOfTen(target.precision) / step.factor;
  } else if (step.action == Action::kTimestamp) {
    step.unit = TimeUnitOf(writer).value_or(TimeUnit());
  } else if (step.action == Action::kRefuse) {
    step.refusal = fmt::format(
        "Avro's {} cannot be read as {}",
        writer.logical_type.empty() ? KindName(writer.kind) : Printable(writer.logical_type),
        target.ToString());
  }
  return step;
}

Step ResolveAbsent(const Field* field, const ResolutionRules& rules, HiveType& target) {
  if (field == nullptr) return {};
  if (field->default_value) {
    Step step = ResolveValue(*field->type, nullptr, rules, target);
    step.default_value = *field->default_value;
    return step;
  }
  if (field->defaults_to_null || AllowsNull(*field->type)) return {};
  throw Error(
      {.cause = "the file lacks this field, and the table's schema gives it no default of its type",
       .fix = "add a default to the schema, or the field's former name as an alias"});
}

// Gives each of the writer's fields to at most one of `wanted`.
FieldSources MatchAll(const Node& writer, const std::vector<Field>& wanted) {
  const FieldIndex written(&writer);
  FieldSources sources(wanted.size());
  std::vector<bool> is_taken(writer.fields.size());
  const auto offer = [&](std::size_t column, std::optional<std::size_t> place) {
    if (sources[column] || !place || is_taken[*place]) return;
    sources[column] = place;
    is_taken[*place] = true;
  };
  for (std::size_t i = 0; i < wanted.size(); ++i) offer(i, written.Exact(wanted[i].name));
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    for (const std::string& alias : wanted[i].aliases) offer(i, written.Exact(alias));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) offer(i, written.Folded(wanted[i].name));
  return sources;
}

}  // namespace

FieldSources MatchFields(const Node& writer, const Node* reader, const HiveType& target) {
  // All the reader's fields take part, so the answer does not depend on which ones a query reads.
  std::vector<Field> wanted;
  for (std::size_t i = 0; reader != nullptr && i < reader->fields.size(); ++i)
    wanted.push_back({.name = reader->fields[i].name, .aliases = reader->fields[i].aliases});
  const FieldIndex declared(reader);
  std::vector<std::size_t> places;
  for (const std::string& name : target.field_names) {
    places.push_back(declared.Find(name).value_or(wanted.size()));
    if (places.back() == wanted.size()) wanted.push_back({.name = name});
  }
  const FieldSources all = MatchAll(writer, wanted);
  FieldSources sources(places.size());
  std::ranges::transform(places, sources.begin(), [&](std::size_t place) { return all[place]; });
  return sources;
}

Step ResolveRecord(const Node& writer, const Node* reader, const FieldSources& sources,
                   const ResolutionRules& rules, HiveType& target) {
  Step record{.action = Action::kRecord, .type = &writer};
  for (const Field& field : writer.fields) {
    record.children.push_back(
        {.action = rules.refuses_other_fields ? Action::kSkipNull : Action::kSkip,
         .type = field.type.get(),
         .name = field.name});
  }
  const FieldIndex declared(reader);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Field* field = declared.FieldNamed(target.field_names[i]);
    Step& step = sources[i] ? record.children[*sources[i]] : record.absent.emplace_back();
    try {
      step = sources[i] ? ResolveValue(*step.type, field != nullptr ? field->type.get() : nullptr,
                                       rules, target.children[i])
                        : ResolveAbsent(field, rules, target.children[i]);
    } catch (const Error& error) {
      error.ThrowAt("column " + target.field_names[i]);
    }
    step.column = i;
    step.name = target.field_names[i];
  }
  return record;
}

}  // namespace forage::avro
