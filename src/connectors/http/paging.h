#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/http/web_request.h"
#include "formats/records/record_set.h"

namespace forage::http {

class PageReader {
 public:
  virtual ~PageReader() = default;

  // `named` is the format that the reply's type or the URL's suffix names.
  virtual InputSurvey Take(RecordInput page, std::optional<RecordFormat> named) = 0;
  // As Take(), but the page's records are not imported.
  virtual InputSurvey Inspect(RecordInput page, std::optional<RecordFormat> named) = 0;
};

// Fetches every page into the scratch file, and has each read before it asks for the next. It
// throws rather than stop early. Returns what the user should know.
std::vector<std::string> FetchPages(const WebRequest& request, const JsonPath& records_path,
                                    ScratchFile& bodies, PageReader& reader);

}  // namespace forage::http
