#include "connectors/interface/query_server.h"

#include "base/text.h"
#include "types/value_format.h"
#include "types/value_text.h"

namespace forage::paged {

std::string SearchClause(const std::vector<SearchWord>& search,
                         const std::function<std::string(std::size_t, std::size_t)>& test) {
  std::string clause;
  for (std::size_t word = 0; word < search.size(); ++word) {
    clause += word == 0 ? " WHERE (FALSE" : " AND (FALSE";
    for (const std::size_t column : search[word].columns) clause += " OR " + test(word, column);
    clause += ')';
  }
  return clause;
}

std::string Base64Of(std::string_view bytes) {
  ByteBuffer text;
  AppendBase64(bytes, text);
  return std::string(text.view());
}

}  // namespace forage::paged
