#include "formats/format_table.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_format.h"
#include "formats/containers/container_tables.h"
#include "formats/csv/csv_format.h"
#include "formats/json/json_format.h"
#include "formats/orc/orc_format.h"
#include "formats/parquet/parquet_format.h"
#include "formats/regex/regex_format.h"
#include "formats/text/text_format.h"

namespace forage {
namespace {

// Help lists the formats in this order.
constexpr std::array kFormats = {
    &kParquetSpec,
    &kOrcSpec,
    &kAvroSpec,
    &kTextSpec,
    &kOpenXJsonSpec,
    &kHCatalogJsonSpec,
    &kOpenCsvSpec,
    &kRegexSpec,
    &kMultiDelimitSpec,
    &kSequenceFileSpec,
    &kBinarySequenceFileSpec,
    &kBinaryRcFileSpec,
    &kTextRcFileSpec,
};

}  // namespace

bool TextSurvivesWidening(const HiveType& from, const HiveType& to) {
  // A float's text has too few digits to give the same double.
  return from.kind != TypeKind::kBoolean && to.kind != TypeKind::kTimestamp &&
         !(from.kind == TypeKind::kFloat && to.kind == TypeKind::kDouble);
}

std::span<const FormatSpec* const> AllFormats() { return kFormats; }

const FormatSpec& SpecOf(FileFormat format) {
  return **std::ranges::find(kFormats, format, &FormatSpec::format);
}

const FormatSpec* FindFormatOfSerde(std::string_view serde) {
  // A view has no SerDe, and must not match the unused places in a row's list.
  if (serde.empty()) return nullptr;
  for (const FormatSpec* spec : kFormats) {
    if (std::ranges::count(spec->serdes, serde) > 0) return spec;
  }
  return nullptr;
}

const FormatSpec& SpecOfSerde(std::string_view serde) {
  if (const FormatSpec* spec = FindFormatOfSerde(serde)) return *spec;
  throw Error({.cause = "the SerDe " + Quoted(serde) + " is not supported",
               .fix = "use a built-in one, as for delimited text, JSON, OpenCSV, Parquet or ORC"});
}

const BlockFormat* BlocksOf(const StorageFormat& format) {
  const auto spec = std::ranges::find(kFormats, format.input_format, &FormatSpec::input_format);
  return spec == kFormats.end() ? nullptr : (*spec)->blocks;
}

}  // namespace forage
