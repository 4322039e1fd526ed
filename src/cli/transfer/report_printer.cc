#include "cli/transfer/report_printer.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cmath>

#include "base/console.h"
#include "base/text.h"
#include "cli/options.h"

namespace forage {
namespace {

nlohmann::ordered_json JsonOfReport(const Report& report) {
  nlohmann::ordered_json json = report.fields;
  json[report.unit + 's'] = report.rows;
  for (const Counter& counter : report.counters) json[counter.name] = counter.value;
  return json;
}

// Each with a space before it.
std::string FurtherSentences(const Report& report) {
  std::string text;
  for (const Counter& counter : report.counters) {
    if (counter.value == 0 || counter.noun.empty()) continue;
    text += fmt::format(" {} {}{}.", counter.before, Counted(counter.value, counter.noun),
                        counter.after);
  }
  for (const std::string& remark : report.remarks) text += ' ' + remark;
  return text;
}

std::string Capitalized(const std::string& word) {
  return ToUpper(word.substr(0, 1)) + word.substr(1);
}

}  // namespace

ReportPrinter::ReportPrinter(Verb verb, bool as_json, bool is_quiet)
    : verb_(std::move(verb)), as_json_(as_json), is_quiet_(is_quiet) {}

double ReportPrinter::Seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ReportPrinter::PrintJson(nlohmann::ordered_json json,
                              const std::vector<std::string>& notes) const {
  json["seconds"] = std::round(Seconds() * 1000) / 1000;
  json["notes"] = notes;
  PrintCommitted(json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

void ReportPrinter::PrintAsJson(const Report& report, const std::vector<std::string>& notes) const {
  PrintJson(JsonOfReport(report), notes);
}

void ReportPrinter::Print(const Report& report) const {
  for (const std::string& note : report.notes) PrintMessage(note);
  if (as_json_) return PrintAsJson(report, report.notes);
  if (is_quiet_) return;
  const double seconds = Seconds();
  const auto rate = static_cast<std::int64_t>(static_cast<double>(report.rows) / seconds);
  const std::string sentence =
      fmt::format("{} {} {} {} in {:.1f} s ({} {}s/s){}.", Capitalized(verb_.past),
                  Counted(report.rows, report.unit), verb_.preposition, report.target, seconds,
                  WithThousands(rate), report.unit, report.details);
  PrintMessage((report.headline.empty() ? sentence : report.headline) + FurtherSentences(report));
}

void ReportPrinter::PrintSkipped() const {
  PrintMessage("Skipped: an earlier run has committed this.");
  if (as_json_) PrintCommitted(R"({"rows":0,"skipped":true})");
}

bool ReportPrinter::HasStatusLine() const { return !is_quiet_ && MessagesGoToTerminal(); }

void ReportPrinter::PrintWait(std::int64_t lag) const {
  if (HasStatusLine()) ShowStatusLine("Waiting; the lag is " + WithThousands(lag));
}

void ReportPrinter::PrintCommit(const Report& report) const {
  for (const std::string& note : report.notes) PrintMessage(note);
  if (is_quiet_ || report.Count("commits") == 0) return;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  PrintMessage(fmt::format("{:%FT%TZ} Committed {}; the lag is {}.{}", now,
                           Counted(report.rows, "row"), WithThousands(report.fields.at("lag")),
                           FurtherSentences(report)));
}

void ReportPrinter::PrintTotal(const Report& total) const {
  if (HasStatusLine()) ShowStatusLine("");
  Report stopped = total;
  stopped.headline = fmt::format("Stopped after {} in {}.", Counted(total.rows, "row"),
                                 Counted(total.Count("commits"), "commit"));
  Print(stopped);
}

void ReportPrinter::AddTable(const Report& report) {
  rows_of_tables_ += report.rows;
  for (const std::string& note : report.notes)
    PrintMessage(fmt::format("{}: {}", report.target, note));
  if (!as_json_ && !is_quiet_)
    PrintMessage(fmt::format("{}: {}.", report.target, Counted(report.rows, "row")));
  tables_.push_back(JsonOfReport(report));
  tables_.back()["notes"] = report.notes;
}

void ReportPrinter::PrintDatabase(const std::string& name,
                                  const std::vector<std::string>& notes) const {
  for (const std::string& note : notes) PrintMessage(note);
  if (as_json_)
    return PrintJson({{"database", name}, {"rows", rows_of_tables_}, {"tables", tables_}}, notes);
  if (is_quiet_) return;
  PrintMessage(fmt::format("{} {} with {} {} {} in {:.1f} s.", Capitalized(verb_.past),
                           Counted(std::ssize(tables_), "table"), Counted(rows_of_tables_, "row"),
                           verb_.preposition, name, Seconds()));
}

}  // namespace forage
