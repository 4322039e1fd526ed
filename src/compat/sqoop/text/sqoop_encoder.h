#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/error.h"
#include "compat/sqoop/text/dialect.h"
#include "formats/row_encoder.h"

namespace forage {

// A value that is not NULL or nested, as Sqoop's Java prints it.
void AppendSqoopText(const ColumnView& column, std::int64_t row, ByteBuffer& out);

// Writes Sqoop's bytes, and refuses a value that would not read back as itself.
class SqoopEncoder final : public RowEncoder {
 public:
  struct Field {
    std::string name;
    bool is_string = false;  // Chooses the NULL marker.
    // Otherwise nothing can be mistaken for NULL, and an empty value may equal an empty marker.
    bool may_be_null = true;
  };

  SqoopEncoder(SqoopDialect dialect, std::vector<Field> fields);

  // Columns past the fields are left out.
  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override;

 private:
  void EncodeValue(const ColumnView& column, std::int64_t row, ByteBuffer& out);
  void EncodeText(std::string_view text, ByteBuffer& out);
  void EncodeSpecial(std::string_view text, ByteBuffer& out) const;
  void CheckReadable(std::string_view text, bool holds_delimiter, bool is_enclosed) const;
  Error Refusal(std::string_view text, std::string_view problem, std::string fix) const;

  SqoopDialect dialect_;
  std::vector<Field> fields_;
  std::array<std::string, 2> written_nulls_;  // By Field::is_string.
  std::array<std::uint8_t, 256> is_special_ = {};
  bool checks_scalars_ = false;
  std::size_t column_ = 0;
  ByteBuffer scalar_;
};

}  // namespace forage
