#include "connectors/http/paging.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "connectors/http/client.h"
#include "connectors/http/page_call.h"
#include "connectors/http/page_tally.h"
#include "connectors/http/page_values.h"

namespace forage::http {
namespace {

constexpr int kEmptyPagesMax = 100;
constexpr std::string_view kPagingFix =
    "say how to get them with --paging and --next, or take this one alone with --paging none";

std::optional<RecordFormat> NamedFormatOf(const Reply& reply) {
  if (reply.content_type.find("json") != std::string::npos) return RecordFormat::kJson;
  if (reply.content_type.find("csv") != std::string::npos) return RecordFormat::kCsv;
  if (reply.content_type.find("tab-separated") != std::string::npos) return RecordFormat::kTsv;
  return RecordFormatOfFile(reply.url.path);
}

// With no stated length, only its last line end shows that CSV was not cut inside a row.
void CheckEndsInLineEnd(const Reply& reply) {
  if (!reply.is_unframed || !IsDelimited(NamedFormatOf(reply).value_or(RecordFormat::kJson)))
    return;
  RecordInput body = reply.body;
  RecognizeInput(body, RecordFormat::kCsv, RecordFormat::kCsv, true);
  if (!body.codec_suffix.empty()) return;
  const std::unique_ptr<ByteStream> text = StreamInput(body);
  std::string piece(1 << 20, '\0');
  char last = '\n';
  while (const std::size_t size = text->Read(piece)) last = piece[size - 1];
  if (last == '\n' || last == '\r') return;
  throw TransientError({body.name,
                        "the reply states no length and ends inside a line, so may be cut off",
                        "try later, or download it, check it and import the file"});
}

// The first page's number or offset, if the user has given one.
std::optional<std::int64_t> GivenStart(const Paging& paging, const Call& call) {
  if (paging.start || !paging.IsNumbered()) return paging.start;
  return ParseInteger(call.url.Parameter(paging.parameter).value_or(""));
}

class Pager {
 public:
  Pager(const WebRequest& request, const JsonPath& records_path, ScratchFile& bodies,
        PageReader& reader)
      : paging_(request.paging),
        records_path_(records_path),
        reader_(reader),
        endpoint_(ResolveEndpoint(request)),
        client_(request, endpoint_, bodies),
        start_(GivenStart(paging_, endpoint_.call)),
        number_(start_.value_or(paging_.kind == PagingKind::kPage ? 1 : 0)),
        tally_(paging_, endpoint_.secrets, number_ > 1) {}

  std::vector<std::string> Run() {
    for (std::optional<Call> call = FirstCall(); call;) {
      CheckMayGoOn(*call);
      const std::optional<Reply> reply = Fetch(*call);
      if (!reply) break;
      CheckEndsInLineEnd(*reply);
      const InputSurvey page = reader_.Take(reply->body, NamedFormatOf(*reply));
      try {
        PageValues values(page, reply->headers, records_path_);
        Count(page, values);
        call = NextCall({reply->url, call->body}, *reply, values);
      } catch (const Error& error) {
        ThrowIfCancelled();
        error.ThrowAt(PageName());
      }
      if (call && tally_.ReachesNamedTotal()) CheckNothingFollowsTotal(*std::exchange(call, {}));
    }
    CheckIsWhole();
    std::vector<std::string> notes;
    if (pages_ > 1) notes.push_back(fmt::format("Asked for {}.", Counted(pages_, "page")));
    if (client_.retries() > 0) {
      notes.push_back(
          fmt::format("Repeated {} after a passing fault.", Counted(client_.retries(), "request")));
    }
    return notes;
  }

 private:
  std::string PageName() const {
    return pages_ > 1 ? fmt::format("{}, page {}", endpoint_.name, pages_) : endpoint_.name;
  }

  Call CallFor(const std::string& page) const {
    return CallForPage(endpoint_.call, paging_.parameter, page);
  }

  Call FirstCall() const {
    if (paging_.kind == PagingKind::kCursor) return CallFor("");
    return paging_.IsNumbered() ? CallFor(std::to_string(number_)) : endpoint_.call;
  }

  void CheckMayGoOn(const Call& call) {
    const auto refuse = [&](std::string cause, std::string fix) {
      return Error({PageName(), std::move(cause), std::move(fix)});
    };
    if (!asked_.insert(StableHash(call.url.ToString() + '\n' + call.body.value_or(""))).second) {
      throw refuse("the paging goes in a loop, back to an earlier page",
                   "check the paging options");
    }
    if (tally_.empty_pages_in_a_row() == kEmptyPagesMax) {
      throw refuse(fmt::format("{} pages in a row had no records", kEmptyPagesMax),
                   "check --records and --next");
    }
    if (pages_ == paging_.pages_max) {
      throw refuse("the pages have not ended after " + WithThousands(pages_),
                   "raise --max-pages, or ask for larger pages");
    }
    ++pages_;
  }

  // Nothing past the last page.
  std::optional<Reply> Fetch(const Call& call) {
    try {
      Reply reply = client_.Fetch(call, PageName());
      if (reply.has_content) return reply;
      if (tally_.last_signs().more.empty() || paging_.end_status == 204) return std::nullopt;
      throw Error({PageName(), "the server sent no content, though it had said that more follow",
                   "try again, or add --end-status 204 if this is how the pages end"});
    } catch (const StatusError& error) {
      if (pages_ == 1) throw;
      if (error.status() == paging_.end_status) return std::nullopt;
      if (!paging_.IsNumbered() || (error.status() != 400 && error.status() != 404)) throw;
      if (IsPastEnd(error.status())) return std::nullopt;
      throw Error(
          {error.text().place, error.text().cause,
           fmt::format("if that is how the pages end, add --end-status {}, or give the path "
                       "of the records' count with --total",
                       error.status())});
    }
  }

  // Servers answer 400 at their limit for deep paging too, so a short page does not excuse it.
  bool IsPastEnd(int status) {
    if (tally_.ShowsEnd()) return true;
    const PageSigns& signs = tally_.last_signs();
    return status == 404 && tally_.EndsInShortPage() && signs.more.empty() && signs.next.empty() &&
           !HasUnseenRecords(CallFor(std::to_string(number_ + Step())));
  }

  // Asks for a page that should not exist, and imports nothing of it.
  bool HasUnseenRecords(const Call& call) {
    std::optional<Reply> reply;
    try {
      reply = client_.Fetch(call, endpoint_.name, /*may_be_invalid=*/true);
    } catch (const StatusError& error) {
      if (error.status() == 401 || error.status() == 403) throw;
      return false;
    }
    try {
      const InputSurvey page = reader_.Inspect(reply->body, NamedFormatOf(*reply));
      return page.records > 0 && page.form == RecordsForm::kList && !sent_.contains(Digest(page));
    } catch (const Error&) {
      ThrowIfCancelled();
      return false;  // The reply is a complaint, with no records at their path.
    }
  }

  static std::uint64_t Digest(const InputSurvey& page) { return page.records_hash + page.records; }

  std::int64_t Step() const {
    return paging_.kind == PagingKind::kPage ? 1 : tally_.last_records();
  }

  void Count(const InputSurvey& page, const PageValues& values) {
    if (page.records > 0 && !sent_.insert(Digest(page)).second && paging_.IsNumbered()) {
      throw Error(
          {.cause = "the paging goes in a loop: the server sent an earlier page's records again",
           .fix = "check --page-param and --page-start, or say where it ends with --total"});
    }
    std::optional<std::int64_t> total;
    if (!paging_.total_path.empty()) {
      total = ParseInteger(CountInHeader(values.At(paging_.total_path).value_or("")));
      if (!total && pages_ == 1)
        throw Error(
            {.cause = "no count is at " + Quoted(paging_.total_path), .fix = "check --total"});
    }
    tally_.Add(page, values.Signs(), total);
  }

  std::optional<Call> NextCall(const Call& last, const Reply& reply, const PageValues& values) {
    if (paging_.kind == PagingKind::kNone) return std::nullopt;
    const PageSigns& signs = tally_.last_signs();
    const bool is_empty = tally_.last_records() == 0;
    if (paging_.IsNumbered()) {
      const bool says_more = !signs.more.empty() || (!signs.next.empty() && !tally_.ShowsEnd());
      if (is_empty && says_more && paging_.end_status != 200) {
        throw Error({.cause = "the page has no records, but says that more follow",
                     .fix = "try again, check --page-param, or add --end-status 200 if this is how "
                            "the pages end"});
      }
      if (is_empty || signs.says_last) return std::nullopt;
      number_ += Step();
      return CallFor(std::to_string(number_));
    }
    const auto links = reply.headers.find("link");
    const std::optional<std::string> next = !paging_.next_path.empty()     ? NamedNext(values)
                                            : links != reply.headers.end() ? NextLink(links->second)
                                                                           : std::nullopt;
    // A cursor that stays put on an empty page is how search engines end.
    if (!next || (std::exchange(last_next_, *next) == *next && is_empty)) {
      CheckIsLast();
      return std::nullopt;
    }
    return paging_.kind == PagingKind::kCursor ? CallFor(*next) : client_.Follow(last, *next);
  }

  std::optional<std::string> NamedNext(const PageValues& values) const {
    const PageSigns& signs = tally_.last_signs();
    std::optional<std::string> next = values.At(paging_.next_path);
    const bool has_records = tally_.last_records() > 0;
    if (signs.says_last) return std::nullopt;
    if (values.IsInLastRecord(paging_.next_path) && has_records) {
      if (next && !next->empty()) return next;
      throw Error({.cause = "the last record has no cursor at " + Quoted(paging_.next_path),
                   .fix = "check --next"});
    }
    if (next) return IsSet(*next) ? next : std::nullopt;
    if (pages_ > 1 || !has_records || paging_.may_lack_next || tally_.MatchesTotal())
      return std::nullopt;
    CheckIsLast();
    throw Error(
        {.cause = "the reply has nothing at " + Quoted(paging_.next_path),
         .fix = "check --next, or end it in ? if the server leaves it out of an only page"});
  }

  // Throws if a reply that leads to no next page shows that there is one.
  void CheckIsLast() const {
    const PageSigns& signs = tally_.last_signs();
    if (signs.says_last) return;
    // Once --next has led to a second page, its end overrules other cursors.
    const bool heeds_next = (pages_ == 1 || paging_.next_path.empty()) && tally_.records() > 0;
    const std::string& sign = signs.more.empty() && heeds_next ? signs.next : signs.more;
    if (!sign.empty()) {
      throw Error({.cause = fmt::format("the reply's {} says that more pages follow", Quoted(sign)),
                   .fix = std::string(kPagingFix)});
    }
    if (pages_ > 1 || !paging_.next_path.empty() || tally_.ShowsEnd()) return;
    tally_.CheckCounts(false);
    const auto size = signs.page_size ? signs.page_size->number : AskedPageSize(endpoint_.call);
    if (size != tally_.records() || size == 0) return;
    throw Error({.cause = fmt::format("the reply is a full page of {}, so more pages may follow",
                                      Counted(*size, "record")),
                 .fix = std::string(kPagingFix)});
  }

  // --total may name the count of one page, or one that the server caps.
  void CheckNothingFollowsTotal(const Call& next) {
    const bool is_sure = paging_.IsNumbered() && pages_ > 1 && tally_.last_signs().more.empty();
    if (is_sure || !HasUnseenRecords(next)) return;
    throw Error({endpoint_.name,
                 fmt::format("more records follow the {} that {} counts",
                             WithThousands(tally_.records()), Quoted(paging_.total_path)),
                 "check --total, or leave it out"});
  }

  void CheckIsWhole() {
    const bool may_count_from_zero = paging_.kind == PagingKind::kPage && !start_;
    try {
      tally_.CheckCounts(may_count_from_zero);
    } catch (const Error& error) {
      error.ThrowAt(endpoint_.name);
    }
    // An apparent total that one page meets may be that page's own count.
    const bool is_counted = tally_.MatchesTotal() && sent_.size() > 1;
    if (may_count_from_zero && !is_counted) CheckHasNoPageZero();
  }

  void CheckHasNoPageZero() {
    std::string cause = "page 0 has other records than the pages from 1 on";
    try {
      if (!HasUnseenRecords(CallFor("0"))) return;
    } catch (const Error& error) {
      ThrowIfCancelled();
      cause = "cannot tell if there is a page 0: " + error.text().cause;
    }
    throw Error(
        {endpoint_.name, cause,
         "add --page-start 0 if the server counts pages from 0, and otherwise --page-start 1"});
  }

  const Paging& paging_;
  const JsonPath& records_path_;
  PageReader& reader_;
  const Endpoint endpoint_;
  Client client_;
  const std::optional<std::int64_t> start_;
  std::int64_t number_;
  PageTally tally_;
  std::set<std::uint64_t> asked_;
  std::set<std::uint64_t> sent_;
  std::int64_t pages_ = 0;
  std::string last_next_;
};

}  // namespace

std::vector<std::string> FetchPages(const WebRequest& request, const JsonPath& records_path,
                                    ScratchFile& bodies, PageReader& reader) {
  return Pager(request, records_path, bodies, reader).Run();
}

}  // namespace forage::http
