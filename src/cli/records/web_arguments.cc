#include "cli/records/web_arguments.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "types/value_parse.h"

namespace forage {
namespace {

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

http::Paging PagingFor(const WebArguments& arguments) {
  using http::PagingKind;
  static const std::map<std::string, PagingKind> kKinds = {{"link", PagingKind::kLink},
                                                           {"page", PagingKind::kPage},
                                                           {"offset", PagingKind::kOffset},
                                                           {"cursor", PagingKind::kCursor},
                                                           {"none", PagingKind::kNone}};
  const std::string name = arguments.paging.empty() ? "link" : arguments.paging;
  http::Paging paging = arguments.request.paging;
  paging.kind = kKinds.at(name);
  paging.may_lack_next = paging.next_path.ends_with('?');
  if (paging.may_lack_next) paging.next_path.pop_back();
  paging.ignores_counts = paging.total_path == "none";
  if (paging.ignores_counts) paging.total_path.clear();
  const bool is_numbered = paging.IsNumbered();
  const bool is_cursor = paging.kind == PagingKind::kCursor;
  const auto refuse_if = [&](bool is_needless, std::string_view flag) {
    if (!is_needless) return;
    throw UsageError({.cause = fmt::format("{} does not apply to --paging {}", flag, name),
                      .fix = "leave it out, or choose another --paging"});
  };
  refuse_if(!paging.parameter.empty() && !is_numbered && !is_cursor, "--page-param");
  refuse_if(paging.start && !is_numbered, "--page-start");
  refuse_if(!paging.next_path.empty() && !is_cursor && paging.kind != PagingKind::kLink, "--next");
  if (is_cursor && paging.next_path.empty()) {
    throw UsageError({.cause = "--paging cursor needs the cursor's path in the reply",
                      .fix = "add it, as in --next meta.next_cursor"});
  }
  if (paging.parameter.empty()) paging.parameter = name;
  return paging;
}

void AddPagingOptions(CLI::App& command, WebArguments& arguments) {
  http::Paging& paging = arguments.request.paging;
  for (CLI::Option* option : {
           command.add_option("--paging", arguments.paging, "How to get the next page (link)")
               ->transform(
                   CLI::IsMember({"link", "page", "offset", "cursor", "none"}, CLI::ignore_case)),
           AddText(command, "--page-param", paging.parameter, "NAME",
                   "The parameter that picks the page (page, offset or cursor)"),
           command.add_option("--page-start", paging.start, "The first page (1) or offset (0)")
               ->type_name("N")
               ->check(CLI::Range(0LL, 1LL << 60).description("")),
           AddText(command, "--next", paging.next_path, "PATH",
                   "Where a reply has the next cursor or address, as in meta.next, data[-1].id or "
                   "header:X-Next"),
           AddText(command, "--total", paging.total_path, "PATH",
                   "Where it has the count of all records, to check; or none"),
           command
               .add_option("--end-status", paging.end_status,
                           "The server's answer past the last page, such as 404")
               ->type_name("N")
               ->check(CLI::Range(200, 499).description("")),
           command.add_option("--max-pages", paging.pages_max, "Fail beyond this many (10000)")
               ->type_name("N")
               ->check(CLI::PositiveNumber.description("")),
       }) {
    option->group(kWebGroup);
  }
}

}  // namespace

void AddWebOptions(CLI::App& command, WebArguments& arguments) {
  http::WebRequest& request = arguments.request;
  for (CLI::Option* option : {
           command.add_option("-H,--header", request.headers, "'Name: value'; repeats")
               ->allow_extra_args(false),
           command
               .add_option("--param", request.parameters,
                           "A query parameter, which is encoded; repeats")
               ->allow_extra_args(false)
               ->type_name("NAME=VALUE"),
           AddText(
               command, "--token", request.token, "TEXT",
               "A bearer token. Here and in the URL, headers and body, {env:NAME} is a variable"),
           AddText(command, "--token-file", request.token_file, "FILE",
                   "Read the token from a file")
               ->excludes("--token"),
           command.add_option("--method", arguments.method, "POST if there is a body")
               ->transform(CLI::IsMember({"GET", "POST"}, CLI::ignore_case)),
           AddText(command, "--body", request.body, "TEXT", "JSON or a form, to post"),
           AddText(command, "--body-file", request.body_file, "FILE", "Read the body from a file")
               ->excludes("--body"),
           AddText(command, "--ca-file", request.authority_file, "FILE",
                   "Trust this authority's certificate"),
           command
               .add_option("--timeout", arguments.timeout_seconds,
                           "Give up on a server this long silent (60)")
               ->type_name("SECONDS")
               ->check(CLI::Range(1, 86400).description("")),
           command
               .add_option("--retries", request.retries,
                           "Of each request, after a passing fault (3)")
               ->type_name("N")
               ->check(CLI::Range(0, 100).description("")),
           AddText(command, "--request-rate", arguments.rate, "RATE",
                   "At most so many requests, as in 5/s or 100/m"),
       }) {
    option->group(kWebGroup);
  }
  AddPagingOptions(command, arguments);
}

http::WebRequest WebRequestFor(const std::string& url, const WebArguments& arguments) {
  http::WebRequest request = arguments.request;
  const bool has_body = !request.body.empty() || !request.body_file.empty();
  if (has_body && arguments.method == "GET") {
    throw UsageError({.cause = "a GET has no body", .fix = "leave out --method, or use --param"});
  }
  request.url = url;
  request.is_post = has_body || arguments.method == "POST";
  request.paging = PagingFor(arguments);
  request.timeout = std::chrono::seconds(arguments.timeout_seconds);
  if (!arguments.rate.empty()) request.interval = IntervalOfRate(arguments.rate);
  return request;
}

}  // namespace forage
