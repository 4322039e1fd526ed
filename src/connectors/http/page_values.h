#pragma once

#include <optional>
#include <string>

#include "connectors/http/page_signs.h"
#include "formats/json/json_parser.h"
#include "formats/records/record_set.h"

namespace forage::http {

// The values in a reply that --next and --total can name: its headers, the JSON around its records,
// and its last record.
class PageValues {
 public:
  // The arguments must outlive it.
  PageValues(const InputSurvey& page, const Headers& headers, const JsonPath& records_path);

  // Nothing if the path leads nowhere, and the empty text for null. Throws at an array or an
  // object.
  std::optional<std::string> At(const std::string& path) const;
  // As "data[-1].id" is, where the records are at "data".
  bool IsInLastRecord(const std::string& path) const;

  PageSigns Signs() const;

 private:
  const InputSurvey& page_;
  const Headers& headers_;
  JsonPath last_record_path_;
  JsonParser envelope_parser_;
  JsonParser record_parser_;
  const TextValue& envelope_;
  const TextValue& last_record_;
};

}  // namespace forage::http
