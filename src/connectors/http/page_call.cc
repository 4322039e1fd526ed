#include "connectors/http/page_call.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/http/page_signs.h"
#include "formats/json/json_layout.h"
#include "formats/json/json_parser.h"

namespace forage::http {

Call CallForPage(const Call& first, const std::string& parameter, const std::string& page) {
  Call call = first;
  const std::string encoded = PercentEncode(page);
  const auto fill = [&](std::string& text) {
    text = ReplaceAll(ReplaceAll(text, kPageMark, encoded), PercentEncode(kPageMark), encoded);
  };
  fill(call.url.path);
  std::ranges::for_each(call.url.query, fill);
  if (call.body && (Trim(*call.body).starts_with('{') || Trim(*call.body).starts_with('['))) {
    ByteBuffer literal;
    AppendJsonLiteral(page, literal);
    call.body = ReplaceAll(*call.body, kPageMark, literal.view().substr(1, literal.size() - 2));
  } else if (call.body) {
    fill(*call.body);
  }
  const bool has_mark = call.body != first.body || call.url.ToString() != first.url.ToString();
  if (!has_mark && !page.empty()) call.url.SetParameter(parameter, page);
  return call;
}

std::optional<std::int64_t> AskedPageSize(const Call& call) {
  std::vector<std::string> pairs = call.url.query;
  const std::string body = call.body.value_or("");
  if (Trim(body).starts_with('{')) {
    try {
      JsonParser parser;
      if (const auto size = ReadPageSigns(parser.Parse(body)[0], {}, {}).page_size)
        return size->number;
    } catch (const Error&) {
      return std::nullopt;  // The server has taken the body, so it need not be strict JSON.
    }
  } else {
    std::ranges::move(Split(body, '&'), std::back_inserter(pairs));
  }
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (NamesPageSize(PercentDecode(pair.substr(0, equals))))
      return ParseInteger(pair.substr(equals + 1));
  }
  return std::nullopt;
}

}  // namespace forage::http
