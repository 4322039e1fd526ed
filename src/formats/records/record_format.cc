#include "formats/records/record_format.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "formats/read/codecs.h"

namespace forage {
namespace {

using NamedFormat = std::pair<std::string_view, RecordFormat>;

// A format's own name comes before its others.
constexpr auto kNamedFormats = std::to_array<NamedFormat>({
    {"csv", RecordFormat::kCsv},
    {"tsv", RecordFormat::kTsv},
    {"tab", RecordFormat::kTsv},
    {"json", RecordFormat::kJson},
    {"jsonl", RecordFormat::kJsonLines},
    {"ndjson", RecordFormat::kJsonLines},
    {"parquet", RecordFormat::kParquet},
    {"orc", RecordFormat::kOrc},
    {"avro", RecordFormat::kAvro},
});

}  // namespace

std::string_view RecordFormatName(RecordFormat format) {
  return std::ranges::find(kNamedFormats, format, &NamedFormat::second)->first;
}

std::optional<RecordFormat> FindRecordFormat(std::string_view name) {
  const auto* found = std::ranges::find(kNamedFormats, ToLower(name), &NamedFormat::first);
  return found == kNamedFormats.end() ? std::nullopt : std::optional(found->second);
}

std::optional<RecordFormat> RecordFormatOfFile(std::string_view file_name) {
  if (HasCodecSuffix(file_name)) file_name = file_name.substr(0, file_name.rfind('.'));
  const std::size_t dot = file_name.rfind('.');
  return dot == std::string_view::npos ? std::nullopt : FindRecordFormat(file_name.substr(dot + 1));
}

}  // namespace forage
