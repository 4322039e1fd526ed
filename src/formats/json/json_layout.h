#pragma once

#include <string>
#include <string_view>

#include "base/byte_buffer.h"
#include "formats/storage_format.h"

namespace forage {

// The settings of the two JSON SerDes, which their reader and their writer share.
struct JsonLayout {
  bool is_openx = false;
  // The rest are OpenX's alone.
  bool ignores_malformed = false;
  bool is_case_sensitive = false;
  bool has_dots_in_keys = false;
  bool writes_nulls = true;
  Properties mappings;

  static JsonLayout From(FileFormat format, const Properties& properties);

  // The key of a column, or of a struct's field at any depth.
  std::string KeyOf(std::string_view name) const;
};

// With its quotes.
void AppendJsonLiteral(std::string_view text, ByteBuffer& out);

}  // namespace forage
