#include "session/folder_pattern.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace forage {

FolderPattern::FolderPattern(std::string_view text) {
  for (const std::string& level : Split(text, '/')) {
    if (level.empty()) continue;
    std::vector<Piece>& pieces = levels_.emplace_back();
    for (std::string_view rest = level; !rest.empty();) {
      std::size_t length = std::min(rest.find_first_of("{*"), rest.size());
      if (length > 0) {
        pieces.push_back({true, std::string(rest.substr(0, length))});
      } else if (!pieces.empty() && !pieces.back().is_literal) {
        throw Error({.cause = "nothing parts two wildcards in " + Quoted(level)});
      } else if (rest.front() == '*') {
        pieces.emplace_back();
        length = 1;
      } else {
        length = rest.find('}') + 1;
        if (length < 3) throw Error({.cause = "expected {column} in " + Quoted(level)});
        pieces.push_back({false, ToLower(rest.substr(1, length - 2))});
      }
      rest.remove_prefix(length);
    }
  }
}

std::vector<std::string> FolderPattern::CaptureNames() const {
  std::vector<std::string> names;
  for (const std::vector<Piece>& pieces : levels_) {
    for (const Piece& piece : pieces) {
      if (!piece.is_literal && !piece.text.empty()) names.push_back(piece.text);
    }
  }
  return names;
}

bool FolderPattern::Matches(std::size_t level, std::string_view folder_name,
                            Captures& captures) const {
  const std::vector<Piece>& pieces = levels_[level];
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    if (piece.is_literal || captures.contains(piece.text)) {
      const std::string& known = piece.is_literal ? piece.text : captures[piece.text];
      if (!folder_name.starts_with(known)) return false;
      folder_name.remove_prefix(known.size());
      continue;
    }
    std::size_t length = folder_name.size();
    if (i + 2 == pieces.size()) length = folder_name.rfind(pieces[i + 1].text);
    if (i + 2 < pieces.size()) length = folder_name.find(pieces[i + 1].text);
    if (length == std::string_view::npos || (length == 0 && !piece.text.empty())) return false;
    if (!piece.text.empty()) captures[piece.text] = folder_name.substr(0, length);
    folder_name.remove_prefix(length);
  }
  return folder_name.empty();
}

}  // namespace forage
