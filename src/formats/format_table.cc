#include "formats/format_table.h"

#include <algorithm>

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
    &kParquetSpec,      &kOrcSpec,     &kTextSpec,  &kOpenXJsonSpec,
    &kHCatalogJsonSpec, &kOpenCsvSpec, &kRegexSpec,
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

}  // namespace forage
