#include "connectors/http/reply_headers.h"

#include <curl/curl.h>

#include <algorithm>
#include <ctime>
#include <limits>
#include <vector>

#include "base/text.h"

namespace forage::http {
namespace {

// The separator does not count inside quotes or <>.
std::vector<std::string_view> SplitHeader(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t begin = 0;
  char closer = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (closer == '"' && text[at] == '\\') {
      ++at;
    } else if (closer != 0) {
      if (text[at] == closer) closer = 0;
    } else if (text[at] == '"' || text[at] == '<') {
      closer = text[at] == '"' ? '"' : '>';
    } else if (text[at] == separator) {
      parts.push_back(Trim(text.substr(begin, at - begin)));
      begin = at + 1;
    }
  }
  parts.push_back(Trim(text.substr(begin)));
  return parts;
}

// In lower case.
std::string HeaderParameter(std::string_view value, std::string_view name) {
  for (const std::string_view part : SplitHeader(value, ';')) {
    const std::size_t equals = part.find('=');
    if (equals == std::string_view::npos || !EqualsIgnoreCase(Trim(part.substr(0, equals)), name))
      continue;
    return ToLower(ReplaceAll(Trim(part.substr(equals + 1)), "\"", ""));
  }
  return "";
}

std::optional<std::string> LinkTarget(std::string_view links, std::string_view relation) {
  for (const std::string_view link : SplitHeader(links, ',')) {
    const std::vector<std::string> relations = Split(HeaderParameter(link, "rel"), ' ');
    if (link.starts_with('<') && std::ranges::count(relations, relation) > 0) {
      return std::string(link.substr(1, link.find('>') - 1));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> NextLink(std::string_view links) { return LinkTarget(links, "next"); }

bool HasPageLink(std::string_view links) {
  return LinkTarget(links, "first") || LinkTarget(links, "last") || LinkTarget(links, "prev");
}

std::string_view CountInHeader(std::string_view value) {
  return value.substr(value.rfind('/') + 1);
}

std::optional<std::chrono::seconds> AskedWait(const std::string& retry_after,
                                              const std::string& date) {
  // Some servers add a fraction, as in 2.0, which is rounded up.
  const std::size_t point = retry_after.find('.');
  std::optional<std::int64_t> seconds = ParseInteger(retry_after.substr(0, point));
  if (seconds && retry_after.find_first_not_of(".0", point) != std::string::npos)
    seconds = std::min<std::int64_t>(*seconds, std::numeric_limits<std::int32_t>::max()) + 1;
  if (!seconds) {
    const std::time_t then = curl_getdate(retry_after.c_str(), nullptr);
    const std::time_t now = curl_getdate(date.c_str(), nullptr);
    if (then < 0) return std::nullopt;
    seconds = then - (now < 0 ? std::time(nullptr) : now);
  }
  return std::chrono::seconds(std::max<std::int64_t>(*seconds, 0));
}

std::string CharsetOf(std::string_view content_type) {
  const std::string charset = HeaderParameter(content_type, "charset");
  return charset == "binary" || charset == "us-ascii" ? "" : charset;
}

}  // namespace forage::http
