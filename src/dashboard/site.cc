#include "dashboard/site.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/text.h"
#include "dashboard/assets.h"
#include "dashboard/json.h"
#include "dashboard/layout.h"
#include "dashboard/map_file.h"
#include "dashboard/warehouse_pages.h"
#include "transfer/sync/sync_state.h"

namespace forage::dashboard {
namespace {

constexpr std::size_t kCacheBytes = 128 << 20;
constexpr std::size_t kValueMaxBytes = 2000;
constexpr std::int64_t kPageMax = 1'000'000'000'000;

// A picture of a panel is drawn through a data: image.
const std::vector<std::pair<std::string, std::string>> kSafetyHeaders = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
};

// "*" matches any one part.
bool HasPath(const Request& request, std::initializer_list<std::string_view> parts) {
  return std::ranges::equal(parts, request.path,
                            [](std::string_view wanted, std::string_view given) {
                              return wanted == "*" || wanted == given;
                            });
}

Reply FailureReply(int status, std::string_view message) {
  return {.content = JsonContent({{"error", WithoutPaths(message)}}), .status = status};
}

void CheckParameters(const Request& request, const Page& page, const Panel& panel) {
  for (const auto& [name, value] : request.parameters) {
    const bool is_known = page.FindFilter(name) != nullptr ||
                          (name == "_search" && panel.is_searchable) ||
                          ((name == "_sort" || name == "_page") && panel.IsPaged());
    if (!is_known) throw HttpError(400, {.cause = "this panel takes no parameter " + Quoted(name)});
    if (request.parameters.count(name) > 1 || value.size() > kValueMaxBytes ||
        value.find('\0') != std::string::npos || !IsValidUtf8(value)) {
      throw HttpError(
          400, {.cause = fmt::format("{} takes one value, of up to {} bytes of UTF-8 text", name,
                                     kValueMaxBytes)});
    }
  }
}

std::string FilterText(const Request& request, const Filter& filter) {
  if (request.parameters.contains(filter.name)) return request.Parameter(filter.name);
  return filter.default_value.value_or("");
}

PanelQuestion QuestionOf(const Request& request, std::string name, const Dashboard& dashboard,
                         const Page& page, const Panel& panel) {
  CheckParameters(request, page, panel);
  PanelQuestion question{.name = std::move(name),
                         .panel = panel,
                         .limits = dashboard.limits,
                         .refresh = dashboard.refresh,
                         .wishes = {request.Parameter("_search"), request.Parameter("_sort")}};
  if (request.parameters.contains("_page")) {
    question.page = ParseInteger(request.Parameter("_page")).value_or(0);
    if (question.page < 1 || question.page > kPageMax)
      throw HttpError(400, {.cause = "pages count from 1"});
  }
  try {
    for (const std::string& used : panel.query.uses) {
      const Filter& filter = *page.FindFilter(used);
      question.values[used] = FilterValue(filter, FilterText(request, filter));
    }
  } catch (const Error& error) {
    throw HttpError(400, error.text());
  }
  return question;
}

const Panel& PanelNumbered(const Page& page, const std::string& id) {
  std::int64_t left = ParseInteger(id).value_or(0);
  for (const std::vector<Panel>& row : page.rows) {
    if (left >= 1 && left <= std::ssize(row)) return row[left - 1];
    if (left >= 1) left -= std::ssize(row);
  }
  throw NotFound("panel " + Quoted(id));
}

}  // namespace

std::string WithoutPaths(std::string_view message) {
  std::string kept;
  for (std::size_t start = 0; start < message.size();) {
    const std::size_t end =
        std::min(message.find_first_of(" \n'\"(", start), message.size() - 1) + 1;
    const std::string_view word = message.substr(start, end - start);
    const bool is_path = word.starts_with("file:/") || (word[0] == '/' && word.rfind('/') > 1);
    kept += is_path ? word.substr(word.rfind('/') + 1) : word;
    start = end;
  }
  return kept;
}

Site::Site(const SiteOptions& options)
    : settings_(options.settings),
      shows_warehouse_(options.shows_warehouse),
      file_(options.dashboard
                ? std::make_unique<DashboardFile>(*options.dashboard, options.pipelines)
                : nullptr),
      assets_(LoadAssets()),
      guard_(options.password),
      watch_(settings_),
      cache_(watch_, kCacheBytes),
      panels_(settings_, cache_),
      runs_(settings_.home, options.schedulers, shows_warehouse_) {}

Reply Site::Handle(const Request& request) {
  Reply reply;
  try {
    reply = Route(request);
  } catch (const HttpError& error) {
    if (error.status() >= 500) LogOnce(error.what());
    reply = FailureReply(error.status(), error.what());
  } catch (const WithheldError& error) {
    LogOnce(fmt::format("{}: {}", error.text().place, error.whole()));
    reply = FailureReply(500, error.what());
  } catch (const Error& error) {
    LogOnce(error.what());
    reply = FailureReply(500, error.what());
  } catch (const std::exception& error) {
    LogOnce(error.what());
    reply = FailureReply(500, "the request failed; the server's log says why");
  }
  reply.headers.insert(reply.headers.end(), kSafetyHeaders.begin(), kSafetyHeaders.end());
  return reply;
}

Reply Site::Route(const Request& request) {
  guard_.CheckAccount(request);
  guard_.CheckHost(request);
  if (HasPath(request, {"api", "session"})) return ChangeSession(request);
  if (request.method != "GET") throw HttpError(405, {.cause = "this site only reads"});
  if (request.path.size() > 1 && request.path[0] == "api") {
    Guard::CheckSameOrigin(request);
    guard_.CheckSignedIn(request);
    return RouteData(request);
  }
  if (HasPath(request, {"assets", "*"}) && assets_.contains(request.path[1])) {
    return {assets_.at(request.path[1])};
  }
  // One page serves every address. It holds no data, and picks its content by the address.
  const bool may_be_page = request.path.empty() || (HasPath(request, {"*"}) &&
                                                    request.path[0].find('.') == std::string::npos);
  if (may_be_page || HasPath(request, {"warehouse", "tables"}) ||
      HasPath(request, {"warehouse", "tables", "*"}) || HasPath(request, {"pipelines", "runs"}) ||
      HasPath(request, {"pipelines", "runs", "*"}) || HasPath(request, {"warehouse", "syncs"})) {
    return {assets_.at("index.html")};
  }
  throw NotFound("such page");
}

Reply Site::RouteData(const Request& request) {
  const std::vector<std::string>& path = request.path;
  if (path[1] == "pages" && file_ && path.size() >= 5) return RoutePage(request);
  if (path[1] == "tables" && shows_warehouse_) return RouteTable(request);
  if (HasPath(request, {"api", "syncs"}) && shows_warehouse_)
    return {Briefly("syncs", [&] { return SyncList(settings_); })};
  if (HasPath(request, {"api", "site"})) return {Description()};
  if (HasPath(request, {"api", "failures"}))
    return {Briefly("failures", [&] { return runs_.Failures(); })};
  if (HasPath(request, {"api", "pipelines"})) return {runs_.Pipelines()};
  if (HasPath(request, {"api", "runs", "*"})) return {runs_.Run(path[2])};
  if (HasPath(request, {"api", "runs", "*", "log"}))
    return {runs_.Log(path[2], request.Parameter("step"))};
  throw NotFound("such data");
}

Reply Site::RoutePage(const Request& request) {
  const std::vector<std::string>& path = request.path;
  const DashboardFile::State state = file_->Current();
  const Page* page = state.dashboard->FindPage(path[2]);
  if (page == nullptr) throw NotFound("page " + Quoted(path[2]));
  const auto question_of = [&](const Panel& panel) {
    const std::string name = fmt::format("{}/{}/{}/{}", state.revision, path[2], path[3], path[4]);
    return QuestionOf(request, name, *state.dashboard, *page, panel);
  };
  if (HasPath(request, {"api", "pages", "*", "filters", "*"})) {
    const Filter* filter = page->FindFilter(path[4]);
    if (filter == nullptr || !filter->options_query) throw NotFound("query for " + Quoted(path[4]));
    return {panels_.Rows(question_of({.query = *filter->options_query}))};
  }
  const Panel& panel = PanelNumbered(*page, path[4]);
  if (HasPath(request, {"api", "pages", "*", "panels", "*"}))
    return {panels_.Rows(question_of(panel))};
  if (HasPath(request, {"api", "pages", "*", "panels", "*", "csv"}))
    return panels_.Csv(question_of(panel));
  if (HasPath(request, {"api", "pages", "*", "panels", "*", "map"}) && panel.map) {
    const Filter* filter = page->FindFilter(panel.map->filter);
    return {MapContent(*panel.map, filter != nullptr ? FilterText(request, *filter) : "", cache_)};
  }
  throw NotFound("such data");
}

Reply Site::RouteTable(const Request& request) {
  const std::string moment = fmt::format("tables {} ", watch_.JournalStamp());
  if (request.path.size() == 2) return {Briefly(moment, [&] { return TableList(settings_); })};
  const TableName name = TableNameInUrl(request.path[2]);
  if (request.path.size() == 3) {
    return {Briefly(moment + name.ToString(), [&] { return TableDetails(settings_, name); })};
  }
  const Panel panel = PanelOfTable(name);
  const PanelQuestion question = QuestionOf(request, name.ToString(), {}, {}, panel);
  if (HasPath(request, {"api", "tables", "*", "rows"})) return {panels_.Rows(question)};
  if (HasPath(request, {"api", "tables", "*", "rows", "csv"})) return panels_.Csv(question);
  throw NotFound("such data");
}

Reply Site::ChangeSession(const Request& request) {
  Guard::CheckSameOrigin(request);
  if (request.method != "POST" && request.method != "DELETE") {
    throw HttpError(405, {.cause = "POST the password to sign in, or DELETE to sign out"});
  }
  const std::string cookie =
      request.method == "POST" ? guard_.SignIn(request) : guard_.SignOut(request);
  return {.content = JsonContent(Json::object()), .headers = {{"Set-Cookie", cookie}}};
}

SharedContent Site::Description() {
  const DashboardFile::State state = file_ ? file_->Current() : DashboardFile::State();
  // Every open page polls this, so a cluster is not asked.
  const Store& store = watch_.store();
  const bool has_syncs =
      shows_warehouse_ && (!store.files.IsOnMachine(store.control_folder) || HasSyncs(store));
  return cache_.Get(fmt::format("site {} {} {}", has_syncs, state.revision, state.mistake), [&] {
    Json json = {{"shows_warehouse", shows_warehouse_},
                 {"has_syncs", has_syncs},
                 {"shows_runs", runs_.ShowsAny()},
                 {"has_password", guard_.HasPassword()}};
    if (state.dashboard)
      (json["dashboard"] = LayoutOf(*state.dashboard))["revision"] = state.revision;
    if (!state.mistake.empty()) json["mistake"] = WithoutPaths(state.mistake);
    return Answer{JsonContent(json)};
  });
}

// For what every open page polls.
SharedContent Site::Briefly(const std::string& key, const std::function<SharedContent()>& compute) {
  return cache_.Get(
      key, [&] { return Answer{.content = compute(), .lifetime = std::chrono::seconds(1)}; });
}

// Open pages ask again and again.
void Site::LogOnce(const std::string& message) {
  constexpr std::size_t kRememberedMax = 1000;
  const std::lock_guard lock(log_mutex_);
  if (logged_.size() == kRememberedMax) logged_.clear();
  if (logged_.insert(message).second && !IsCancelled()) PrintMessage(message);
}

}  // namespace forage::dashboard
