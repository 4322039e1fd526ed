#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/secret.h"
#include "formats/infer/text_value.h"
#include "formats/read/byte_stream.h"
#include "formats/records/record_format.h"

namespace forage {

// The keys, or the numbers of arrays' items, that lead to a value in a JSON document.
using JsonPath = std::vector<std::string>;

// "data.items", "$.data[0].items", or "/data/a.b" as a JSON pointer. "$" is the document itself.
// A negative number counts from an array's end, except in the path of the records.
JsonPath ParseJsonPath(std::string_view text);

// What stands at the path of a JSON document's records.
enum class RecordsForm { kList, kObject, kNull };

// How text that is not JSON holds its records.
enum class RecordLayout {
  kCsv,
  kMysql,  // As SELECT ... INTO OUTFILE writes it.
  kLines,  // Each line is a record of one field.
};

// What the user has said of how to read the records.
struct RecordOptions {
  std::optional<RecordFormat> format;
  std::string encoding;
  std::vector<std::string> null_texts;
  Spelling spelling;
  JsonPath records_path;
  bool allows_null_records = false;  // A page of an API may have null for no records.
  // A faulty record is set aside, unless its fault leaves other records in doubt too.
  bool sets_faults_aside = false;
  // The rest are for text that is not JSON. Those that are not set were not stated.
  RecordLayout layout = RecordLayout::kCsv;
  std::optional<std::string> delimiter;
  std::string line_end;  // Only MySQL's text needs it.
  std::optional<std::int64_t> skipped_lines;
  std::optional<std::int64_t> footer_rows;
  std::optional<bool> has_header;
  std::optional<bool> has_quotes;
  std::optional<bool> keeps_empty_rows;
  std::vector<std::string> field_names;  // Of a file with no header.
  // The legal names of the columns that are expected, by which a header is recognised.
  std::vector<std::string> known_names;
  std::vector<std::string> earlier_header;  // The names in the headers of the inputs so far.

  bool HasHeader() const { return has_header.value_or(layout == RecordLayout::kCsv); }
};

// A file or a reply. It can be read any number of times.
struct RecordInput {
  std::string name;  // For messages.
  std::function<std::shared_ptr<const InputFile>()> open;
  // Throws if the bytes may no longer be those that were first read.
  std::function<void()> check_unchanged = [] {};
  std::string codec_suffix;  // Such as ".gz", or a name that ends in one.
  std::string encoding;      // Empty for UTF-8.
  RecordFormat format = RecordFormat::kJson;
  std::vector<Secret> secrets;  // A message that quotes the input leaves these out.
};

// Completes an input by its first bytes: gzip, the encoding that a byte order mark names, and the
// format unless one is given. Text that is not JSON is taken as `otherwise`. Refuses by name what
// is no file of records, such as a web page, unless it `takes_markup`.
void RecognizeInput(RecordInput& input, std::optional<RecordFormat> format, RecordFormat otherwise,
                    bool takes_markup);

// Decompressed, and as UTF-8 in which bytes that were no character are not valid either.
std::unique_ptr<ByteStream> StreamInput(const RecordInput& input);

// The start of a text, quoted for a message.
std::string Excerpt(std::string_view text, const std::vector<Secret>& secrets);

}  // namespace forage
