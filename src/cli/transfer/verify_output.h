#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "transfer/verify/table_pairs.h"
#include "transfer/verify/verify.h"

namespace forage {

// How a report speaks of one side.
struct SideWords {
  std::string name;          // "default.orders"
  std::string phrase;        // "the table"
  std::string word;          // "table". In lower case, it is part of --json's keys.
  bool has_records = false;  // As a file has, which are read in the other side's types.
};

struct VerifyWords {
  SideWords source;
  SideWords target;
};

std::string VerifyReportText(const VerifyWords& words, const VerifyReport& report);
// Without the seconds and the notes.
nlohmann::ordered_json VerifyReportJson(const VerifyWords& words, const VerifyReport& report);

// The lines that follow those of two databases' tables.
std::string DatabaseVerdictText(const VerifyWords& words, const TablePairs& tables,
                                std::int64_t differing_tables);

}  // namespace forage
