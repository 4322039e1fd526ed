#include "formats/read/line_blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/read/charsets.h"
#include "formats/read/codecs.h"
#include "formats/read/line_ends.h"
#include "formats/read/text_repair.h"

namespace forage {
namespace {

// A block and what is made from it stay within a core's cache.
constexpr std::size_t kLineBlockBytes = 256 << 10;
constexpr std::int64_t kFooterLinesMax = 100;  // Hive's limit.
// Each range of a file finds the end of its header anew.
constexpr std::int64_t kSplitHeaderLinesMax = 100;

Error LineTooLong() {
  return Error({.cause = fmt::format("a line is longer than {} MB", kLineMaxBytes >> 20),
                .fix = "check that the file has one row on each line"});
}

std::int64_t LineCountProperty(const Properties& properties, std::string_view name) {
  const std::string text = FindProperty(properties, name).value_or("0");
  const auto count = ParseInteger(Trim(text));
  if (!count) throw Error({.cause = fmt::format("{} is {}, not a number", name, Quoted(text))});
  return std::max<std::int64_t>(*count, 0);
}

// The first start of a line at or after `offset`, or the file's size.
std::int64_t NextLineStart(const InputFile& file, std::int64_t offset) {
  if (offset == 0 || offset >= file.size_bytes()) return std::min(offset, file.size_bytes());
  std::array<char, 4096> bytes;
  for (std::int64_t at = offset - 1; std::cmp_less_equal(at - offset, kLineMaxBytes);) {
    const std::string_view text(bytes.data(), file.ReadAt(at, bytes));
    if (text.empty()) return file.size_bytes();
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    at += end - text.begin();
    if (end == text.end()) continue;
    char next = 0;
    if (*end == '\r') file.ReadAt(at + 1, {&next, 1});
    return at + (next == '\n' ? 2 : 1);
  }
  throw LineTooLong();
}

struct ForeignStart {
  std::string_view bytes;
  std::string_view what;
  std::string_view fix;
};

// Hive would read these as rows of rubbish.
constexpr auto kForeignStarts = std::to_array<ForeignStart>({
    {"\xFF\xFE", "UTF-16 text", "set the SerDe property 'serialization.encoding'='UTF-16'"},
    {"\xFE\xFF", "UTF-16 text", "set the SerDe property 'serialization.encoding'='UTF-16'"},
    {"\x1F\x8B\x08", "compressed with gzip", "give it a name that ends in .gz"},
    {"\x89LZO", "compressed with lzop", "give it a name that ends in .lzo"},
    {"PAR1\x15", "Parquet", "read it through a table that is STORED AS PARQUET"},
    {"SEQ\x06", "a SequenceFile", "read it through a table that is STORED AS SEQUENCEFILE"},
    {"RCF\x01", "an RCFile", "read it through a table that is STORED AS RCFILE"},
    {"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save it as text"},
});

}  // namespace

LineSettings LineSettings::From(const Properties& properties) {
  LineSettings settings = {
      .header_lines = LineCountProperty(properties, "skip.header.line.count"),
      .footer_lines = LineCountProperty(properties, "skip.footer.line.count"),
      .encoding = CharsetOf(properties),
  };
  if (settings.footer_lines > kFooterLinesMax) {
    throw Error({.cause = fmt::format("skip.footer.line.count is over {}", kFooterLinesMax)});
  }
  if (FindProperty(properties, "textinputformat.record.delimiter").value_or("\n") != "\n") {
    throw Error({.cause = "textinputformat.record.delimiter is not supported",
                 .fix = "end each row with a line break"});
  }
  return settings;
}

bool LineSettings::CanSplit(std::string_view file_name) const {
  // In other character sets, such as UTF-16, a byte 10 need not be a line break.
  const bool extends_ascii = encoding.empty() || encoding.starts_with("GB") ||
                             encoding.starts_with("ISO-8859") || encoding.starts_with("WINDOWS-");
  return extends_ascii && footer_lines == 0 && header_lines <= kSplitHeaderLinesMax &&
         !HasCodecSuffix(file_name);
}

LineBlocks::LineBlocks(const InputFile& file, std::string_view file_name,
                       const LineSettings& settings, std::int64_t begin_byte, std::int64_t end_byte)
    : file_(file), settings_(settings), is_at_file_start_(begin_byte == 0) {
  if (is_at_file_start_) {
    lines_to_skip_ = settings.header_lines;
  } else {
    for (std::int64_t line = 0; line < settings.header_lines; ++line) {
      begin_byte_ = NextLineStart(file, begin_byte_ + 1);
    }
    begin_byte_ = std::max(begin_byte_, NextLineStart(file, begin_byte));
  }
  stream_ = HasCodecSuffix(file_name)
                ? StreamDecompressed(file, file_name)
                : StreamRange(file, begin_byte_, NextLineStart(file, end_byte));
  if (settings.encoding.empty()) return;
  // Hadoop drops those three bytes whatever the character set, so writers repeat them.
  if (is_at_file_start_) stream_ = DropByteOrderMark(std::move(stream_));
  stream_ = TranscodeToUtf8(std::move(stream_), settings.encoding, kReplacementCharacter);
}

std::string_view LineBlocks::Next() {
  while (true) {
    for (; lines_to_skip_ > 0 && given_bytes_ < whole_lines_bytes_; --lines_to_skip_) {
      given_bytes_ = buffer_.view().find('\n', given_bytes_) + 1;
    }
    const std::size_t begin = given_bytes_;
    given_bytes_ = EndOfLinesToGive();
    if (given_bytes_ > begin || ended_) return buffer_.view().substr(begin, given_bytes_ - begin);
    Fill();
  }
}

// The last lines so far are held back, since they may be the footer.
std::size_t LineBlocks::EndOfLinesToGive() const {
  std::size_t end = whole_lines_bytes_;
  for (std::int64_t line = 0; line < settings_.footer_lines && end > given_bytes_; ++line) {
    end = buffer_.view().substr(0, end - 1).rfind('\n') + 1;
  }
  return std::max(end, given_bytes_);
}

void LineBlocks::Fill() {
  ThrowIfCancelled();
  const std::size_t kept = buffer_.size() - given_bytes_;
  if (given_bytes_ > 0) std::memmove(buffer_.data(), buffer_.data() + given_bytes_, kept);
  buffer_.Truncate(kept);
  whole_lines_bytes_ -= std::exchange(given_bytes_, 0);
  if (kept - whole_lines_bytes_ > kLineMaxBytes) throw LineTooLong();

  // Long held-back lines are moved and searched once for each doubling.
  const std::size_t wanted = std::max(kLineBlockBytes, whole_lines_bytes_);
  char* room = buffer_.Room(wanted + 1 + kBlockPaddingBytes);
  const std::size_t count = stream_->Read({room, wanted});
  buffer_.Keep(room + count);
  ended_ = count < wanted;
  if (std::exchange(is_at_file_start_, false)) CheckStart();
  UnifyLineEnds(buffer_, kept, follows_carriage_return_);
  if (ended_ && buffer_.size() > 0 && !buffer_.view().ends_with('\n')) buffer_.AppendValue('\n');
  const std::size_t from = ended_ ? 0 : kept;
  if (const void* last = memrchr(buffer_.data() + from, '\n', buffer_.size() - from)) {
    whole_lines_bytes_ = static_cast<const char*>(last) - buffer_.data() + 1;
  }
}

void LineBlocks::CheckStart() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (buffer_.view().starts_with(kByteOrderMark)) {
    const std::string_view rest = buffer_.view().substr(kByteOrderMark.size());
    std::memmove(buffer_.data(), rest.data(), rest.size());
    buffer_.Truncate(rest.size());
  }
  for (const ForeignStart& start : kForeignStarts) {
    if (buffer_.view().starts_with(start.bytes)) {
      throw Error({.cause = fmt::format("the table holds text, but this file is {}", start.what),
                   .fix = std::string(start.fix)});
    }
  }
}

std::int64_t LineBlocks::CountLinesBefore() const {
  if (begin_byte_ == 0) return settings_.header_lines;
  std::int64_t count = 0;
  LineBlocks earlier(file_, "", {}, 0, begin_byte_);
  for (auto lines = earlier.Next(); !lines.empty(); lines = earlier.Next()) {
    count += std::ranges::count(lines, '\n');
  }
  return count;
}

}  // namespace forage
