#include "transfer/table/table_argument.h"

#include "base/error.h"
#include "base/text.h"

namespace forage {

TableName TableArgument(const std::string& text) {
  try {
    return TableName::Parse(text);
  } catch (const Error& error) {
    throw UsageError(error.text());
  }
}

std::string DatabaseArgument(const std::string& text) {
  if (text.find('.') == std::string::npos) return TableArgument(text).table;
  throw UsageError(
      {.place = "the URL",
       .cause = "it names no table, but " + Quoted(text) + " is one",
       .fix = "end the URL with /DATABASE/TABLE, or name a Hive database to take all its tables"});
}

}  // namespace forage
