#pragma once

#include <cstdint>
#include <optional>

#include "connectors/http/page_signs.h"
#include "connectors/http/web_request.h"
#include "formats/records/record_set.h"

namespace forage::http {

// Counts the pages and their records, and holds them against what the server says of them.
class PageTally {
 public:
  // The arguments must outlive it. `skips_pages` if the user starts past the first page.
  PageTally(const Paging& paging, const std::vector<Secret>& secrets, bool skips_pages)
      : paging_(paging), secrets_(secrets), skips_pages_(skips_pages) {}

  // `total` is the count that --total names, if the page has it. Throws if the page is an error in
  // disguise, or shows that the records have shifted between pages.
  void Add(const InputSurvey& page, PageSigns signs, std::optional<std::int64_t> total);

  std::int64_t records() const { return records_; }
  std::int64_t last_records() const { return last_records_; }
  int empty_pages_in_a_row() const { return empty_pages_; }
  const PageSigns& last_signs() const { return last_; }

  // Every page but the last had the same number of records, and the last had fewer.
  bool EndsInShortPage() const { return short_pages_ == 1 && last_records_ < records_max_; }
  bool ReachesNamedTotal() const { return total_ && records_ >= *total_; }
  // The server's count of all records is that of the records read.
  bool MatchesTotal() const;
  // The last page says that it is the last, or a count does.
  bool ShowsEnd() const;

  // Throws if the server counts other records or pages than were read.
  void CheckCounts(bool may_count_from_zero) const;

 private:
  bool UsesApparentCounts() const;
  void CheckOutcome(const InputSurvey& page) const;
  void CheckTotalStays(std::optional<std::int64_t> total) const;

  const Paging& paging_;
  const std::vector<Secret>& secrets_;
  const bool skips_pages_;
  PageSigns first_;
  PageSigns last_;
  std::optional<std::int64_t> total_;
  std::int64_t pages_ = 0;
  std::int64_t records_ = 0;
  std::int64_t first_records_ = 0;
  std::int64_t last_records_ = 0;
  std::int64_t records_max_ = 0;
  std::int64_t short_pages_ = 0;
  int empty_pages_ = 0;
};

}  // namespace forage::http
