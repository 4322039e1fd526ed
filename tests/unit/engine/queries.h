#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "rendering.h"
#include "support/temporary_folder.h"
#include "warehouse/table_scan.h"
#include "warehouse/table_sink.h"

namespace forage {

using Rows = std::vector<std::string>;

inline Rows ReadRows(Source& source) {
  Rows rows;
  for (std::size_t split = 0; split < source.SplitCount(); ++split) {
    const auto reader = source.OpenSplit(split);
    while (const Batch batch = reader->Next()) {
      std::ranges::move(RenderedRows(source.schema(), batch), std::back_inserter(rows));
    }
  }
  return rows;
}

class Queries : public testing::Test, public hiveql::NameResolver {
 protected:
  std::string CurrentDatabase() override { return "default"; }
  std::optional<Table> FindTable(const TableName& name) override {
    return Tables().FindTable(name);
  }
  std::vector<std::string> TableNames(const std::string& /*database*/) override { return {}; }

  Catalog& Tables() { return warehouse_.catalog(); }
  Engine NewEngine() { return {settings_, warehouse_.files(), Tables()}; }

  hiveql::TranslatedQuery Translate(const std::string& sql) {
    return hiveql::TranslateQuery(hiveql::ParseQueryText({sql}), *this);
  }
  Rows Select(const std::string& sql, RowOrder order = RowOrder::kKept) {
    return ReadRows(*NewEngine().Run(Translate(sql), order));
  }
  std::string Explained(const std::string& sql) { return NewEngine().Explain(Translate(sql))[0]; }

  // The last `key_count` columns are the partition columns.
  Table Store(const std::string& name, FileFormat format, const Schema& schema, const Batch& batch,
              int key_count = 0) {
    Table table{.name = {"default", name},
                .columns = {schema.begin(), schema.end() - key_count},
                .partition_columns = {schema.end() - key_count, schema.end()},
                .format = StorageFormat::Of(format),
                .location = Path::Parse("/tables/" + name)};
    Transaction transaction(warehouse_.store(), {TableResource(table.name)}, {});
    TableSink sink(warehouse_, transaction, {table});
    sink.NewWriter()->Write(batch, 1);
    sink.Commit();
    return table;
  }

  Table StoreQuery(const std::string& name, FileFormat format, const std::string& sql,
                   int key_count = 0) {
    const auto source = NewEngine().Run(Translate(sql), RowOrder::kKept);
    return Store(name, format, source->schema(), source->OpenSplit(0)->Next(), key_count);
  }

  Rows ReadWithOurReader(const Table& table) {
    TableScan scan(warehouse_.files(),
                   {table, Tables().ListPartitions(table.name), AllColumnNames(table), "UTC"});
    return ReadRows(scan);
  }

  std::filesystem::path FirstFileIn(const Path& folder) {
    return warehouse_.files().MachinePath(warehouse_.files().ListDataFiles(folder)[0].path);
  }

  static std::string Numbers(int count) {
    return fmt::format("(select posexplode(split(space({}), ' ')) as (n, blank)) numbers",
                       count - 1);
  }

  Settings& settings() { return settings_; }

 private:
  TemporaryFolder home_;
  Settings settings_ = DefaultSettings(home_.path());
  Warehouse warehouse_{settings_};
};

}  // namespace forage
