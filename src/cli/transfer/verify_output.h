#pragma once

#include <string>

#include "transfer/verify/verify.h"

namespace forage {

std::string VerifyReportText(const TableName& table, const VerifyReport& report);
std::string VerifyReportJson(const TableName& table, const VerifyReport& report, double seconds);

}  // namespace forage
