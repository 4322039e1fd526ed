#include "formats/infer/value_shape.h"

#include <fmt/format.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace forage {

// One pass over the value of a record's field.
struct ValueShape::Walk {
  const Spelling& spelling;
  std::size_t new_fields = 0;
};

[[gnu::always_inline]] inline ValueShape::Field& ValueShape::FieldOf(std::string_view key) {
  const std::optional<std::size_t> index = keys_.Find(key);
  return index ? fields_[*index] : NewField(key);
}

[[gnu::always_inline]] inline ValueShape::Field& ValueShape::FieldOfMember(std::string_view key) {
  Field& field = FieldOf(key);
  if (std::exchange(last_object_of_name_[field.legal_name], objects_) == objects_)
    field.meets_its_twin = true;
  return field;
}

[[gnu::always_inline]] inline void ValueShape::Add(const TextValue& value, Walk& walk, int depth) {
  if (value.IsContainer()) return AddContainer(value, walk, depth);
  if (value.kind != TextValue::Kind::kNull) scalars_.Add(value, walk.spelling);
}

void ValueShape::AddRecord(const TextValue& record, const Spelling& spelling) {
  ++objects_;
  record.ForEachItem([&](const TextValue& member) {
    ValueShape& column = FieldOfMember(member.key).shape;
    Walk walk{spelling};
    column.Add(member, walk, 1);
    if (fields_.size() > kRecordFieldsMax) CheckRecordWidth();
    if (walk.new_fields == 0) return;
    if (walk.new_fields > kRecordPartsMax) column.GiveUpAsTooIntricate();
    unchecked_parts_ += walk.new_fields;
    // A column that is too wide for now may yet turn out to be a map, so only the total counts.
    if (unchecked_parts_ > kRecordPartsMax) GiveUpIntricateColumns(kRecordPartsMax);
  });
}

void ValueShape::AddContainer(const TextValue& value, Walk& walk, int depth) {
  if (is_too_intricate_ || walk.new_fields > kRecordPartsMax) return;
  if (depth > kInferredNestingMax) {
    has_arrays_ = is_too_intricate_ = true;
  } else if (value.kind == TextValue::Kind::kObject) {
    AddMembers(value, walk, depth);
  } else {
    has_arrays_ = true;
    value.ForEachItem([&](const TextValue& item) { Pool().Add(item, walk, depth + 1); });
  }
}

void ValueShape::AddMembers(const TextValue& object, Walk& walk, int depth) {
  ++objects_;
  // A large map is known as one before each of its first values has got a shape of its own.
  if (!has_pooled_fields_ && object.span > kStructFieldsMax) {
    std::size_t count = 0;
    object.ForEachItem([&](const TextValue&) { ++count; });
    if (count > kStructFieldsMax) PoolFields();
  }
  object.ForEachItem([&](const TextValue& member) {
    ++members_;
    if (has_pooled_fields_) return Pool().Add(member, walk, depth + 1);
    const std::size_t known_fields = fields_.size();
    FieldOfMember(member.key).shape.Add(member, walk, depth + 1);
    walk.new_fields += fields_.size() - known_fields;
    if (fields_.size() > kStructFieldsMax) PoolFields();
  });
}

ValueShape::Field& ValueShape::NewField(std::string_view key) {
  keys_.Add(key);
  const std::string name = LegalName(key);
  const std::optional<std::size_t> known = legal_names_.Find(name);
  if (!known) last_object_of_name_.push_back(0);
  return fields_.emplace_back(Field{.legal_name = known ? *known : legal_names_.Add(name)});
}

ValueShape& ValueShape::Pool() { return pool_.empty() ? pool_.emplace_back() : pool_[0]; }

void ValueShape::PoolFields() {
  for (const Field& field : std::exchange(fields_, {})) Pool().Merge(field.shape);
  keys_ = legal_names_ = {};
  last_object_of_name_.clear();
  has_pooled_fields_ = true;
}

void ValueShape::CheckRecordWidth() const {
  if (fields_.size() <= kRecordFieldsMax) return;
  throw Error({.cause = fmt::format("the records have over {} different fields",
                                    WithThousands(kRecordFieldsMax)),
               .fix = "if the keys are data, put them in an object of their own, to be a map"});
}

void ValueShape::MergeRecords(const ValueShape& other) {
  MergeFields(other);
  CheckRecordWidth();
  GiveUpIntricateColumns(kColumnPartsMax);
}

void ValueShape::ForgetValues() {
  for (Field& field : fields_) field.shape = {};
  unchecked_parts_ = 0;
}

void ValueShape::GiveUpAsTooIntricate() {
  *this = {};
  has_arrays_ = is_too_intricate_ = true;
}

void ValueShape::GiveUpIntricateColumns(std::size_t column_parts_max) {
  std::size_t kept_parts = 0;
  for (Field& field : fields_) {
    const std::size_t parts = field.shape.CountParts();
    if (parts > column_parts_max || (parts > 1 && kept_parts + parts > kRecordPartsMax)) {
      field.shape.GiveUpAsTooIntricate();
    } else {
      kept_parts += parts;
    }
  }
  unchecked_parts_ = 0;
}

void ValueShape::Merge(const ValueShape& other) {
  if (is_too_intricate_) return;
  is_too_intricate_ = other.is_too_intricate_;
  scalars_.Merge(other.scalars_);
  has_arrays_ = has_arrays_ || other.has_arrays_;
  if (!other.pool_.empty()) Pool().Merge(other.pool_[0]);
  MergeFields(other);
  if (has_pooled_fields_ || other.has_pooled_fields_ || fields_.size() > kStructFieldsMax) {
    PoolFields();
  }
}

void ValueShape::MergeFields(const ValueShape& other) {
  objects_ += other.objects_;
  members_ += other.members_;
  for (std::size_t i = 0; i < other.fields_.size(); ++i) {
    Field& field = FieldOf(other.keys_.keys()[i]);
    field.meets_its_twin = field.meets_its_twin || other.fields_[i].meets_its_twin;
    field.shape.Merge(other.fields_[i].shape);
  }
}

std::size_t ValueShape::CountParts() const {
  std::size_t parts = pool_.empty() ? 1 : 1 + pool_[0].CountParts();
  for (const Field& field : fields_) parts += field.shape.CountParts();
  return parts;
}

bool ValueShape::IsMap() const {
  constexpr std::int64_t kFewKeys = 50;
  const std::int64_t keys = std::ssize(fields_);
  return keys == 0 || (keys > kFewKeys && members_ * 10 < objects_ * keys);
}

std::vector<SourceKey> ValueShape::Keys() const {
  std::vector<SourceKey> keys;
  keys.reserve(fields_.size());
  for (const Field& field : fields_)
    keys.push_back({keys_.keys()[keys.size()], field.meets_its_twin});
  return keys;
}

ValueShape ValueShape::Contents() const {
  ValueShape contents = pool_.empty() ? ValueShape() : pool_[0];
  for (const Field& field : fields_) contents.Merge(field.shape);
  return contents;
}

}  // namespace forage
