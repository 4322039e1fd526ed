#include "formats/text/text_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/hive_release.h"
#include "formats/read/charsets.h"
#include "formats/text/text_layout.h"
#include "formats/write/text_run.h"
#include "types/value_format.h"

namespace forage {
namespace {

// Each byte's meaning is a set of these bits. Bit N, below them, is level N's separator.
using ByteRoles = std::uint32_t;
constexpr ByteRoles kLineBreakRole = 1U << 30;
constexpr ByteRoles kEscapeRole = 1U << 31;
constexpr ByteRoles kRolesThatHiveEscapes = 0xFF | kEscapeRole;
constexpr ByteRoles kFieldSplits = 1 | kLineBreakRole;

// The deepest levels share a bit, which only makes the checks stricter.
constexpr ByteRoles RoleOfLevel(std::size_t level) {
  return 1U << std::min<std::size_t>(level, 29);
}

class TextEncoder : public RowEncoder, public FieldEncoder {
 public:
  enum class Use { kRows, kUncheckedRows, kFields };

  TextEncoder(const Schema& schema, const Properties& properties, const EncoderOptions& options,
              Use use)
      : names_(ColumnNames(schema)),
        layout_(TextLayout::From(properties)),
        options_(options),
        is_for_hive_1_(HiveReleaseIn(properties) == HiveRelease::k1),
        overwrite_can_escape_(use == Use::kRows && CanTryEscaping(properties)),
        reported_need_(use == Use::kUncheckedRows) {
    const bool is_checked = use != Use::kUncheckedRows;
    const std::size_t levels = is_checked || layout_.escape ? layout_.separators.size() : 0;
    for (std::size_t level = 0; level < levels; ++level) {
      RolesOf(layout_.separators[level]) |= RoleOfLevel(level);
    }
    if (is_checked ? !options.keeps_line_breaks : layout_.escapes_line_breaks) {
      RolesOf('\n') |= kLineBreakRole;
      RolesOf('\r') |= kLineBreakRole;
    }
    escape_ = layout_.escape.value_or('\\');
    if (layout_.escape || options.escaping_trial != nullptr) RolesOf(escape_) |= kEscapeRole;
    if (layout_.escape) always_escaped_ = kRolesThatHiveEscapes;
    for (int c = ' '; c <= 'z'; ++c) {
      if (std::isalnum(c) != 0 || std::string_view(" +-.:/=").find(c) != std::string_view::npos) {
        roles_in_scalars_ |= RolesOf(static_cast<char>(c));
      }
    }
    null_could_be_scalar_ = options.refuses_null_lookalikes && layout_.null_text != "\\N";
    for (std::size_t byte = 0; byte < roles_.size(); ++byte) {
      if ((roles_[byte] & (kFieldSplits | kEscapeRole | always_escaped_)) == 0) continue;
      special_bytes_ += static_cast<char>(byte);
    }
  }

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (column_ = 0; column_ < columns.size(); ++column_) {
      EncodeField(columns, row, out);
      out.AppendValue(column_ + 1 == columns.size() ? '\n' : layout_.separators[0]);
    }
  }

  void EncodeAlone(std::span<const ColumnView> columns, std::size_t index, std::int64_t row,
                   ByteBuffer& out) override {
    column_ = index;
    EncodeValue(columns[index], row, 1, kLineBreakRole, out);
  }

  // Most columns hold nothing to escape or refuse. That is found for all the rows at once, and
  // their values are then written with no check.
  void EncodeRows(std::span<const ColumnView> columns, std::int64_t begin, std::int64_t end,
                  ByteBuffer& out, std::vector<std::size_t>& ends) override {
    if (begin == end) return;
    const std::size_t room_bytes = PlanFields(columns, begin, end);
    const std::span<const Field> fields = fields_;
    char* at = out.Room(room_bytes);
    for (std::int64_t row = begin; row < end; ++row) {
      for (const Field& field : fields) {
        const ColumnView& column = *field.column;
        if (column.IsNull(row)) {
          at = std::ranges::copy(layout_.null_text, at).out;
        } else if (field.way == Way::kPlainText) {
          at = field.text.Copy(column.Bytes(row), at);
        } else if (field.way == Way::kPlainScalar) {
          at = column.kind() == TypeKind::kTimestamp ? WriteTimestamp(column.TimestampAt(row), at)
                                                     : WriteScalar(column, row, at);
        } else {
          out.Keep(at);
          column_ = &field - fields.data();
          EncodeField(columns, row, out);
          at = out.Room(room_bytes);
        }
        *at++ = field.ending;
      }
      ends.push_back(at - out.data());
    }
    out.Keep(at);
  }

 private:
  enum class Way { kChecked, kPlainText, kPlainScalar };
  struct Field {
    const ColumnView* column;
    char ending;
    Way way = Way::kChecked;
    TextRun text;
  };

  // Returns room enough for all but the values that are checked.
  std::size_t PlanFields(std::span<const ColumnView> columns, std::int64_t begin,
                         std::int64_t end) {
    fields_.clear();
    std::size_t row_bytes = 0;
    std::size_t text_bytes = TextRun::kOvershootBytes;
    for (const ColumnView& column : columns) {
      Field& field =
          fields_.emplace_back(&column, &column == &columns.back() ? '\n' : layout_.separators[0]);
      row_bytes += layout_.null_text.size() + 1;
      if (column.type().IsText() && column.kind() != TypeKind::kChar) {
        field.text = TextRun(column, begin, end);
        if (!IsPlain(field, begin, end)) continue;
        field.way = Way::kPlainText;
        text_bytes += field.text.bytes().size();
      } else if ((FixedWidthOf(column.kind()) > 0 || column.kind() == TypeKind::kBoolean) &&
                 (roles_in_scalars_ & kFieldSplits) == 0 && !null_could_be_scalar_) {
        field.way = Way::kPlainScalar;
        row_bytes += kScalarTextMaxBytes;
      }
    }
    return row_bytes * (end - begin) + text_bytes;
  }

  bool IsPlain(const Field& field, std::int64_t begin, std::int64_t end) const {
    for (const char byte : special_bytes_) {
      if (field.text.bytes().find(byte) != std::string_view::npos) return false;
    }
    if (layout_.null_text.find_first_of(special_bytes_) != std::string::npos) return true;
    for (std::int64_t row = begin; row < end; ++row) {
      if (field.column->Bytes(row) == layout_.null_text && !field.column->IsNull(row)) return false;
    }
    return true;
  }

  void EncodeField(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) {
    const bool takes_rest = layout_.last_column_takes_rest && column_ + 1 == columns.size();
    EncodeValue(columns[column_], row, 1, takes_rest ? kLineBreakRole : kFieldSplits, out);
  }

  ByteRoles& RolesOf(char byte) { return roles_[static_cast<std::uint8_t>(byte)]; }

  ByteRoles RolesIn(std::string_view text) {
    ByteRoles roles = 0;
    for (const char byte : text) roles |= RolesOf(byte);
    return roles;
  }

  // `splits` has the roles of the bytes that would end the value early.
  void EncodeValue(const ColumnView& column, std::int64_t row, std::size_t level, ByteRoles splits,
                   ByteBuffer& out) {
    if (column.IsNull(row)) {
      out.Append(layout_.null_text);
    } else if (column.kind() == TypeKind::kChar) {
      const std::string_view text = column.Bytes(row);
      const std::size_t length = std::max<std::size_t>(column.type().length, CountCharacters(text));
      EncodeText(std::string(text).append(length - CountCharacters(text), ' '), splits, out);
    } else if (column.type().IsText()) {
      EncodeText(column.Bytes(row), splits, out);
    } else if (column.type().IsNested()) {
      EncodeNested(column, row, level, splits, out);
    } else {
      const std::size_t start = out.size();
      if (column.kind() == TypeKind::kBinary) {
        AppendBase64(column.Bytes(row), out);
      } else {
        out.Keep(WriteScalar(column, row, out.Room(kScalarTextMaxBytes)));
      }
      if ((roles_in_scalars_ & splits) != 0 || null_could_be_scalar_) [[unlikely]] {
        CheckScalar(out.view().substr(start), splits);
      }
    }
  }

  void EncodeNested(const ColumnView& column, std::int64_t row, std::size_t level, ByteRoles splits,
                    ByteBuffer& out) {
    const bool is_map = column.kind() == TypeKind::kMap;
    if (level + (is_map ? 1 : 0) >= layout_.separators.size()) {
      throw Refusal("the type nests deeper than text has separators for", "use Parquet or ORC");
    }
    const std::vector<ColumnView>& children = column.children();
    splits |= RoleOfLevel(level);
    if (column.kind() == TypeKind::kStruct) {
      for (const ColumnView& field : children) {
        if (&field != children.data()) out.AppendValue(layout_.separators[level]);
        EncodeValue(field, row, level + 1, splits, out);
      }
      return;
    }
    for (std::int32_t item = column.Begin(row); item < column.End(row); ++item) {
      if (item != column.Begin(row)) out.AppendValue(layout_.separators[level]);
      if (is_map) {
        EncodeValue(children[0], item, level + 2, splits | RoleOfLevel(level + 1), out);
        out.AppendValue(layout_.separators[level + 1]);
      }
      EncodeValue(children.back(), item, level + (is_map ? 2 : 1), splits, out);
    }
  }

  void EncodeText(std::string_view text, ByteRoles splits, ByteBuffer& out) {
    // Copies as it checks, since nearly every value is plain.
    char* end = out.Room(text.size());
    ByteRoles roles = 0;
    for (const char byte : text) {
      roles |= RolesOf(byte);
      *end++ = byte;
    }
    const ByteRoles escaped = splits | kEscapeRole | always_escaped_;
    if (text == layout_.null_text) [[unlikely]] {
      CheckNullLookalike(text, (roles & escaped) != 0);
    }
    if ((roles & escaped) == 0) [[likely]] {
      out.Keep(end);
      return;
    }
    if ((roles & kLineBreakRole) != 0 && is_for_hive_1_) {
      throw Refusal(fmt::format("the value {} holds a line break, which Hive 1 cannot read from "
                                "text even when it is escaped",
                                Quoted(text)),
                    "use Parquet or ORC");
    }
    if ((roles & kLineBreakRole) != 0 && !layout_.escapes_line_breaks) {
      RequireEscaping(text, "holds a line break, which would split its row");
    } else if ((roles & splits) != 0 && !layout_.escape) {
      RequireEscaping(text, "holds the table's delimiter, which would split it");
    } else if (!layout_.escape && !options_.escaping_trial->doubled_a_backslash) {
      options_.escaping_trial->doubled_a_backslash = true;
    }
    for (const char byte : text) {
      const bool is_escaped = (RolesOf(byte) & escaped) != 0;
      if (is_escaped) out.AppendValue(escape_);
      out.AppendValue(!is_escaped ? byte : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte);
    }
  }

  void CheckNullLookalike(std::string_view text, bool would_be_escaped) {
    if (layout_.escape && would_be_escaped) return;
    if (text == "\\N" && !layout_.escape) {
      RequireEscaping(text, "is the text that stands for NULL");
    } else if (options_.refuses_null_lookalikes) {
      throw Refusal(fmt::format("the value {} is the text that stands for NULL here", Quoted(text)),
                    "use a table with another serialization.null.format, or Parquet");
    }
  }

  // Hive removes escapes from strings only.
  void CheckScalar(std::string_view text, ByteRoles splits) {
    if ((RolesIn(text) & splits) != 0) {
      throw Refusal(fmt::format("the value {} holds the table's delimiter", Quoted(text)),
                    "use a table with another delimiter");
    }
    if (text == layout_.null_text) CheckNullLookalike(text, false);
  }

  void RequireEscaping(std::string_view text, std::string_view problem) {
    if (reported_need_) return;
    Error refusal = Refusal(
        fmt::format("the value {} {}", Quoted(text), problem),
        options_.keeps_line_breaks
            ? "use Parquet or ORC, or give the table ESCAPED BY '\\\\'"
            : fmt::format("use Parquet or ORC; {}or give the target the SerDe properties "
                          "'escape.delim'='\\\\' and 'serialization.escape.crlf'='true'",
                          overwrite_can_escape_ ? "or overwrite the whole of a managed table, "
                                                  "which turns on escaping; "
                                                : ""));
    if (options_.escaping_trial == nullptr) throw Error(refusal);
    const std::lock_guard lock(options_.escaping_trial->mutex);
    if (!options_.escaping_trial->first_need)
      options_.escaping_trial->first_need = std::move(refusal);
    reported_need_ = true;
  }

  Error Refusal(std::string cause, std::string fix) const {
    return Error({"column " + names_[column_], std::move(cause), std::move(fix)});
  }

  std::vector<std::string> names_;
  TextLayout layout_;
  EncoderOptions options_;
  bool is_for_hive_1_;
  bool overwrite_can_escape_;
  std::array<ByteRoles, 256> roles_ = {};
  ByteRoles always_escaped_ = 0;
  ByteRoles roles_in_scalars_ = 0;
  std::string special_bytes_;  // Those that a field cannot hold as they are.
  std::vector<Field> fields_;
  char escape_;
  bool null_could_be_scalar_;
  bool reported_need_;
  std::size_t column_ = 0;
};

}  // namespace

std::unique_ptr<RowEncoder> NewTextEncoder(const Schema& schema, const Properties& properties,
                                           const EncoderOptions& options) {
  return std::make_unique<TextEncoder>(schema, properties, options, TextEncoder::Use::kRows);
}

std::unique_ptr<RowEncoder> NewUncheckedTextEncoder(const Schema& schema,
                                                    const Properties& properties) {
  return std::make_unique<TextEncoder>(schema, properties, EncoderOptions(),
                                       TextEncoder::Use::kUncheckedRows);
}

std::unique_ptr<FieldEncoder> NewFieldEncoder(const Schema& schema, const Properties& properties,
                                              const EncoderOptions& options) {
  return std::make_unique<TextEncoder>(schema, properties, options, TextEncoder::Use::kFields);
}

bool CanTryEscaping(const Properties& properties) {
  // In GBK and others, the second byte of a character can be a backslash.
  if (!CharsetOf(properties).empty()) return false;
  const TextLayout layout = TextLayout::From(properties);
  return layout.separators.find_first_of("\\nrN") == std::string::npos &&
         (layout.null_text == "\\N" || layout.null_text.find('\\') == std::string::npos);
}

void BackslashHalver::Append(std::string_view piece, ByteBuffer& out) {
  char* end = out.Room(piece.size());
  for (const char byte : piece) {
    const bool is_second = follows_backslash_ && byte == '\\';
    if (!is_second) *end++ = byte;
    follows_backslash_ = byte == '\\' && !is_second;
  }
  out.Keep(end);
}

}  // namespace forage
