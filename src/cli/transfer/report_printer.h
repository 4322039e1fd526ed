#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "transfer/many_tables.h"

namespace forage {

// Shows what a command has transferred: sentences on standard error, or JSON on standard output.
// It times the command from its own making.
class ReportPrinter {
 public:
  ReportPrinter(Verb verb, bool as_json, bool is_quiet);

  void Print(const Report& report) const;
  // With notes that have been shown already.
  void PrintAsJson(const Report& report, const std::vector<std::string>& notes) const;
  void PrintSkipped() const;

  // For a follower.
  void PrintWait(std::int64_t lag) const;
  void PrintCommit(const Report& report) const;
  void PrintTotal(const Report& total) const;

  // For a whole database.
  void AddTable(const Report& report);
  void PrintDatabase(const std::string& name, const std::vector<std::string>& notes) const;

 private:
  double Seconds() const;
  void PrintJson(nlohmann::ordered_json json, const std::vector<std::string>& notes) const;
  bool HasStatusLine() const;

  const Verb verb_;
  const bool as_json_;
  const bool is_quiet_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  nlohmann::ordered_json tables_ = nlohmann::ordered_json::array();
  std::int64_t rows_of_tables_ = 0;
};

}  // namespace forage
