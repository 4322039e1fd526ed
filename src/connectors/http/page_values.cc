#include "connectors/http/page_values.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/http/web_request.h"

namespace forage::http {

PageValues::PageValues(const InputSurvey& page, const Headers& headers,
                       const JsonPath& records_path)
    : page_(page),
      headers_(headers),
      last_record_path_(records_path),
      envelope_(envelope_parser_.Parse(page.envelope.empty() ? "{}" : page.envelope)[0]),
      last_record_(record_parser_.Parse(page.last_record.empty() ? "{}" : page.last_record)[0]) {
  last_record_path_.emplace_back("-1");
}

bool PageValues::IsInLastRecord(const std::string& path) const {
  const JsonPath steps = ParseJsonPath(path);
  return std::ranges::mismatch(last_record_path_, steps).in1 == last_record_path_.end();
}

std::optional<std::string> PageValues::At(const std::string& path) const {
  if (path.starts_with(kHeaderMark)) {
    const auto found = headers_.find(ToLower(Trim(path.substr(kHeaderMark.size()))));
    return found == headers_.end() ? std::nullopt : std::optional(found->second);
  }
  const JsonPath steps = ParseJsonPath(path);
  const bool is_in_record = IsInLastRecord(path);
  const TextValue* value = is_in_record ? &last_record_ : &envelope_;
  for (std::size_t i = is_in_record ? last_record_path_.size() : 0;
       i < steps.size() && value->kind != TextValue::Kind::kNull; ++i) {
    value = value->Find(steps[i]);
    if (value == nullptr) return std::nullopt;
  }
  if (value->kind == TextValue::Kind::kNull) return "";
  if (!value->IsContainer()) return std::string(value->text);
  throw Error({.cause = "an array or an object is at " + Quoted(path),
               .fix = "name the cursor, the address or the count itself"});
}

PageSigns PageValues::Signs() const {
  // With no --records, a page that wraps its records is itself the one record.
  bool wraps_records = false;
  if (page_.envelope.empty() && page_.records == 1) {
    last_record_.ForEachItem([&](const TextValue& member) {
      wraps_records = wraps_records || (member.kind == TextValue::Kind::kArray && member.span > 1 &&
                                        (&member + 1)->kind == TextValue::Kind::kObject);
    });
  }
  return ReadPageSigns(wraps_records ? last_record_ : envelope_, headers_,
                       {last_record_path_.begin(), last_record_path_.end() - 1});
}

}  // namespace forage::http
