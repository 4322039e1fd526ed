#include "connectors/http/web_connector.h"

#include <limits>
#include <map>

#include "base/text.h"
#include "connectors/http/web_input.h"
#include "connectors/records/record_options.h"
#include "types/value_parse.h"

namespace forage::http {
namespace {

constexpr const char* kWebTitle = "FROM THE WEB";

// A request's headers, parameters and body may hold a key under any name.
const OptionGroup& RequestOptions() {
  static const OptionGroup kGroup = {
      kWebTitle,
      {OptionSpec::Text("header", "TEXT", "'Name: value'; repeats")
           .Letter('H')
           .Repeats()
           .Secret(Secrecy::kAfterName),
       OptionSpec::Text("param", "NAME=VALUE", "A query parameter, which is encoded; repeats")
           .Repeats()
           .Secret(Secrecy::kAfterName),
       OptionSpec::Text(
           "token", "TEXT",
           "A bearer token. Here and in the URL, headers and body, {env:NAME} is a variable")
           .Secret(Secrecy::kWhole),
       OptionSpec::File("token-file", "Read the token from a file").Excludes({"token"}),
       OptionSpec::Choice("method", {"GET", "POST"}, "POST if there is a body"),
       OptionSpec::Text("body", "TEXT", "JSON or a form, to post").Secret(Secrecy::kWhole),
       OptionSpec::File("body-file", "Read the body from a file").Excludes({"body"}),
       OptionSpec::File("ca-file", "Trust this authority's certificate"),
       OptionSpec::Integer("timeout", "SECONDS", 1, 86400,
                           "Give up on a server this long silent (60)"),
       OptionSpec::Integer("retries", "N", 0, 100, "Of each request, after a passing fault (3)"),
       OptionSpec::Text("request-rate", "RATE", "At most so many requests, as in 5/s or 100/m")}};
  return kGroup;
}

const OptionGroup& PagingOptions() {
  static const OptionGroup kGroup = {
      kWebTitle,
      {OptionSpec::Choice("paging", {"link", "page", "offset", "cursor", "none"},
                          "How to get the next page (link)"),
       OptionSpec::Text("page-param", "NAME",
                        "The parameter that picks the page (page, offset or cursor)"),
       OptionSpec::Integer("page-start", "N", 0, std::int64_t{1} << 60,
                           "The first page (1) or offset (0)"),
       OptionSpec::Text("next", "PATH",
                        "Where a reply has the next cursor or address, as in meta.next, "
                        "data[-1].id or header:X-Next"),
       OptionSpec::Text("total", "PATH",
                        "Where it has the count of all records, to check; or none"),
       OptionSpec::Integer("end-status", "N", 200, 499,
                           "The server's answer past the last page, such as 404"),
       OptionSpec::Integer("max-pages", "N", 1, std::numeric_limits<std::int64_t>::max(),
                           "Fail beyond this many (10000)")}};
  return kGroup;
}

std::chrono::nanoseconds IntervalOfRate(const std::string& text) {
  static const std::map<std::string, double> kUnitSeconds = {
      {"", 1}, {"/s", 1}, {"/m", 60}, {"/min", 60}, {"/h", 3600}};
  const std::size_t slash = std::min(text.find('/'), text.size());
  const auto unit = kUnitSeconds.find(text.substr(slash));
  const double count = ParseDouble(text.substr(0, slash)).value_or(0);
  if (unit == kUnitSeconds.end() || !(count * 3600 >= unit->second)) {
    throw UsageError(
        {.cause = "--request-rate " + Quoted(text) + " is not a rate of at least 1 an hour",
         .fix = "write it as 5/s, 100/m or 1000/h"});
  }
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>(unit->second / count));
}

Paging PagingOf(const Options& options) {
  static const std::map<std::string, PagingKind> kKinds = {{"link", PagingKind::kLink},
                                                           {"page", PagingKind::kPage},
                                                           {"offset", PagingKind::kOffset},
                                                           {"cursor", PagingKind::kCursor},
                                                           {"none", PagingKind::kNone}};
  const std::string name = options.Has("paging") ? options.Text("paging") : "link";
  Paging paging;
  paging.parameter = options.Text("page-param");
  paging.start = options.Integer("page-start");
  paging.next_path = options.Text("next");
  paging.total_path = options.Text("total");
  paging.end_status = options.Integer("end-status");
  paging.pages_max = options.Integer("max-pages").value_or(paging.pages_max);
  paging.kind = kKinds.at(name);
  paging.may_lack_next = paging.next_path.ends_with('?');
  if (paging.may_lack_next) paging.next_path.pop_back();
  paging.ignores_counts = paging.total_path == "none";
  if (paging.ignores_counts) paging.total_path.clear();
  const bool is_numbered = paging.IsNumbered();
  const bool is_cursor = paging.kind == PagingKind::kCursor;
  const auto refuse_unless = [&](bool applies, const std::string& option) {
    if (!applies)
      options.Refuse({option}, "--paging " + name, "leave it out, or choose another --paging");
  };
  refuse_unless(is_numbered || is_cursor, "page-param");
  refuse_unless(is_numbered, "page-start");
  refuse_unless(is_cursor || paging.kind == PagingKind::kLink, "next");
  if (is_cursor && paging.next_path.empty()) {
    throw UsageError({.cause = "--paging cursor needs the cursor's path in the reply",
                      .fix = "add it, as in --next meta.next_cursor"});
  }
  if (paging.parameter.empty()) paging.parameter = name;
  return paging;
}

WebRequest WebRequestOf(const forage::Endpoint& endpoint) {
  const Options& options = endpoint.options;
  const bool has_body = options.Has("body") || options.Has("body-file");
  if (has_body && options.Text("method") == "GET")
    throw UsageError({.cause = "a GET has no body", .fix = "leave out --method, or use --param"});
  WebRequest request;
  request.url = endpoint.address;
  request.parameters = options.Texts("param");
  request.headers = options.Texts("header");
  request.token = options.Text("token");
  request.token_file = options.Text("token-file");
  request.is_post = has_body || options.Text("method") == "POST";
  request.body = options.Text("body");
  request.body_file = options.Text("body-file");
  request.authority_file = options.Text("ca-file");
  request.paging = PagingOf(options);
  if (const auto seconds = options.Integer("timeout"))
    request.timeout = std::chrono::seconds(*seconds);
  request.retries = static_cast<int>(options.Integer("retries").value_or(request.retries));
  if (options.Has("request-rate")) request.interval = IntervalOfRate(options.Text("request-rate"));
  return request;
}

// Whether --next or --total names a place in the JSON around the records.
bool LooksBesideRecords(const std::string& path) {
  const JsonPath steps = ParseJsonPath(path);
  return !steps.empty() && steps[0] != "-1" && !path.starts_with(kHeaderMark);
}

std::unique_ptr<Input> OpenWebInput(const forage::Endpoint& endpoint) {
  RecordRequest records = RecordRequestOf(endpoint.options);
  records.options.allows_null_records = true;
  WebRequest request = WebRequestOf(endpoint);
  const Paging& paging = request.paging;
  if (records.options.records_path.empty() &&
      (LooksBesideRecords(paging.next_path) || LooksBesideRecords(paging.total_path))) {
    throw UsageError({.cause = "--next and --total look beside the records",
                      .fix = "give their path with --records"});
  }
  return NewInput(std::move(request), std::move(records));
}

}  // namespace

const Connector& WebConnector() {
  static const Connector kConnector = {
      "a web address",
      {"http", "https"},
      "",
      {"https://...",
       {&ColumnsOption(), &FieldOptions(), &DocumentOptions(), &RequestOptions(), &PagingOptions()},
       OpenWebInput},
      {}};
  return kConnector;
}

}  // namespace forage::http
