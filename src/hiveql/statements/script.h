#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hiveql/syntax/source.h"

namespace forage::hiveql {

struct Script {
  // None is empty. Each is without its semicolon and its `--` comments.
  std::vector<SourceText> statements;
  // False when the last statement has no semicolon, or a comment is still open.
  bool is_complete = true;
};

// Cuts text at each semicolon that is not quoted, in a comment or written `\;`. Line breaks may be
// of any system. `name` is the file's, for messages.
Script SplitScript(std::string_view text, const std::string& name);

// SET, DFS, SOURCE, `!` and their kin take the rest of the statement as it is, not as SQL.
// Gives the command's word in lower case, or nothing for SQL.
std::string CommandWord(std::string_view statement);

}  // namespace forage::hiveql
