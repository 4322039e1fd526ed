#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/analysis/translator.h"
#include "hiveql/syntax/parser.h"

namespace forage::hiveql {

// Holds t and u (id int, name string, tags array<string>) partitioned by (dt string, hour int).
class FakeResolver : public NameResolver {
 public:
  FakeResolver() {
    for (const char* name : {"t", "u"}) {
      tables_[name] = {
          .name = {"db", name},
          .columns = {{"id", ParseHiveType("int")},
                      {"name", ParseHiveType("string")},
                      {"tags", ParseHiveType("array<string>")}},
          .partition_columns = {{"dt", ParseHiveType("string")}, {"hour", ParseHiveType("int")}}};
    }
  }

  void AddView(const std::string& name, const std::string& text, const Schema& columns = {}) {
    tables_[name] = {.name = {"db", name}, .kind = TableKind::kView, .view_text = text};
    tables_[name].columns = columns;
  }

  TranslatedQuery Translate(const std::string& text) {
    return TranslateQuery(ParseQueryText({text}), *this);
  }

  std::string CurrentDatabase() override { return "db"; }

  std::optional<Table> FindTable(const TableName& name) override {
    const auto found = tables_.find(name.table);
    return found == tables_.end() ? std::nullopt : std::optional(found->second);
  }

  std::vector<std::string> TableNames(const std::string& /*database*/) override {
    return {"t", "u"};
  }

 private:
  std::map<std::string, Table> tables_;
};

inline std::string Repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

}  // namespace forage::hiveql
