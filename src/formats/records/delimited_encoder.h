#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "formats/row_encoder.h"

namespace forage {

// What becomes of text that a spreadsheet would run as a formula.
enum class Formulas { kRefuse, kKeep, kEscape };

struct DelimitedStyle {
  std::string delimiter = ",";
  bool has_header = true;
  std::string null_text;
  Formulas formulas = Formulas::kRefuse;
};

// What the user should know of the rows that were written.
struct DelimitedTally {
  std::int64_t escaped_values = 0;
  std::int64_t empty_rows = 0;

  std::vector<std::string> Notes() const;
};

// Rows of CSV as RFC 4180 has them. Text that is empty, or spelled like NULL, goes in quotes, so
// that it stays apart from NULL. Nested values are JSON, and binary ones base64.
class DelimitedEncoder : public RowEncoder {
 public:
  DelimitedEncoder(const Schema& schema, DelimitedStyle style);

  void EncodeHeader(ByteBuffer& out);
  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override;

  const DelimitedTally& tally() const { return tally_; }

 private:
  void AppendValue(std::size_t index, const ColumnView& column, std::int64_t row, ByteBuffer& out);
  std::string_view Defused(std::string_view text, const std::string& column);
  void AppendCell(std::string_view text, ByteBuffer& out) const;

  DelimitedStyle style_;
  std::vector<std::string> names_;
  std::array<bool, 256> needs_quotes_ = {};
  bool may_quote_scalars_;                         // A number or a time might hold the delimiter.
  std::vector<std::unique_ptr<RowEncoder>> json_;  // For each nested column.
  ByteBuffer room_;
  DelimitedTally tally_;
};

}  // namespace forage
