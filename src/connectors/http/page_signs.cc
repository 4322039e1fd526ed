#include "connectors/http/page_signs.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"
#include "connectors/http/web_request.h"
#include "formats/infer/column_choice.h"

namespace forage::http {
namespace {

using Words = std::initializer_list<std::string_view>;

// "next_page", "nextPage" and "Next-Page" all give "nextpage".
std::string Squeezed(std::string_view name) { return ReplaceAll(LegalName(name), "_", ""); }

bool IsAmong(std::string_view key, Words words) {
  return std::ranges::find(words, key) != words.end();
}

bool NamesNext(std::string_view key) {
  if (key.starts_with("next")) {
    return IsAmong(key.substr(4), {"",
                                   "url",
                                   "uri",
                                   "link",
                                   "href",
                                   "page",
                                   "pageurl",
                                   "pageuri",
                                   "pagelink",
                                   "pagetoken",
                                   "pagecursor",
                                   "pagenumber",
                                   "cursor",
                                   "cursormark",
                                   "token",
                                   "offset",
                                   "marker",
                                   "key",
                                   "id",
                                   "maxid",
                                   "start",
                                   "batch",
                                   "results",
                                   "recordsurl",
                                   "continuationtoken",
                                   "partitionkey",
                                   "openid"});
  }
  return IsAmong(key, {"odatanextlink", "cursor", "endcursor", "aftercursor", "after", "pagetoken",
                       "paginationtoken", "continue", "continuation", "continuationtoken",
                       "scrollid", "lastevaluatedkey", "sforcelocator"});
}

bool NamesMore(std::string_view key) {
  return IsAmong(key, {"hasmore", "hasmorepages", "hasmoreitems", "hasmoreresults", "hasmoredata",
                       "hasnext", "hasnextpage", "more", "moreresults", "moreavailable",
                       "istruncated", "exceededtransferlimit"});
}

bool NamesTotal(std::string_view key) {
  return IsAmong(key, {"total", "totalcount", "totalelements", "totalitems", "totalrecords",
                       "totalresults", "totalrows", "totalsize", "totalnum", "totalentries",
                       "totalhits", "recordstotal", "numfound", "odatacount", "numbermatched"});
}

std::optional<bool> ParseFlag(std::string_view text) {
  const std::string word = ToLower(text);
  if (IsAmong(word, {"true", "1", "yes", "y"})) return true;
  return IsAmong(word, {"false", "0", "no", "n"}) ? std::optional(false) : std::nullopt;
}

class SignReader {
 public:
  explicit SignReader(const JsonPath& records_path)
      : records_place_(Join(records_path, ".") + '.') {}

  PageSigns Read(const TextValue& envelope, const Headers& headers) {
    ReadOutcome(envelope);
    ReadMembers(envelope, "");
    for (const auto& [name, value] : headers) ReadHeader(name, value);
    if (!signs_.more.empty()) signs_.says_last = false;
    return std::move(signs_);
  }

 private:
  void ReadOutcome(const TextValue& envelope) {
    envelope.ForEachItem([&](const TextValue& member) {
      const std::string key = Squeezed(member.key);
      if (!HasValue(member)) return;
      if (key == "errors" && member.kind == TextValue::Kind::kArray) signs_.incomplete = member.key;
      if (!IsAmong(key, {"code", "status", "statuscode", "success", "ok", "ret", "retcode", "errno",
                         "errcode", "errorcode", "resultcode", "error", "errors", "msg", "message",
                         "errmsg", "errormsg", "errormessage", "detail"})) {
        return;
      }
      ByteBuffer json;
      member.AppendJson(json);
      signs_.outcome.emplace(member.key, json.view());
    });
  }

  static bool HasValue(const TextValue& value) {
    if (!value.IsContainer()) return IsSet(value.text);
    return std::any_of(&value + 1, &value + value.span,
                       [](const TextValue& part) { return IsSet(part.text); });
  }

  static bool HoldsArray(const TextValue& object) {
    return std::any_of(&object + 1, &object + object.span,
                       [](const TextValue& part) { return part.kind == TextValue::Kind::kArray; });
  }

  void ReadMembers(const TextValue& object, const std::string& prefix) {
    object.ForEachItem([&](const TextValue& member) {
      const std::string place = prefix + std::string(member.key);
      const std::string key = Squeezed(member.key);
      if (member.kind == TextValue::Kind::kArray) {
        ReadLinks(member, place);
      } else if (member.kind == TextValue::Kind::kObject) {
        if (NamesNext(key) && key != "cursor") Note(key, HasValue(member) ? "set" : "", place);
        // The end of another list in the reply is not the end of the records.
        const bool said_last = signs_.says_last;
        ReadMembers(member, place + '.');
        if (HoldsArray(member) && !records_place_.starts_with(place + '.'))
          signs_.says_last = said_last;
      } else {
        Note(key, member.text, place);
      }
    });
  }

  // As in "links": [{"rel": "next", "href": "..."}].
  void ReadLinks(const TextValue& links, const std::string& place) {
    links.ForEachItem([&](const TextValue& link) {
      for (const char* key : {"rel", "relation"}) {
        const TextValue* relation = link.Find(key);
        if (relation != nullptr && relation->text == "next") Note("next", "set", place);
      }
    });
  }

  void ReadHeader(const std::string& name, const std::string& value) {
    const std::string place = std::string(kHeaderMark) + name;
    if (name == "link") {
      if (NextLink(value)) return Note("next", "set", place);
      // Links to styles and the like say nothing of paging.
      if (HasPageLink(value)) signs_.has_no_next = true;
      return;
    }
    if (name == "content-range") {
      if (!value.starts_with("bytes")) Note("total", CountInHeader(value), place);
      return;
    }
    if (name.find("limit-") != std::string::npos || name.find("quota") != std::string::npos) return;
    // A vendor's name may come first, as in X-WP-Total and x-ms-continuation.
    for (std::size_t at = 0; at != std::string::npos; at = name.find('-', at + 1)) {
      const std::string key = Squeezed(name.substr(at));
      // Retry-After is no cursor, and X-Retry-Count no count of records.
      if (IsAmong(key, {"after", "count", "limit", "size", "last"})) continue;
      Note(key, value, place);
    }
  }

  void Note(const std::string& key, std::string_view text, const std::string& place) {
    const bool is_set = IsSet(text);
    const std::optional<bool> flag = ParseFlag(text);
    const bool is_flag = flag && !ParseInteger(text);
    if (NamesMore(key) && flag) {
      NoteMore(*flag, place);
    } else if (is_flag &&
               IsAmong(key, {"last", "islast", "lastpage", "islastpage", "isend", "endofstream"})) {
      NoteMore(!*flag, place);
    } else if (is_flag && key == "done" && !*flag) {
      NoteMore(true, place);
    } else if (NamesNext(key)) {
      if (is_set && signs_.next.empty()) signs_.next = place;
      if (!is_set && key.find("next") != std::string::npos) signs_.has_no_next = true;
    } else if (IsAmong(key, {"timedout", "incompleteresults", "truncated", "partial"})) {
      if (is_flag && *flag) signs_.incomplete = place;
    } else if (const std::optional<std::int64_t> number = ParseInteger(text); number >= 0) {
      NoteCount(key, {place, *number});
    }
  }

  void NoteMore(bool has_more, const std::string& place) {
    if (has_more) signs_.more = place;
    signs_.says_last = signs_.says_last || !has_more;
  }

  void NoteCount(const std::string& key, const PageSigns::Count& count) {
    if (NamesTotal(key) ? !signs_.records || signs_.may_count_page
                        : key == "count" && !signs_.records) {
      signs_.records = count;
      signs_.may_count_page = key == "count";
    } else if (IsAmong(key, {"totalpages", "totalpage", "pagecount", "pages", "numpages", "nbpages",
                             "lastpage"})) {
      signs_.pages = count;
    } else if (NamesPageSize(key)) {
      signs_.page_size = count;
    }
  }

  const std::string records_place_;
  PageSigns signs_;
};

}  // namespace

bool IsSet(std::string_view text) {
  return !text.empty() && text != "0" && text != "null" && !EqualsIgnoreCase(text, "false");
}

PageSigns ReadPageSigns(const TextValue& envelope, const Headers& headers,
                        const JsonPath& records_path) {
  return SignReader(records_path).Read(envelope, headers);
}

bool NamesPageSize(std::string_view name) {
  return IsAmong(Squeezed(name),
                 {"limit", "perpage", "pagesize", "pagelimit", "maxresults", "top"});
}

}  // namespace forage::http
