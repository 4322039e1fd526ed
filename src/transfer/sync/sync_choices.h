#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/options.h"
#include "transfer/many_tables.h"
#include "transfer/table/import_plan.h"

namespace forage {

// The options that decide what a sync makes.
const OptionGroup& SyncOptions();

// The options that a sync remembers, so that a later run without them goes on alike.
class SyncChoices {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;  // By the options' names.

  SyncChoices() = default;
  explicit SyncChoices(Values values) : values_(std::move(values)) {}
  // Of SyncOptions(), and of the source's own. `is_database` is false for a target of one table.
  static SyncChoices Given(const Options& own, const Options& of_source, bool is_database);

  const Values& values() const { return values_; }
  // These, with what `given` says in their place.
  SyncChoices With(const SyncChoices& given) const;
  // Refuses a choice that the tables which were copied under `earlier` cannot follow.
  void CheckMayReplace(const SyncChoices& earlier, const std::string& target) const;
  // Adds the source's remembered options to those that were given.
  void FillIn(Options& of_source) const;

  TableChoice Tables() const;
  bool Takes(const std::string& table) const;
  bool Keeps(std::string_view what) const;
  ImportShape ShapeOf(const std::string& table) const;
  // The tables' names or patterns in --partition-by.
  std::vector<std::string> PartitionedTables() const;
  // A text that stands for the table's partitioning and for the tables that are kept beside it.
  std::string LayoutOf(const std::string& table) const;
  // Whether a table that has that layout needs no reload. It may keep more than is now wanted.
  bool IsServedBy(const std::string& layout, const std::string& table) const;

 private:
  const std::vector<std::string>& Texts(const std::string& name) const;
  std::vector<std::string> PartitionTextsOf(const std::string& table) const;

  Values values_;
};

}  // namespace forage
