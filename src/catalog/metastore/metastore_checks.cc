#include "catalog/metastore/metastore_checks.h"

#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "base/text.h"
#include "catalog/metastore/metastore_text.h"

namespace forage {
namespace {

// What every version holds. A path is made of the ids of a table's fields, and k is a map's key.
std::size_t SafeLengthAt(const std::string& path) {
  if (path == ".1" || path == ".7.1.1" || path == ".8.1") return 128;  // Names.
  if (path == ".7.1.2") return 2000;                                   // A column's type.
  return path.ends_with(".k") ? 180 : kStoredTextMax;
}

// The server puts names into lower case, and respells the start of a location.
std::string ComparedPart(const std::string& text) {
  std::string part;
  icu::UnicodeString::fromUTF8(text).foldCase().toUTF8String(part);
  if (!IsAsciiText(part)) std::erase_if(part, [](char byte) { return (byte & 0x80) == 0; });
  return part;
}

void AddDoubtfulTexts(const thrift::Value& value, const std::string& path, DoubtfulTexts& texts) {
  if (!IsAsciiText(value.text) || value.text.size() > SafeLengthAt(path)) {
    texts.emplace(path + ' ' + ComparedPart(value.text), value.text);
  }
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    const thrift::Value& item = value.items[i];
    const bool is_key = value.type == thrift::Type::kMap && i % 2 == 0;
    AddDoubtfulTexts(item,
                     value.type == thrift::Type::kStruct ? fmt::format("{}.{}", path, item.id)
                     : is_key                            ? path + ".k"
                                                         : path,
                     texts);
  }
}

DoubtfulTexts DoubtfulTextsOf(const thrift::Value& object) {
  DoubtfulTexts texts;
  AddDoubtfulTexts(object, "", texts);
  return texts;
}

DoubtfulTexts MissingFrom(const thrift::Value& object, DoubtfulTexts texts) {
  if (texts.empty()) return texts;
  for (const auto& entry : DoubtfulTextsOf(object)) texts.erase(entry.first);
  return texts;
}

const char* FixForText(const std::string& text) {
  return IsAsciiText(text) ? "make it shorter"
                           : "use ASCII, or have the Metastore's database converted to UTF-8";
}

// Views may have partitions, and the server checks and stores them as it does tables.
class ScratchView {
 public:
  // It takes after `table`, also in the length of its name.
  ScratchView(MetastoreClient& client, thrift::Value table) : client_(client) {
    const std::string& database = table[table_field::kDatabase].text;
    name_ = {client.FindDatabase(database) ? database : std::string(kDefaultDatabase),
             fmt::format("{:_<{}}", fmt::format("forage_trial_{:08x}", std::random_device()()),
                         table[table_field::kName].text.size())};
    Properties parameters = table[table_field::kParameters].ToMap();
    parameters.erase("EXTERNAL");
    table.Set(table_field::kParameters, thrift::Map(parameters));
    table.Set(table_field::kType, thrift::String("VIRTUAL_VIEW"));
    table.Set(table_field::kDatabase, thrift::String(name_.database));
    table.Set(table_field::kName, thrift::String(name_.table));
    object_ = std::move(table);
  }

  // Creates the view, and adds the partition if there is one. Returns the error, if the Metastore
  // refuses either or changes its text.
  std::optional<Error> Try(const std::vector<std::string>& partition_values = {}) {
    bool exists = false;
    std::optional<Error> refusal = RefusalOf([&] {
      client_.CreateTable(object_);
      exists = true;
      CheckTextsKept("", DoubtfulTextsOf(object_),
                     client_.FindTable(name_).value_or(thrift::Value()));
      if (!partition_values.empty()) AddPartition(partition_values);
    });
    if (!exists) return refusal;
    // A server that drops a table never finishes with a partition whose name it has changed.
    const std::vector<std::string> partitions = client_.PartitionNames(name_);
    if (!partitions.empty()) client_.DropPartitions(name_, partitions);
    client_.DropTable(name_);
    return refusal;
  }

 private:
  void AddPartition(const std::vector<std::string>& values) {
    const thrift::Value partition =
        thrift::Struct({{partition_field::kValues, thrift::Strings(values)},
                        {partition_field::kDatabase, thrift::String(name_.database)},
                        {partition_field::kTable, thrift::String(name_.table)},
                        {partition_field::kStorage, object_[table_field::kStorage]},
                        {partition_field::kParameters, thrift::Map({})}});
    client_.AddPartitions(name_, {partition});
    CheckPartitionsKept(client_, name_, object_,
                        {{PartitionNameIn(object_, values), DoubtfulTextsOf(partition)}});
  }

  MetastoreClient& client_;
  TableName name_;
  thrift::Value object_;
};

Table PlainView(const std::string& database) {
  return {.name = {database, "v"},
          .kind = TableKind::kView,
          .columns = {{"c", {TypeKind::kInt}}},
          .view_text = "SELECT 1 c"};
}

// A user may be allowed to write a table, but not to create a view. The commit then decides.
void ThrowUnlessForbidden(MetastoreClient& client, const MetastoreObjects& objects,
                          const TableName& name, const std::string& text, const Error& refusal) {
  if (ScratchView(client, objects.EditedTable({}, PlainView(name.database))).Try()) return;
  throw Error({.place = name.ToString(),
               .cause = refusal.text().cause,
               .fix = refusal.text().fix.empty() ? FixForText(text) : refusal.text().fix});
}

}  // namespace

DoubtfulTexts NewDoubtfulTexts(const thrift::Value& object, const thrift::Value& stored) {
  return MissingFrom(stored, DoubtfulTextsOf(object));
}

void CheckTextsKept(const std::string& place, const DoubtfulTexts& sent,
                    const thrift::Value& stored) {
  const DoubtfulTexts lost = MissingFrom(stored, sent);
  if (lost.empty()) return;
  const std::string& text = lost.begin()->second;
  throw Error({.place = place,
               .cause = "the Metastore's database cannot hold " + Quoted(text),
               .fix = FixForText(text)});
}

void CheckPartitionsKept(MetastoreClient& client, const TableName& name, const thrift::Value& table,
                         const std::map<std::string, DoubtfulTexts>& sent_by_partition) {
  const auto names = std::views::keys(sent_by_partition);
  std::map<std::string, thrift::Value> stored;
  client.VisitPartitions(name, {names.begin(), names.end()}, [&](const thrift::Value& partition) {
    stored[PartitionNameIn(table, partition[partition_field::kValues].ToStrings())] = partition;
  });
  for (const auto& [partition, sent] : sent_by_partition) {
    CheckTextsKept(name.ToString(), sent, stored[partition]);
  }
}

void TryDefinition(MetastoreClient& client, const MetastoreObjects& objects, Table table) {
  // Comments need no trial, since the commit escapes those that do not fit.
  table.properties[kEscapedProperty] = "true";
  const thrift::Value object = objects.EditedTable({}, table);
  if (DoubtfulTextsOf(object).empty()) return;
  const DoubtfulTexts texts =
      NewDoubtfulTexts(object, client.FindTable(table.name).value_or(thrift::Value()));
  if (texts.empty()) return;
  const std::optional<Error> refusal = ScratchView(client, object).Try();
  if (refusal) ThrowUnlessForbidden(client, objects, table.name, texts.begin()->second, *refusal);
}

void TryPartition(MetastoreClient& client, const MetastoreObjects& objects, const Table& table,
                  const std::vector<std::string>& values) {
  if (client.FindTable(table.name) &&
      !std::ranges::all_of(client.PartitionNames(table.name), IsAsciiText)) {
    return;
  }
  Table model = PlainView(table.name.database);
  for (const Column& key : table.partition_columns) {
    model.partition_columns.push_back({key.name, key.type});
  }
  const std::string name = PartitionName(model.partition_columns, values);
  // The location comes first: where that is changed, the partition would be stored damaged.
  Table folder = PlainView(table.name.database);
  folder.kind = TableKind::kExternal;
  folder.location = table.location / name;
  std::optional<Error> refusal = ScratchView(client, objects.EditedTable({}, folder)).Try();
  if (!refusal) refusal = ScratchView(client, objects.EditedTable({}, model)).Try(values);
  if (refusal) ThrowUnlessForbidden(client, objects, table.name, name, *refusal);
}

}  // namespace forage
