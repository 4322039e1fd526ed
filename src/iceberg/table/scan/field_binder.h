#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/parquet/parquet_fields.h"
#include "iceberg/format/manifest.h"

namespace forage::iceberg {

// Appends the value as ToHiveType() has it, with an instant in `timezone`.
ValueAppender AppenderOf(const Value& value, const Type& type, const std::string& timezone);

// Throws if the field, or one inside it, has a type that forage cannot read.
void CheckReadable(const Field& field);

// Whether partition values of this field are in the unit of its type. They follow its newest type,
// so they are not for a date that has since become a timestamp.
bool FitsPartitionValues(const Metadata& metadata, const Field& field);

// The place in the spec of the field's identity partition.
std::optional<std::size_t> IdentityPosition(const PartitionSpec& spec, int field_id);

// Says where a file's values of a field come from: the column with its id, the file's identity
// partition, the column that the name mapping gives, or else the field's initial default.
class FieldBinder {
 public:
  // The metadata must outlive it.
  explicit FieldBinder(const Metadata& metadata);

  bool HasNameMapping() const { return !names_.empty(); }
  // Null unless the file's partition holds the field's value.
  const Value* IdentityValue(const Field& field, const DataFile& file) const;
  FieldById Bind(const Field& field, const DataFile& file, const std::string& timezone) const;

 private:
  const Metadata& metadata_;
  std::map<int, std::vector<std::string>> names_;
};

}  // namespace forage::iceberg
