#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/query_server.h"

// What a dashboard file says, once it has been checked. docs/dashboards.md describes the keys.
namespace forage::dashboard {

struct Text {
  std::string en;
  std::string zh;
};

struct Limits {
  std::chrono::seconds timeout{30};
  std::int64_t rows = 10'000;
  std::int64_t download_rows = 1'000'000;
};

struct Query {
  std::string sql;
  std::string place;  // "dashboard.yaml, line 7".
  std::string database;
  std::shared_ptr<const QueryServer> server;  // Without one, the SQL is HiveQL.
  std::vector<std::string> uses;              // The filters that it names, each once.
};

struct Filter {
  enum class Type { kSelect, kText, kDate, kNumber };

  std::string name;
  Type type = Type::kText;
  std::optional<Text> label;
  std::optional<std::string> default_value;
  bool offers_all = false;
  std::vector<std::string> options;
  std::optional<Query> options_query;
};

// A result's column as the file names it.
struct ColumnName {
  std::string spelling;
  std::string place;
};

struct Click {
  std::string page;
  std::string place;
  std::map<std::string, ColumnName> set;  // By filter.
};

struct MapFiles {
  std::string place;
  std::string filter;                                     // Empty if there is one file.
  std::map<std::string, std::filesystem::path> by_value;  // The one file is under "".
};

struct Panel {
  std::string type;
  std::optional<Text> title;
  Query query;
  // The columns that play each part, such as "x", "value" or "search".
  std::map<std::string, std::vector<ColumnName>> roles;
  std::optional<Click> click;
  std::map<std::string, ColumnName> change;  // By the name of the number that it follows.
  std::optional<MapFiles> map;
  std::optional<std::int64_t> top;
  std::int64_t page_size = 10;
  bool is_searchable = false;

  // Only the browser uses these.
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<bool> is_horizontal;
  bool is_stacked = false;
  bool is_logarithmic = false;
  std::vector<double> breaks;
  std::string property;

  bool IsPaged() const { return type == "table" || type == "feed"; }
};

struct Page {
  std::string name;
  Text title;
  std::optional<Text> description;
  std::vector<Filter> filters;
  std::vector<std::vector<Panel>> rows;

  const Filter* FindFilter(const std::string& filter_name) const;
};

struct Dashboard {
  Text title;
  std::string language;  // Empty for the browser's.
  std::string accent;
  // By a column's name, or for a colour also by a value, in lower case.
  std::map<std::string, Text> labels;
  std::map<std::string, std::string> colors;
  std::map<std::string, std::string> formats;
  Limits limits;
  std::chrono::seconds refresh{10};  // Of results that no commit announces.
  std::vector<Page> pages;

  const Page* FindPage(const std::string& name) const;
};

// Throws a UsageError that names the line of the first mistake. A connection that the file does
// not define is looked for in the pipeline files.
Dashboard LoadDashboard(const std::filesystem::path& file,
                        const std::vector<std::filesystem::path>& pipelines);

}  // namespace forage::dashboard
