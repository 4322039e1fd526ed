#include "formats/write/charset_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/read/charsets.h"
#include "formats/write/row_rewriter.h"

namespace forage {
namespace {

bool HoldsText(const ColumnView& column, std::int64_t row, std::string_view text) {
  if (column.IsNull(row)) return false;
  if (column.type().IsText()) return column.Bytes(row).find(text) != std::string_view::npos;
  const bool is_struct = column.kind() == TypeKind::kStruct;
  for (const ColumnView& child : column.children()) {
    const std::int64_t end = is_struct ? row + 1 : column.End(row);
    for (std::int64_t item = is_struct ? row : column.Begin(row); item < end; ++item) {
      if (HoldsText(child, item, text)) return true;
    }
  }
  return false;
}

class CharsetEncoder : public RowRewriter {
 public:
  CharsetEncoder(std::unique_ptr<RowEncoder> utf8, const Schema& schema, const std::string& charset)
      : RowRewriter(std::move(utf8)),
        names_(ColumnNames(schema)),
        charset_(charset),
        forward_("UTF-8", charset),
        backward_(charset, "UTF-8") {
    // Hadoop looks for the bytes of line breaks before it decodes anything.
    constexpr std::string_view kSample = "\n\r+09AZaz";
    if (forward_.ConvertWhole(kSample, "?") == kSample) return;
    throw Error({.cause = "writing text in the encoding " + Quoted(charset) + " is not supported",
                 .fix = "use one that extends ASCII, such as UTF-8, GBK or ISO-8859-1"});
  }

 private:
  void Rewrite(std::string_view line, std::span<const ColumnView> columns, std::int64_t row,
               ByteBuffer& out) override {
    const std::string_view encoded = forward_.ConvertWhole(line, "?");
    // Some character sets give a similar character for one that they lack.
    const std::string_view read_back = backward_.ConvertWhole(encoded, "?");
    if (read_back == line) return out.Append(encoded);

    const auto is_inner = [&](std::size_t at) { return (line[at] & 0xC0) == 0x80; };
    std::size_t begin = std::ranges::mismatch(line, read_back).in1 - line.begin();
    begin = std::min(begin, line.size() - 1);
    while (begin > 0 && is_inner(begin)) --begin;
    std::size_t end = begin + 1;
    while (end < line.size() && is_inner(end)) ++end;
    const std::string_view character = line.substr(begin, end - begin);
    const auto column = std::ranges::find_if(
        columns, [&](const ColumnView& each) { return HoldsText(each, row, character); });
    throw Error(
        {.place = column == columns.end() ? "" : "column " + names_[column - columns.begin()],
         .cause = fmt::format("the encoding {} has no {}", charset_, Quoted(character)),
         .fix = "replace that character, or write to a UTF-8 table"});
  }

  std::vector<std::string> names_;
  std::string charset_;
  Transcoder forward_;
  Transcoder backward_;
};

}  // namespace

std::unique_ptr<RowEncoder> NewCharsetEncoder(std::unique_ptr<RowEncoder> utf8,
                                              const Schema& schema, const std::string& charset) {
  return std::make_unique<CharsetEncoder>(std::move(utf8), schema, charset);
}

}  // namespace forage
