#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "cli/records/web_arguments.h"
#include "transfer/records/record_request.h"

namespace forage {

// The help's group of the options that apply to both kinds of source, and in part to Kafka.
inline constexpr const char* kRecordGroup = "FROM A FILE OR THE WEB";
// A --source-format that only Kafka has.
inline constexpr const char* kRawFormat = "raw";

struct RecordArguments {
  std::string records;
  std::string format;
  std::string encoding;
  std::string delimiter;
  std::optional<std::int64_t> skip_lines;
  std::optional<std::int64_t> skip_footer;
  std::string line_end;
  bool has_header = false;
  bool no_header = false;
  bool quotes = false;
  bool no_quotes = false;
  bool keep_empty_rows = false;
  bool skip_empty_rows = false;
  bool ignore_folders = false;
  std::vector<std::string> null_texts;
  std::vector<std::string> types;
  std::string date_order;
  std::string decimal_mark;
  std::string zone;
  WebArguments web;
};

void AddRecordOptions(CLI::App& command, RecordArguments& arguments);
// For Kafka's messages. It refuses the formats that only files have.
RecordOptions RecordOptionsFor(const RecordArguments& arguments);
Schema AskedTypes(const RecordArguments& arguments);
// Such as hdfs:///in/a.csv or s3a://bucket/in, which name files in forage's file system.
bool IsHadoopUrl(const std::string& source);
// `source` is a path, a glob or a URL. It reads none of the source.
RecordRequest RecordRequestFor(const std::string& source, const RecordArguments& arguments);

}  // namespace forage
