#include "compat/sqoop/text/sqoop_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cancellation.h"
#include "base/text.h"
#include "formats/read/codecs.h"

namespace forage {
namespace {

constexpr std::size_t kRecordBufferBytes = 256 << 10;
constexpr std::ptrdiff_t kCharacterMaxBytes = 4;

class HadoopLines : public PiecewiseStream {
 public:
  HadoopLines(const InputFile& file, std::string_view name, const LineSettings& settings)
      : lines_(file, name, settings, 0, file.size_bytes()) {}

 private:
  std::string_view NextPiece() override { return lines_.Next(); }

  LineBlocks lines_;
};

}  // namespace

SqoopReader::SqoopReader(FileSystem& files, Path path, SqoopDialect dialect,
                         const LineSettings& lines)
    : path_(std::move(path)), dialect_(std::move(dialect)), file_(files.Open(path_)) {
  const bool reads_lines = dialect_.EndsAtAnyLineBreak() || lines.header_lines > 0 ||
                           lines.footer_lines > 0 || !lines.encoding.empty();
  if (reads_lines) dialect_.line = "\n";
  if (dialect_.escape == dialect_.quote) dialect_.escape.clear();  // Doubling needs none.
  is_special_['\r'] = true;
  for (const std::string& text : {dialect_.field, dialect_.line, dialect_.escape, dialect_.quote}) {
    if (!text.empty()) is_special_[static_cast<std::uint8_t>(text[0])] = true;
  }
  try {
    stream_ = reads_lines ? std::make_unique<HadoopLines>(*file_, path_.Name(), lines)
                          : StreamDecompressed(*file_, path_.Name());
  } catch (const Error& error) {
    error.ThrowAt(path_.ToString());
  }
  Refill();
  if (!reads_lines && IsAt(next_, "\xEF\xBB\xBF")) next_ += 3;
}

std::string SqoopReader::Place() const {
  return fmt::format("{}, record {}", Printable(path_.ToString()), WithThousands(record_number_));
}

bool SqoopReader::Next() {
  ++record_number_;
  while (next_ != end_ || !has_ended_) {
    if (Parse()) return true;
    Refill();
  }
  return false;
}

bool SqoopReader::NextWith(std::size_t field_count, std::string_view fix) {
  while (Next()) {
    if (fields_.size() == field_count) return true;
    if (Trim(record_).empty() && fields_.size() == 1) continue;
    throw Error(
        {Place(),
         fmt::format("{} has {} between the delimiters {}, not {}", Quoted(record_),
                     Counted(std::ssize(fields_), "field"), Quoted(dialect_.field), field_count),
         std::string(fix)});
  }
  return false;
}

// Keeps the unfinished record, and at least doubles what there is to parse it from.
void SqoopReader::Refill() {
  ThrowIfCancelled();
  const std::size_t kept = end_ - next_;
  if (kept > kLineMaxBytes) {
    throw Error({Place(), fmt::format("the record is longer than {} MB", kLineMaxBytes >> 20),
                 "check the line delimiter, and that every enclosed field is closed"});
  }
  if (kept > 0) std::memmove(buffer_.data(), next_, kept);
  buffer_.Truncate(kept);
  const std::size_t wanted = std::max(kept, kRecordBufferBytes);
  char* room = buffer_.Room(wanted);
  try {
    buffer_.Keep(room + stream_->Read({room, wanted}));
  } catch (const Error& error) {
    ThrowIfCancelled();
    error.ThrowAt(path_.ToString());
  }
  has_ended_ = buffer_.size() < kept + wanted;
  next_ = buffer_.data();
  end_ = next_ + buffer_.size();
  decoded_.Truncate(0);
  decoded_.Room(buffer_.size());  // So that it never moves under the fields that point into it.
}

bool SqoopReader::IsAt(const char* at, const std::string& text) const {
  return !text.empty() && at != end_ && *at == text[0] &&
         (text.size() == 1 || std::string_view(at, end_).starts_with(text));
}

std::size_t SqoopReader::LineEndBytes(const char* at) const {
  if (IsAt(at, dialect_.line)) return dialect_.line.size();
  return *at == '\r' && dialect_.line == "\n" && IsAt(at + 1, dialect_.line) ? 2 : 0;
}

bool SqoopReader::EndsField(const char* at) const {
  return at == end_ || IsAt(at, dialect_.field) || LineEndBytes(at) > 0;
}

// False if the buffer ends before the record does.
bool SqoopReader::Parse() {
  fields_.clear();
  decoded_.Truncate(0);
  const char* at = ParseField(next_);
  while (IsAt(at, dialect_.field)) at = ParseField(at + dialect_.field.size());
  if (at == end_ && !has_ended_) return false;
  record_ = {next_, at};
  next_ = at == end_ ? at : at + LineEndBytes(at);
  return true;
}

// Returns where the field ends.
const char* SqoopReader::ParseField(const char* begin) {
  if (IsAt(begin, dialect_.quote)) return DecodeField(begin, true);
  const char* at = begin;
  while (at != end_ && !is_special_[static_cast<std::uint8_t>(*at)]) ++at;
  if (!EndsField(at)) return DecodeField(begin, false);
  fields_.push_back({{begin, at}, {begin, at}});
  return at;
}

const char* SqoopReader::DecodeField(const char* begin, bool is_enclosed) {
  const std::string& quote = dialect_.quote;
  const std::size_t start = decoded_.size();
  const char* at = begin + (is_enclosed ? quote.size() : 0);
  bool is_open = is_enclosed;
  while (is_open ? at != end_ : !EndsField(at)) {
    char byte = *at;
    if (is_open && IsAt(at, quote)) {
      at += quote.size();
      is_open = IsAt(at, quote);  // A doubled quote stands for one.
      if (!is_open) break;
    } else if (IsAt(at, dialect_.escape) && at + dialect_.escape.size() != end_) {
      at += dialect_.escape.size();
      byte = *at;
      if (dialect_.escapes_line_breaks) byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte;
    }
    decoded_.AppendValue(byte);
    ++at;
  }
  if (!has_ended_ && end_ - at < kCharacterMaxBytes) return end_;
  if (is_open || !EndsField(at)) {
    throw Error({Place(),
                 fmt::format("the enclosed field {} {}", Quoted({begin, at}),
                             is_open ? "is never closed" : "is not followed by a delimiter"),
                 "check --input-enclosed-by and --input-escaped-by"});
  }
  fields_.push_back({decoded_.view().substr(start), {begin, at}});
  return at;
}

}  // namespace forage
