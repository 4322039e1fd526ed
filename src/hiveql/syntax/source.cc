#include "hiveql/syntax/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace forage::hiveql {
namespace {

// A longer line is cut this far from the caret.
constexpr std::size_t kExcerptReachBytes = 70;

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// The part of the position's line that is before it.
std::string_view LineBefore(const Position& position) {
  const std::string_view before =
      std::string_view(position.source->text).substr(0, position.offset);
  const std::size_t line_break = before.rfind('\n');
  return line_break == std::string_view::npos ? before : before.substr(line_break + 1);
}

std::string Shown(std::string_view text) { return Printable(ReplaceAll(text, "\t", " ")); }

std::string Excerpt(const Position& position) {
  std::string_view before = LineBefore(position);
  std::string_view after = std::string_view(position.source->text).substr(position.offset);
  after = after.substr(0, after.find_first_of("\r\n"));

  std::string left = "  ";
  if (before.size() > kExcerptReachBytes) {
    before.remove_prefix(before.size() - kExcerptReachBytes);
    while (!before.empty() && ContinuesCharacter(before.front())) before.remove_prefix(1);
    left += "...";
  }
  left += Shown(before);

  std::size_t kept = std::min(after.size(), kExcerptReachBytes);
  while (kept > 0 && kept < after.size() && ContinuesCharacter(after[kept])) --kept;
  return fmt::format("\n{}{}{}\n{}^", left, Shown(after.substr(0, kept)),
                     kept < after.size() ? "..." : "", std::string(DisplayWidth(left), ' '));
}

Position WrittenPosition(const Position& position) {
  std::size_t offset = position.offset;
  for (const Replacement& replacement : position.source->replacements) {
    if (position.offset < replacement.begin) break;
    offset = position.offset < replacement.end
                 ? replacement.written_begin
                 : replacement.written_end + (position.offset - replacement.end);
  }
  return {position.source->written, offset};
}

}  // namespace

int Position::Line() const {
  const std::string_view before = std::string_view(source->text).substr(0, offset);
  return source->first_line + static_cast<int>(std::ranges::count(before, '\n'));
}

int Position::Column() const {
  const std::string_view before = LineBefore(*this);
  return (before.size() == offset ? source->first_column : 1) +
         static_cast<int>(CountCharacters(before));
}

Error ErrorAt(const Position& position, std::string cause, std::string fix) {
  if (!position.source) return Error({.cause = std::move(cause), .fix = std::move(fix)});
  if (position.source->written) {
    return ErrorAt(WrittenPosition(position), std::move(cause), std::move(fix));
  }
  std::string place = fmt::format("line {}, column {}", position.Line(), position.Column());
  if (!position.source->name.empty()) place = position.source->name + ", " + place;
  (fix.empty() ? cause : fix) += Excerpt(position);
  return Error({.place = std::move(place), .cause = std::move(cause), .fix = std::move(fix)});
}

}  // namespace forage::hiveql
