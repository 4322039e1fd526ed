#include "session/partition_spec.h"

#include <fmt/format.h>

#include <algorithm>
#include <compare>
#include <utility>

#include "base/quoting.h"
#include "base/text.h"
#include "session/temporary_tables.h"
#include "types/value_parse.h"

namespace forage {
namespace {

std::string ValueOfTerm(const HiveType& type, const hiveql::PartitionTerm& term) {
  if (term.value->empty()) {
    throw ErrorAt(term.column.position, "a partition value is empty",
                  "check for an unset variable");
  }
  if (auto value = NormalPartitionValue(type, *term.value)) return *std::move(value);
  throw ErrorAt(term.column.position,
                fmt::format("the partition column {} is {}, and cannot hold {}", term.column.text,
                            type.ToString(), Quoted(*term.value)));
}

// The clause's terms by partition column. It must name each once.
std::vector<const hiveql::PartitionTerm*> TermsInTableOrder(const Table& table,
                                                            const hiveql::PartitionSpec& spec,
                                                            const hiveql::Position& at) {
  std::vector<const hiveql::PartitionTerm*> terms(table.partition_columns.size());
  for (const hiveql::PartitionTerm& term : spec) {
    if (std::exchange(terms[PartitionColumnOf(table, term.column)], &term) != nullptr) {
      throw ErrorAt(term.column.position, term.column.text + " is named twice");
    }
  }
  if (spec.size() < terms.size()) {
    const std::vector<std::string> names = ColumnNames(table.partition_columns);
    throw ErrorAt(
        at, fmt::format("{} is partitioned by {}", ShownName(table.name), Join(names, ", ")),
        fmt::format("after the table's name, write PARTITION ({}='...')", Join(names, "='...', ")));
  }
  return terms;
}

std::partial_ordering ComparePartitionValues(const HiveType& type, const std::string& stored,
                                             const std::string& wanted) {
  if (stored == wanted) return std::partial_ordering::equivalent;
  // A range never takes in the partition of NULLs, even where its name would sort into it.
  const std::optional<std::string> normal = NormalPartitionValue(type, stored);
  if (!normal || stored == kDefaultPartitionValue || wanted == kDefaultPartitionValue) {
    return std::partial_ordering::unordered;
  }
  if (type.IsInteger()) return *ParseBigInt(*normal) <=> *ParseBigInt(wanted);
  if (type.IsFloating()) return *ParseDouble(*normal) <=> *ParseDouble(wanted);
  if (type.kind == TypeKind::kDecimal) {
    return *ParseDecimal(*normal, type.precision, type.scale) <=>
           *ParseDecimal(wanted, type.precision, type.scale);
  }
  return *normal <=> wanted;
}

Error NoSuchPartition(const Table& table, const hiveql::TablePart& part) {
  return ErrorAt(part.partition.front().column.position,
                 ShownName(table.name) + " has no such partition", "SHOW PARTITIONS lists them");
}

}  // namespace

std::size_t PartitionColumnOf(const Table& table, const hiveql::Name& name) {
  if (const auto index = FindColumn(table.partition_columns, name.text)) return *index;
  if (table.partition_columns.empty() && !table.partitioning.empty()) {
    throw ErrorAt(name.position,
                  "the partitions of " + ShownName(table.name) + " follow from its rows",
                  "leave PARTITION out");
  }
  if (table.partition_columns.empty()) {
    throw ErrorAt(name.position, ShownName(table.name) + " is not a partitioned table");
  }
  const std::vector<std::string> names = ColumnNames(table.partition_columns);
  throw ErrorAt(
      name.position,
      fmt::format("{} has no partition column {}", ShownName(table.name), Quoted(name.text)),
      NearNameHint(name.text, names, "it has " + Join(names, ", ")));
}

Table WithPartitionColumns(Table table, const hiveql::PartitionSpec& spec) {
  if (table.partitioning.empty()) return table;
  for (const hiveql::PartitionTerm& term : spec) {
    const hiveql::Name& name = term.column;
    if (std::ranges::count(table.partitioning, PartitionTransform{"identity", name.text}) == 0) {
      throw ErrorAt(
          name.position,
          fmt::format("{} is partitioned by {}, and not by the values of {}", ShownName(table.name),
                      PartitioningText(table.partitioning), name.text),
          "leave PARTITION out; DELETE ... WHERE removes rows");
    }
    const std::optional<std::size_t> index = FindColumn(table.columns, name.text);
    if (!index) throw ErrorAt(name.position, name.text + " is named twice");
    table.partition_columns.push_back(table.columns[*index]);
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(*index));
  }
  return table;
}

std::string PartitionsCondition(const Table& table,
                                const std::vector<hiveql::PartitionSpec>& specs) {
  std::vector<std::string> clauses;
  for (const hiveql::PartitionSpec& spec : specs) {
    std::vector<std::string> tests = {"TRUE"};
    for (const hiveql::PartitionTerm& term : spec) {
      const Table named = WithPartitionColumns(table, {term});
      const Column& column = named.partition_columns[PartitionColumnOf(named, term.column)];
      if (!term.value) continue;
      const std::string value = ValueOfTerm(column.type, term);
      // In Hive's folders, a text column shows the default partition's name in place of NULL.
      const bool shows_name = table.partitioning.empty() && column.type.IsText();
      tests.push_back(QuoteName(column.name) + ' ' +
                      (value != kDefaultPartitionValue || shows_name
                           ? fmt::format("{} CAST({} AS {})", term.comparison, HiveLiteral(value),
                                         column.type.ToString())
                       : term.comparison == "="                             ? "IS NULL"
                       : term.comparison == "<>" || term.comparison == "!=" ? "IS NOT NULL"
                                                                            : "= NULL"));
    }
    clauses.push_back(Join(tests, " AND "));
  }
  return Join(clauses, " OR ");
}

PartitionValues SpelledPartitionValues(const Table& table, const hiveql::PartitionSpec& spec,
                                       const hiveql::Position& at) {
  PartitionValues values;
  for (const hiveql::PartitionTerm* term : TermsInTableOrder(table, spec, at)) {
    if (!term->value) throw ErrorAt(term->column.position, term->column.text + " needs a value");
    values.push_back(ValueOfTerm(table.partition_columns[values.size()].type, *term));
  }
  return NewPartitionValues(table.partition_columns, std::move(values));
}

PartitionValues NamedPartitionValues(Catalog& catalog, const Table& table,
                                     const hiveql::PartitionSpec& spec,
                                     const hiveql::Position& at) {
  PartitionValues values = SpelledPartitionValues(table, spec, at);
  if (HasOneSpelling(table) || catalog.FindPartition(table.name, values)) return values;
  return PartitionSpellings(catalog, table).Of(std::move(values));
}

Partition GetNamedPartition(Catalog& catalog, const Table& table, const hiveql::TablePart& part) {
  std::optional<Partition> partition = catalog.FindPartition(
      table.name, NamedPartitionValues(catalog, table, part.partition, part.table.position));
  if (!partition) throw NoSuchPartition(table, part);
  return *std::move(partition);
}

PartitionValues StaticPartitionValues(Catalog& catalog, const Table& table,
                                      const hiveql::TablePart& part) {
  PartitionValues values;
  if (part.partition.empty()) return values;
  const hiveql::PartitionTerm* last_dynamic = nullptr;
  for (const auto* term : TermsInTableOrder(table, part.partition, part.table.position)) {
    if (last_dynamic != nullptr && (term->value || term < last_dynamic)) {
      throw ErrorAt(term->column.position,
                    fmt::format("{} cannot {} the dynamic column {}", term->column.text,
                                term->value ? "have a value below" : "come before",
                                last_dynamic->column.text),
                    "the table's order is " + Join(ColumnNames(table.partition_columns), ", "));
    }
    if (term->value) {
      values.push_back(ValueOfTerm(table.partition_columns[values.size()].type, *term));
    } else {
      last_dynamic = term;
    }
  }
  if (last_dynamic != nullptr) return NewPartitionValues(table.partition_columns, values);
  return NamedPartitionValues(catalog, table, part.partition, part.table.position);
}

PartitionFilter::PartitionFilter(const Table& table, const hiveql::PartitionSpec& spec) {
  for (const hiveql::PartitionTerm& term : spec) {
    const std::size_t column = PartitionColumnOf(table, term.column);
    const HiveType& type = table.partition_columns[column].type;
    if (term.value) tests_.push_back({column, type, term.comparison, ValueOfTerm(type, term)});
  }
}

bool PartitionFilter::Passes(const PartitionValues& values) const {
  return std::ranges::all_of(tests_, [&](const Test& test) {
    const auto order = ComparePartitionValues(test.type, values[test.column], test.value);
    if (test.comparison == "!=" || test.comparison == "<>") return std::is_neq(order);
    return (std::is_eq(order) && test.comparison.ends_with('=')) ||
           (std::is_lt(order) && test.comparison.starts_with('<')) ||
           (std::is_gt(order) && test.comparison.starts_with('>'));
  });
}

std::vector<PartitionValues> PartitionFilter::Find(Catalog& catalog, const Table& table) const {
  PartitionValues leading;
  const auto fixes_next = [&](const Test& test) {
    return test.column == leading.size() && test.comparison == "=";
  };
  for (auto test = std::ranges::find_if(tests_, fixes_next); test != tests_.end();
       test = std::ranges::find_if(tests_, fixes_next)) {
    leading.push_back(test->value);
  }
  std::vector<PartitionValues> found = catalog.PartitionValuesUnder(table, leading);
  std::erase_if(found, [&](const PartitionValues& values) { return !Passes(values); });
  return found;
}

std::vector<Partition> GetPartitions(Catalog& catalog, const Table& table,
                                     const hiveql::TablePart& part) {
  const PartitionFilter filter(table, part.partition);
  std::vector<Partition> partitions =
      part.partition.empty() ? catalog.ListPartitions(table.name)
                             : catalog.FindPartitions(table.name, filter.Find(catalog, table));
  const auto named = std::ranges::count_if(
      part.partition, [](const hiveql::PartitionTerm& term) { return term.value.has_value(); });
  if (partitions.empty() && named > 0 && named == std::ssize(table.partition_columns)) {
    throw NoSuchPartition(table, part);
  }
  return partitions;
}

}  // namespace forage
