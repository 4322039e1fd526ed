#pragma once

#include <cstdint>
#include <vector>

#include "formats/infer/column_choice.h"
#include "formats/infer/key_index.h"
#include "formats/infer/scalar_shape.h"

namespace forage {

inline constexpr std::size_t kRecordFieldsMax = 4096;
// An object with more keys than this is a map.
inline constexpr std::size_t kStructFieldsMax = 500;
// Values that nest deeper, or columns with more parts, are kept as JSON text.
inline constexpr int kInferredNestingMax = 20;
inline constexpr std::size_t kColumnPartsMax = 5000;
// So are the nested columns that bring the parts of all columns above this.
inline constexpr std::size_t kRecordPartsMax = 50'000;

// All that inference keeps of the values met in one place: the records themselves, a field, or an
// array's items. Its size does not grow with their number. Threads each fill one, and merge them.
class ValueShape {
 public:
  struct Field;

  // The record must be an object.
  void AddRecord(const TextValue& record, const Spelling& spelling);
  // Merging in the records' order keeps the fields in the order of their first appearance.
  void MergeRecords(const ValueShape& other);
  // Of records that have been merged elsewhere. Their keys stay, as later ones mostly repeat them.
  void ForgetValues();
  // Of values that are not whole records.
  void Merge(const ValueShape& other);

  const ScalarShape& scalars() const { return scalars_; }
  bool HasArrays() const { return has_arrays_; }
  bool HasObjects() const { return objects_ > 0; }
  bool HasValues() const { return !scalars_.IsEmpty() || has_arrays_ || objects_ > 0; }
  bool IsTooIntricate() const { return is_too_intricate_; }
  // The objects' keys are data rather than names: there are none, or many that are mostly absent.
  bool IsMap() const;

  const std::vector<Field>& fields() const { return fields_; }
  std::vector<SourceKey> Keys() const;
  // The arrays' items, or the values of all the objects' members.
  ValueShape Contents() const;

 private:
  struct Walk;

  void Add(const TextValue& value, Walk& walk, int depth);
  void AddContainer(const TextValue& value, Walk& walk, int depth);
  void AddMembers(const TextValue& object, Walk& walk, int depth);
  Field& FieldOfMember(std::string_view key);
  Field& NewField(std::string_view key);
  void GiveUpAsTooIntricate();
  void GiveUpIntricateColumns(std::size_t column_parts_max);
  void MergeFields(const ValueShape& other);
  Field& FieldOf(std::string_view key);
  ValueShape& Pool();
  void PoolFields();
  std::size_t CountParts() const;
  void CheckRecordWidth() const;

  ScalarShape scalars_;
  bool has_arrays_ = false;
  bool has_pooled_fields_ = false;
  bool is_too_intricate_ = false;
  std::int64_t objects_ = 0;
  std::int64_t members_ = 0;
  std::size_t unchecked_parts_ = 0;  // Of records: the fields made since their parts were counted.
  KeyIndex keys_;
  KeyIndex legal_names_;
  std::vector<std::int64_t> last_object_of_name_;
  std::vector<Field> fields_;
  std::vector<ValueShape> pool_;  // None or one: items, and members whose keys were given up.
};

struct ValueShape::Field {
  ValueShape shape;
  std::size_t legal_name = 0;
  bool meets_its_twin = false;
};

}  // namespace forage
