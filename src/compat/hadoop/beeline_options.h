#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace forage {

enum class BeelineFormat {
  kTable,
  kVertical,
  kCsv2,
  kTsv2,
  kDsv,
  kCsv,
  kTsv,
  kJson,
  kJsonFile,
  kXmlAttributes,
  kXmlElements,
};

// What Beeline's --name=value and `!set name value` set. Names are in any letter case.
struct BeelineOptions {
  static bool Has(std::string_view name);
  // Refuses an unknown name, and a value that is wrong or not supported.
  void Set(std::string_view name, const std::string& value);

  BeelineFormat format = BeelineFormat::kTable;
  bool shows_header = true;
  bool is_silent = false;
  bool goes_on_after_errors = false;
  bool prints_null_as_empty = false;
  bool escapes_line_breaks = false;
  bool truncates_table = false;
  char dsv_delimiter = '|';
  std::size_t header_interval_rows = 100;
  std::size_t page_rows = 1000;
  std::size_t column_width_max = 50;
  std::size_t table_width_max = 80;
};

}  // namespace forage
