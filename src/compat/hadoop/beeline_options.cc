#include "compat/hadoop/beeline_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <variant>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

// Only tunes Beeline's terminal or its connection.
struct HarmlessOption {};
// The only value that forage follows.
using OnlyValue = std::string_view;

using BeelineTarget =
    std::variant<HarmlessOption, OnlyValue, bool BeelineOptions::*, std::size_t BeelineOptions::*,
                 char BeelineOptions::*, BeelineFormat BeelineOptions::*>;

const std::map<std::string, BeelineTarget> kBeelineTargets = {
    {"allowmultilinecommand", OnlyValue("true")},
    {"autocommit", {}},
    {"autosave", {}},
    {"color", {}},
    {"convertbinaryarraytostring", OnlyValue("true")},
    {"delimiter", OnlyValue(";")},
    {"delimiterfordsv", &BeelineOptions::dsv_delimiter},
    {"entirelineascommand", OnlyValue("false")},
    {"escapecrlf", &BeelineOptions::escapes_line_breaks},
    {"fastconnect", {}},
    {"force", &BeelineOptions::goes_on_after_errors},
    {"headerinterval", &BeelineOptions::header_interval_rows},
    {"historyfile", {}},
    {"incremental", {}},
    {"incrementalbufferrows", &BeelineOptions::page_rows},
    {"isolation", {}},
    {"maxcolumnwidth", &BeelineOptions::column_width_max},
    {"maxheight", {}},
    {"maxhistoryrows", {}},
    {"maxwidth", &BeelineOptions::table_width_max},
    {"nullemptystring", &BeelineOptions::prints_null_as_empty},
    {"numberformat", OnlyValue("default")},
    {"outputformat", &BeelineOptions::format},
    {"report", {}},
    {"showdbinprompt", {}},
    {"showelapsedtime", {}},
    {"showheader", &BeelineOptions::shows_header},
    {"shownestederrs", {}},
    {"showwarnings", {}},
    {"silent", &BeelineOptions::is_silent},
    {"trimscripts", {}},
    {"truncatetable", &BeelineOptions::truncates_table},
    {"verbose", {}},
};

const std::map<std::string, BeelineFormat> kBeelineFormats = {
    {"csv", BeelineFormat::kCsv},
    {"csv2", BeelineFormat::kCsv2},
    {"dsv", BeelineFormat::kDsv},
    {"json", BeelineFormat::kJson},
    {"jsonfile", BeelineFormat::kJsonFile},
    {"table", BeelineFormat::kTable},
    {"tsv", BeelineFormat::kTsv},
    {"tsv2", BeelineFormat::kTsv2},
    {"vertical", BeelineFormat::kVertical},
    {"xmlattr", BeelineFormat::kXmlAttributes},
    {"xmlelements", BeelineFormat::kXmlElements},
};

// Each call returns what the value should have been, or nothing if it was taken.
struct OptionSetter {
  BeelineOptions& options;
  const std::string& value;

  std::string operator()(HarmlessOption /*unused*/) const { return ""; }

  std::string operator()(OnlyValue only) const {
    return EqualsIgnoreCase(value, only) ? "" : "only " + Quoted(only);
  }

  std::string operator()(bool BeelineOptions::* flag) const {
    const std::string word = ToLower(value);
    options.*flag = word == "true" || word == "yes" || word == "on" || word == "1";
    const bool is_false = word == "false" || word == "no" || word == "off" || word == "0";
    return options.*flag || is_false ? "" : "true or false";
  }

  std::string operator()(std::size_t BeelineOptions::* count) const {
    const std::int64_t number = ParseInteger(value).value_or(-1);
    options.*count = number;
    return number >= 0 ? "" : "a whole number";
  }

  std::string operator()(char BeelineOptions::* character) const {
    options.*character = value[0];
    return value.size() == 1 ? "" : "one ASCII character; the shell's word for a tab is $'\\t'";
  }

  std::string operator()(BeelineFormat BeelineOptions::* format) const {
    const auto found = kBeelineFormats.find(ToLower(value));
    if (found == kBeelineFormats.end()) {
      return fmt::format("one of {}", fmt::join(std::views::keys(kBeelineFormats), ", "));
    }
    options.*format = found->second;
    return "";
  }
};

}  // namespace

bool BeelineOptions::Has(std::string_view name) { return kBeelineTargets.contains(ToLower(name)); }

void BeelineOptions::Set(std::string_view name, const std::string& value) {
  if (!Has(name)) {
    const auto names = std::views::keys(kBeelineTargets);
    throw UsageError({.cause = fmt::format("the option {} is not supported", Quoted(name)),
                      .fix = NearNameHint(ToLower(name), {names.begin(), names.end()},
                                          "see 'forage beeline --help'")});
  }
  BeelineOptions changed = *this;
  const std::string wanted =
      std::visit(OptionSetter{changed, value}, kBeelineTargets.at(ToLower(name)));
  if (!wanted.empty()) {
    throw UsageError({.cause = fmt::format("{}={} is not supported", name, Printable(value)),
                      .fix = "it takes " + wanted});
  }
  *this = changed;
}

}  // namespace forage
