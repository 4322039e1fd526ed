#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/http/endpoint.h"

namespace forage::http {

// The first call with a page's number, offset or cursor at its {page} marks, or else as the
// parameter.
Call CallForPage(const Call& first, const std::string& parameter, const std::string& page);

// The number of records that the call's query or body asks for, if it names one.
std::optional<std::int64_t> AskedPageSize(const Call& call);

}  // namespace forage::http
