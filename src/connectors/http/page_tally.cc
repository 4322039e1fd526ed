#include "connectors/http/page_tally.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace forage::http {
namespace {

constexpr std::string_view kOtherCountFix = "add --total none if that counts something else";

}  // namespace

void PageTally::Add(const InputSurvey& page, PageSigns signs, std::optional<std::int64_t> total) {
  last_ = std::move(signs);
  if (++pages_ == 1) {
    // Beside a single object, a count is hardly one of records.
    if (page.form == RecordsForm::kObject) last_.records.reset();
    first_ = last_;
    first_records_ = page.records;
  }
  records_ += last_records_ = page.records;
  if (page.records < records_max_) ++short_pages_;
  if (page.records > records_max_) short_pages_ = pages_ - 1;
  records_max_ = std::max(records_max_, page.records);
  empty_pages_ = page.records == 0 ? empty_pages_ + 1 : 0;
  if (page.records > 0 && paging_.IsNumbered()) CheckTotalStays(total);
  // Some servers count 0 records on a page past the end.
  if (total) total_ = std::max(*total, page.records == 0 ? total_.value_or(0) : 0);
  CheckOutcome(page);
}

bool PageTally::UsesApparentCounts() const {
  return paging_.kind != PagingKind::kNone && !paging_.ignores_counts && !skips_pages_;
}

bool PageTally::MatchesTotal() const {
  if (total_) return *total_ == records_;
  return UsesApparentCounts() && first_.records && first_.records->number == records_ &&
         (!first_.may_count_page || records_ > first_records_);
}

bool PageTally::ShowsEnd() const {
  if (!last_.more.empty()) return false;
  return last_.says_last || (last_.has_no_next && last_.next.empty()) || MatchesTotal() ||
         (UsesApparentCounts() && first_.pages && pages_ >= first_.pages->number);
}

// Many servers send an error with the status 200 and no records, which looks like the end.
void PageTally::CheckOutcome(const InputSurvey& page) const {
  if (!last_.incomplete.empty() && paging_.kind != PagingKind::kNone) {
    throw Error({.cause = fmt::format("the reply's {} says that it is not complete",
                                      Quoted(last_.incomplete)),
                 .fix = "try again, or take one reply as it is with --paging none"});
  }
  if (page.form == RecordsForm::kNull && pages_ == 1 && !ShowsEnd()) {
    throw Error({.cause = "no array or object is at the records path, but null",
                 .fix = "check the path in --records, and what the server says"});
  }
  if (page.records > 0 || last_.outcome == first_.outcome || paging_.end_status == 200 ||
      MatchesTotal()) {
    return;
  }
  std::vector<std::string> said;
  said.reserve(last_.outcome.size());
  for (const auto& [key, json] : last_.outcome) said.push_back(fmt::format("{}: {}", key, json));
  throw Error({.cause = "the page has no records and another outcome than the first, so may be an "
                        "error: " +
                        Excerpt(Join(said, ", "), secrets_),
               .fix = "try again, or add --end-status 200 if this is how the pages end"});
}

// When records come or go, numbered pages shift, and some records are skipped or sent twice.
void PageTally::CheckTotalStays(std::optional<std::int64_t> total) const {
  std::optional<std::int64_t> before = total_;
  if (!total_ && UsesApparentCounts() && first_.records && last_.records &&
      first_.records->number > first_records_) {
    before = first_.records->number;
    total = last_.records->number;
  }
  if (!before || !total || *before == *total) return;
  throw Error({.cause = fmt::format("the server's count of records went from {} to {}, so its "
                                    "pages have shifted",
                                    WithThousands(*before), WithThousands(*total)),
               .fix = fmt::format("try again, ask for records that no longer change, or {}",
                                  kOtherCountFix)});
}

void PageTally::CheckCounts(bool may_count_from_zero) const {
  const std::string_view fix =
      may_count_from_zero ? "add --page-start 0 if the server counts pages from 0"
      : pages_ == 1
          ? "say how to get the rest with --paging, take this page alone with --paging none"
          : "check the paging options, try again if the data was changing";
  if (total_ && *total_ != records_) {
    throw Error({.cause = fmt::format("the server counts {}, but sent {}",
                                      Counted(*total_, "record"), WithThousands(records_)),
                 .fix = fmt::format("{}, or check --total", fix)});
  }
  if (!UsesApparentCounts()) return;
  const auto refuse = [&](const PageSigns::Count& count, std::string_view noun, std::int64_t read) {
    return Error(
        {.cause = fmt::format("the reply's {} counts {}, but {} {}", Quoted(count.place),
                              Counted(count.number, noun),
                              pages_ == 1 ? "holds" : "the server sent", WithThousands(read)),
         .fix = fmt::format("{}, or {}", fix, kOtherCountFix)});
  };
  // A named total overrules the others, unless it may be the first page's own count.
  if (total_ && records_ > first_records_) return;
  if (first_.records) {
    const std::int64_t counted = first_.records->number;
    const bool has_repeats = paging_.IsNumbered() && counted > first_records_ && counted < records_;
    if (counted > records_ || has_repeats) throw refuse(*first_.records, "record", records_);
  }
  const std::int64_t filled_pages = pages_ - empty_pages_;
  if (first_.pages && first_.pages->number > std::max<std::int64_t>(filled_pages, 1) &&
      !MatchesTotal()) {
    throw refuse(*first_.pages, "page", filled_pages);
  }
}

}  // namespace forage::http
