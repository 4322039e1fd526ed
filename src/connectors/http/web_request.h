#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage::http {

// In the URL or the body, it stands for the page's number, offset or cursor.
inline constexpr std::string_view kPageMark = "{page}";

// It starts a path that names a header of the reply, and not a place in its JSON.
inline constexpr std::string_view kHeaderMark = "header:";

enum class PagingKind { kNone, kLink, kPage, kOffset, kCursor };

struct Paging {
  PagingKind kind = PagingKind::kLink;
  std::string parameter;  // The query parameter that picks the page.
  std::optional<std::int64_t> start;
  // Paths in a reply: to the next page's cursor or URL, and to the count of all records.
  std::string next_path;
  std::string total_path;
  bool may_lack_next = false;     // Even the first reply may have nothing at `next_path`.
  bool ignores_counts = false;    // What looks like a count of all records or pages is none.
  std::optional<int> end_status;  // The server's answer past the last page.
  std::int64_t pages_max = 10'000;

  bool IsNumbered() const { return kind == PagingKind::kPage || kind == PagingKind::kOffset; }
};

// In its texts, {env:NAME} stands for an environment variable. Any of them may hold a secret.
struct WebRequest {
  std::string url;
  std::vector<std::string> parameters;  // "name=value", not yet percent-encoded.
  std::vector<std::string> headers;     // "Name: value"
  std::string token;
  std::string token_file;
  bool is_post = false;
  std::string body;
  std::string body_file;
  std::string authority_file;  // Certificates to trust instead of the machine's.
  Paging paging;
  std::chrono::seconds timeout = std::chrono::seconds(60);
  int retries = 3;
  std::chrono::nanoseconds interval{0};  // From the start of one request to that of the next.
};

}  // namespace forage::http
