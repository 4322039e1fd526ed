#include "dashboard/panel_answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "dashboard/csv_download.h"
#include "dashboard/json.h"
#include "engine/memory/query_memory.h"

namespace forage::dashboard {
namespace {

constexpr std::int64_t kAnswerMaxBytes = 32'000'000;

std::ptrdiff_t QueriesAtOnce() { return std::clamp<std::ptrdiff_t>(CoreCount(), 4, 8); }

// Each part has its length in front, so no two questions give one key.
std::string KeyOf(const PanelQuestion& question, std::initializer_list<std::string_view> more) {
  std::string key;
  const auto add = [&](std::string_view part) {
    key.append(std::to_string(part.size())).append(":").append(part);
  };
  add(question.name);
  for (const auto& [name, value] : question.values) add(value.text);
  add(question.wishes.search);
  std::ranges::for_each(more, add);
  return key;
}

const char* KindName(const HiveType& type) {
  if (type.IsNested()) return "nested";
  if (type.IsFloating()) return "float";
  return type.IsNumeric() ? "exact" : "text";
}

Json ColumnsOfSlice(const Panel& panel, const Schema& columns, const Slice& slice) {
  Json list = Json::array();
  for (const std::size_t position : slice.columns) {
    const Column& column = columns[position];
    list.push_back({{"name", ToLower(column.name)},
                    {"spelling", SpellingOf(panel, column.name)},
                    {"kind", KindName(column.type)}});
  }
  return list;
}

Json TablesOfOrigin(const Origin& origin) {
  Json list = Json::array();
  for (const auto& [name, version] : origin.tables) {
    list.push_back({{"name", name.ToString()}, {"changed", version.changed_seconds}});
  }
  for (const std::string& name : origin.server_tables) list.push_back({{"name", name}});
  return list;
}

Json RowsOfSlice(QueryReader& reader, const Slice& slice) {
  Json rows = Json::array();
  std::int64_t bytes = 0;
  reader.Read(slice, [&](Row row) {
    Json& cells = rows.emplace_back(Json::array());
    for (Cell& cell : row) {
      bytes += 4 + (cell ? std::ssize(*cell) : 0);
      cells.push_back(cell ? Json(*std::move(cell)) : Json());
    }
    if (bytes <= kAnswerMaxBytes) return;
    throw HttpError(422, {.cause = "the rows are larger than " + HumanBytes(kAnswerMaxBytes),
                          .fix = "select fewer rows, or cut long text with substr()"});
  });
  return rows;
}

}  // namespace

PanelAnswers::PanelAnswers(const Settings& settings, AnswerCache& cache)
    : settings_(settings), cache_(cache), queue_(QueriesAtOnce()) {
  engine::SetConcurrentQueries(static_cast<int>(QueriesAtOnce()));
}

SharedContent PanelAnswers::Rows(const PanelQuestion& question) {
  return cache_.Get(KeyOf(question, {question.wishes.sort, std::to_string(question.page)}), [&] {
    Answer answer;
    WithReader(question, question.name,
               [&](QueryReader& reader) { answer = ReadRows(question, reader); });
    return answer;
  });
}

Reply PanelAnswers::Csv(const PanelQuestion& question) {
  CsvDownload download(settings_.home);
  WithReader(question, "download " + question.name, [&](QueryReader& reader) {
    const Panel& panel = question.panel;
    const std::int64_t rows_max = question.limits.download_rows;
    Slice slice = SliceOfPanel(panel, reader.columns(), question.wishes);
    slice.limit = rows_max + 1;
    std::vector<std::string> names;
    names.reserve(slice.columns.size());
    for (const std::size_t column : slice.columns) {
      names.push_back(SpellingOf(panel, reader.columns()[column].name));
    }
    download.Start(names);
    std::int64_t rows = 0;
    reader.Read(slice, [&](const Row& row) {
      if (++rows > rows_max) {
        throw HttpError(422, {.cause = "a download holds at most " + Counted(rows_max, "row"),
                              .fix = "narrow the search or the filters, or use forage export"});
      }
      download.Add(row);
    });
  });
  return std::move(download).Finish();
}

void PanelAnswers::WithReader(const PanelQuestion& question, const std::string& work,
                              const std::function<void(QueryReader&)>& use) {
  const std::chrono::seconds timeout = question.limits.timeout;
  QueryQueue::Ticket ticket(queue_, work);
  if (!ticket.WaitForPlace(std::max(2 * timeout, std::chrono::seconds(60)))) {
    throw HttpError(503,
                    {.cause = "the server is busy with other queries", .fix = "try again soon"});
  }
  const auto start = std::chrono::steady_clock::now();
  const Query& query = question.panel.query;
  const Deadline deadline(timeout);
  Settings settings = settings_;
  settings.lock_timeout = timeout;
  try {
    use(*(query.server ? OpenConnectionQuery(query, question.values, deadline)
                       : OpenWarehouseQuery(settings, query, question.values, deadline)));
    ticket.Report(std::chrono::steady_clock::now() - start);
  } catch (const TimedOut& error) {
    ticket.Report(timeout);
    throw HttpError(504, {query.place, "the query was " + error.text().cause,
                          "make it read less, or raise 'timeout' under 'limits'"});
  }
}

Answer PanelAnswers::ReadRows(const PanelQuestion& question, QueryReader& reader) {
  const Panel& panel = question.panel;
  const bool is_number = panel.type == "number";
  const std::int64_t rows_max = is_number ? 1 : question.limits.rows;
  Slice slice = SliceOfPanel(panel, reader.columns(), question.wishes);
  slice.limit = panel.IsPaged() ? panel.page_size : panel.top.value_or(rows_max + 1);
  slice.offset = (question.page - 1) * slice.limit;

  const Origin& origin = reader.origin();
  Json result = {{"columns", ColumnsOfSlice(panel, reader.columns(), slice)},
                 {"tables", TablesOfOrigin(origin)}};
  Json rows = RowsOfSlice(reader, slice);
  const std::int64_t count = std::ssize(rows);
  if (panel.IsPaged()) {
    const bool is_last = count < slice.limit && (count > 0 || slice.offset == 0);
    result["total"] = is_last ? slice.offset + count : CountRows(question, reader, slice);
  } else if (panel.top) {
    if (panel.type == "pie" && count == *panel.top)
      PutIfGiven(result, "rest", reader.SumAfter(*slice.sort, count));
  } else if (count > rows_max) {
    rows.erase(rows_max);
    result["cut"] = true;
  }
  result["rows"] = std::move(rows);
  if (panel.query.server) result["queried"] = std::time(nullptr);
  Answer answer{.content = JsonContent(result), .tables = origin.tables};
  if (origin.changes_unannounced) answer.lifetime = question.refresh;
  return answer;
}

// Turning a page or sorting does not count again.
std::int64_t PanelAnswers::CountRows(const PanelQuestion& question, QueryReader& reader,
                                     const Slice& slice) {
  if (reader.origin().changes_unannounced) return reader.Count(slice.search);
  const SharedContent count = cache_.Get(KeyOf(question, {}), [&] {
    return Answer{JsonContent(reader.Count(slice.search)), reader.origin().tables};
  });
  return *ParseInteger(count->bytes);
}

}  // namespace forage::dashboard
