#pragma once

#include <string>

namespace forage {

// How Sqoop's text is delimited. Each delimiter is one character, in UTF-8.
struct SqoopDialect {
  std::string field = ",";
  std::string line = "\n";
  std::string escape;  // Empty for none.
  std::string quote;   // Empty for none.
  bool quotes_all = false;
  // NULL in a column that Java holds as a String, and in any other.
  std::string null_string = "null";
  std::string null_non_string = "null";
  // As in Hive, an escaped n or r is a line break. Only for reading.
  bool escapes_line_breaks = false;
  // The escape of a table that will read the text, if it is not `escape`. Only for writing.
  std::string table_escape;
  bool table_reads_empty_as_null = false;  // Only for writing.

  // Hadoop ends a line at LF, CR or CRLF, and here nothing could protect one in a value.
  bool EndsAtAnyLineBreak() const {
    return escape.empty() && quote.empty() && (line == "\n" || line == "\r");
  }
};

}  // namespace forage
