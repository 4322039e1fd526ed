#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json_parser.h"
#include "formats/records/delimited_cells.h"

namespace forage::kafka {

enum class MessageKind { kJson, kDelimited, kRaw, kAvro };

struct MessageFormat {
  MessageKind kind = MessageKind::kJson;
  std::vector<std::string> null_texts;
  // The rest are for delimited messages.
  std::string delimiter = ",";
  bool has_quotes = true;
  std::vector<std::string> field_names;
};

// Turns a message's value into a record. That of a raw message has no fields. One per thread.
class MessageParser {
 public:
  // The format must outlive it.
  explicit MessageParser(const MessageFormat& format)
      : format_(format),
        splitter_({.delimiter = format.delimiter,
                   .has_quotes = format.has_quotes,
                   .null_texts = format.null_texts}) {}

  // An object, then all that it holds. Valid until the next call, and while `value` is.
  std::span<TextValue> Parse(std::string_view value);

 private:
  std::span<TextValue> ParseJson(std::string_view json);
  void ParseDelimited(std::string_view row);
  bool IsNullText(std::string_view text) const;

  const MessageFormat& format_;
  JsonParser json_;
  std::vector<TextValue> cells_;
  CellSplitter splitter_;
  ByteBuffer padded_;
};

}  // namespace forage::kafka
