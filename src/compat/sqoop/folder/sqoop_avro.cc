#include "compat/sqoop/folder/sqoop_avro.h"

#include <arrow/array/data.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_decoder.h"
#include "formats/read/naming_file.h"
#include "types/value_format.h"

namespace forage {
namespace {

// Java's, and two names that Sqoop's generated classes use.
constexpr std::string_view kReservedJavaWords =
    " abstract assert boolean break byte case catch char class const continue default do double "
    "else enum extends false final finally float for goto if implements import instanceof int "
    "interface long native new null package private protected public return short static strictfp "
    "super switch synchronized this throw throws transient true try void volatile while Text "
    "PROTOCOL_VERSION ";

int SqlTypeOf(const mysql::JdbcColumn& column, const SqoopTyping& typing) {
  constexpr int kBit = -7;
  const bool is_flag =
      column.origin == mysql::JdbcColumn::Origin::kTinyIntOne && typing.tiny_int_is_bit;
  return is_flag ? kBit : column.sql_type;
}

void CheckLikeModel(const avro::Header& header, const avro::Node& schema, const Properties& model) {
  const auto agrees_on = [&](const char* key) {
    return FindProperty(header.metadata, key) == FindProperty(model, key);
  };
  if (schema.kind == avro::Kind::kRecord &&
      IsEncodedAlike(schema, *avro::Header{model}.ParsedSchema()) &&
      agrees_on(avro::kWriterZoneKey) && agrees_on(avro::kProlepticKey)) {
    return;
  }
  throw Error({.cause = "its Avro schema, or its time zone, differs from another file's",
               .fix = "keep files of one layout together"});
}

}  // namespace

std::string SqoopAvroName(std::string_view name) {
  std::string legal;
  bool follows_dollar = false;
  for (std::size_t at = 0, size = 1; at < name.size(); at += size) {
    for (size = 1; at + size < name.size() && (name[at + size] & 0xC0) == 0x80;) ++size;
    const std::string character(name.substr(at, size));
    if (Trim(character).empty()) continue;
    // Java allows a $, and the step to Avro makes one _ of each run of them.
    if (!std::exchange(follows_dollar, character == "$") || !follows_dollar)
      legal += avro::IsLegalName('_' + character) ? character : "_";
  }
  const bool is_reserved = kReservedJavaWords.find(' ' + legal + ' ') != std::string_view::npos;
  return is_reserved || name.starts_with('_') || !avro::IsLegalName(legal) ? '_' + legal : legal;
}

std::string SqoopAvroSchema(const SqoopAvroRecord& record, const SqoopTyping& typing,
                            const Schema& columns) {
  Schema fields;
  std::set<std::string> names;
  for (const Column& column : columns) {
    fields.push_back({SqoopAvroName(column.name), column.type});
    if (names.insert(ToLower(fields.back().name)).second) continue;
    throw Error({.cause = "two columns would have the Avro name " + Quoted(fields.back().name),
                 .fix = "rename one with AS in --query"});
  }
  auto schema = nlohmann::ordered_json::parse(avro::SchemaJsonOf(
      fields, {record.name, record.name_space, "Sqoop import of " + record.table}));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    schema["fields"][i]["columnName"] = columns[i].name;
    schema["fields"][i]["sqlType"] = std::to_string(SqlTypeOf(typing.columns[i], typing));
  }
  schema["tableName"] = record.table;
  return schema.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

Properties AvroFileMetadata(FileSystem& files, const Path& file) {
  Properties metadata = NamingFile(file.ToString(), FileFormat::kAvro, [&] {
    return avro::BlockReader(*files.Open(file)).header().metadata;
  });
  metadata.erase(avro::kCodecKey);
  return metadata;
}

void ReadKeyedAvroRecords(FileSystem& files, const Path& file, const Properties& model,
                          const Column& key, const TakeAvroRecord& take) {
  const std::unique_ptr<InputFile> input = files.Open(file);
  NamingFile(file.ToString(), FileFormat::kAvro, [&] {
    avro::BlockReader blocks(*input);
    const avro::NodePtr schema = blocks.header().ParsedSchema();
    CheckLikeModel(blocks.header(), *schema, model);
    HiveType keyed = HiveType::Struct({key.name}, {avro::WithPlainText(key.type)});
    const avro::Step plan =
        ResolveRecord(*schema, nullptr, MatchFields(*schema, nullptr, keyed), {}, keyed);
    avro::RecordDecoder decoder({.zone = "UTC"}, Misfits::kRefuse);
    ColumnBuilder keys(keyed.children[0]);
    ByteBuffer row;
    while (const std::optional<avro::Block> block = blocks.Next()) {
      avro::Decoder in = blocks.Records(*block);
      std::vector<std::string_view> records;
      while (std::ssize(records) < block->records) {
        const std::string_view rest = in.rest();
        decoder.Decode(plan, in, {&keys, 1});
        records.push_back(rest.substr(0, rest.size() - in.rest().size()));
      }
      if (!in.AtEnd()) avro::ThrowDamaged();
      const std::shared_ptr<arrow::ArrayData> values = keys.Finish();
      const ColumnView view(keys.type(), *values);
      for (std::int64_t i = 0; i < block->records; ++i) {
        row.Truncate(0);
        avro::AppendRow(records[i], row);
        take(view.IsNull(i) ? std::nullopt : std::optional(ScalarText(view, i)), row.view());
      }
    }
  });
}

}  // namespace forage
