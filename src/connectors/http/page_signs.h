#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "connectors/http/reply_headers.h"
#include "formats/records/record_input.h"

namespace forage::http {

// Whether a cursor or a flag has a value: it is not empty, null, false or 0.
bool IsSet(std::string_view text);

// What a reply says about its paging under the usual names, in its headers or beside its records.
// Each text is where the sign was found, as --next would name it, and is empty if there is none.
struct PageSigns {
  struct Count {
    std::string place;
    std::int64_t number = 0;
  };

  std::string next;          // A cursor or an address.
  std::string more;          // A flag such as "has_more": true.
  std::string incomplete;    // Such as "timed_out": true.
  bool says_last = false;    // A flag such as "has_more": false.
  bool has_no_next = false;  // The place for a cursor or an address is there, and empty.
  std::optional<Count> records;
  bool may_count_page = false;  // The name of `records`, "count", often means this page's alone.
  std::optional<Count> pages;
  std::optional<Count> page_size;
  // Such as "code" and "error" beside the records, where they are set, with their JSON.
  std::map<std::string, std::string> outcome;
};

PageSigns ReadPageSigns(const TextValue& envelope, const Headers& headers,
                        const JsonPath& records_path);

// Whether a parameter or a key of this name sets how many records a page has.
bool NamesPageSize(std::string_view name);

}  // namespace forage::http
