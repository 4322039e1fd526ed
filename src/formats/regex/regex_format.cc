#include "formats/regex/regex_format.h"

#include "base/error.h"

namespace forage {
namespace {

void CheckHasInputRegex(const Properties& properties) {
  if (properties.contains("input.regex")) return;
  throw Error({.cause = "RegexSerDe needs the property input.regex",
               .fix = "add WITH SERDEPROPERTIES ('input.regex' = '...')"});
}

}  // namespace

constexpr FormatSpec kRegexSpec = {
    .format = FileFormat::kRegex,
    .name = "regex",
    .serdes = {"org.apache.hadoop.hive.serde2.RegexSerDe",
               "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"},
    .new_decoder = NewRegexDecoder,
    .check_properties = CheckHasInputRegex,
};

}  // namespace forage
