#pragma once

#include <string>

#include "formats/storage_format.h"

namespace forage {

// The settings of OpenCSVSerde, which its reader and its writer share. Each is one character.
struct CsvLayout {
  std::string separator = ",";
  std::string quote = "\"";
  std::string escape = "\\";
  // What a writer puts before a quote: a double quote, unless the table names another escape.
  std::string quote_escape = "\"";

  static CsvLayout From(const Properties& properties);
};

}  // namespace forage
