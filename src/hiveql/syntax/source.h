#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/error.h"

namespace forage::hiveql {

// A piece of HiveQL, and where it starts in what the user wrote.
struct SourceText {
  std::string text;
  std::string name;  // A file, or "view a.b". Empty for -e and the shell.
  int first_line = 1;
  int first_column = 1;
};

struct Position {
  std::shared_ptr<const SourceText> source;
  std::size_t offset = 0;  // Bytes into the source's text.

  int Line() const;
  int Column() const;  // In characters.
};

// An error that names the line and column, and shows that line with a caret.
Error ErrorAt(const Position& position, std::string cause, std::string fix = "");

}  // namespace forage::hiveql
