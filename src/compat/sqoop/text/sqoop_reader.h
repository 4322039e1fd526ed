#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "compat/sqoop/text/dialect.h"
#include "formats/read/line_blocks.h"

namespace forage {

// The records of one file of Sqoop's text, compressed or not. It reads back whatever SqoopEncoder
// wrote, line breaks in values included.
class SqoopReader {
 public:
  struct Field {
    std::string_view text;
    std::string_view written;  // With its quotes and escapes.
  };

  SqoopReader(FileSystem& files, Path path, SqoopDialect dialect, const LineSettings& lines = {});

  // False at the end. What the next two return is valid until the next call.
  bool Next();
  const std::vector<Field>& fields() const { return fields_; }
  std::string_view record() const { return record_; }

  // As Next(), but refuses a record with another number of fields. It skips blank lines, unless
  // they could be rows of one empty value.
  bool NextWith(std::size_t field_count, std::string_view fix);

  // The file and the present record, for messages.
  std::string Place() const;

 private:
  bool Parse();
  const char* ParseField(const char* begin);
  const char* DecodeField(const char* begin, bool is_enclosed);
  bool IsAt(const char* at, const std::string& text) const;
  std::size_t LineEndBytes(const char* at) const;
  bool EndsField(const char* at) const;
  void Refill();

  Path path_;
  SqoopDialect dialect_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<ByteStream> stream_;
  std::array<bool, 256> is_special_ = {};
  ByteBuffer buffer_;
  ByteBuffer decoded_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool has_ended_ = false;
  std::int64_t record_number_ = 0;
  std::string_view record_;
  std::vector<Field> fields_;
};

}  // namespace forage
