#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "connectors/records/record_read.h"

namespace forage {

// A --source-format that only messages have.
inline constexpr const char* kRawFormat = "raw";

// How the text of any record is read, be it a line of a file or a message.
const OptionGroup& FieldOptions();
RecordOptions FieldOptionsOf(const Options& options);
Schema AskedTypes(const Options& options);

// How records lie in a file or a page.
const OptionGroup& DocumentOptions();
// Of both groups, and of ColumnsOption().
RecordRequest RecordRequestOf(const Options& options);

// The text that --delimiter names, also as "tab", "\t", "\001" or "\x01".
std::string DelimiterNamed(const std::string& text);

// Takes the names that FindRecordFormat() knows. Otherwise the error lists `choices`.
RecordFormat RecordFormatNamed(const Options& options, std::string_view option,
                               std::string_view choices);

}  // namespace forage
