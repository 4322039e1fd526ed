#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace forage::http {

using Headers = std::map<std::string, std::string>;  // By their names in lower case.

// The target of the link whose rel is "next" in a Link header (RFC 8288).
std::optional<std::string> NextLink(std::string_view links);

// Whether a Link header names the first, the last or the previous page.
bool HasPageLink(std::string_view links);

// The count of all records, also from a Content-Range such as "items 0-24/319".
std::string_view CountInHeader(std::string_view value);

// How long a Retry-After header asks to wait. A date counts from the reply's own Date if it has
// one, since the two machines' clocks may differ.
std::optional<std::chrono::seconds> AskedWait(const std::string& retry_after,
                                              const std::string& date);

// Empty if the Content-Type names none that differs from UTF-8.
std::string CharsetOf(std::string_view content_type);

}  // namespace forage::http
