#include "connectors/files/files_connector.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/files/file_input.h"
#include "connectors/files/file_output.h"
#include "connectors/records/record_options.h"
#include "formats/read/codecs.h"
#include "storage/remote/server_url.h"

namespace forage::files {
namespace {

// These name files on a cluster's file system.
const std::vector<std::string> kHadoopSchemes = {"hdfs", "webhdfs", "swebhdfs", "viewfs", "s3",
                                                 "s3a",  "s3n",     "oss",      "cosn",   "obs"};

// Hadoop also writes hdfs:/in/a.csv, with one slash.
bool IsHadoopUrl(const std::string& address) {
  const std::size_t end = address.find(":/");
  return end != std::string::npos &&
         std::ranges::count(kHadoopSchemes, ToLower(address.substr(0, end))) > 0;
}

// Where the options of a URL start, as in ?endpoint=… Any other question mark is a wildcard.
std::size_t StartOfOptions(const std::string& url) {
  for (std::size_t at = url.find('?'); at != std::string::npos; at = url.find('?', at + 1)) {
    const std::size_t end = url.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at + 1);
    if (end != std::string::npos && end > at + 1 && url[end] == '=') return at;
  }
  return url.size();
}

// Finds the file system that a Hadoop URL names, and the path on it.
void LocateOnCluster(const std::string& url, FileRequest& request) {
  const std::size_t options = StartOfOptions(url);
  const std::string uri = url.substr(0, options);
  const std::string scheme = SchemeOf(uri);
  const std::string server = uri.substr(0, uri.find('/', scheme.size() + 3));
  const Settings settings = LoadSettings();
  // hdfs:// names a port that forage cannot speak to, and keys do not belong in a URL.
  // Path::Parse() refuses both, unless they mean forage's own file system.
  const bool is_store = !scheme.ends_with("hdfs");
  const std::size_t mark = server.find_first_of(is_store ? ":@" : ":", scheme.size() + 3);
  const bool may_hold_keys =
      mark != std::string::npos && (is_store || server.find('@', mark) != std::string::npos);
  const bool is_own = options == url.size() && !settings.filesystem.empty() &&
                      remote::PathOn(remote::ServerUrl::OfFileSystem(settings), uri);
  if (is_own || may_hold_keys || scheme.empty() || scheme == "hdfs" || scheme == "viewfs") {
    request.location = Path::Parse(url).absolute();
    return;
  }
  request.location = (Path() / uri.substr(server.size())).absolute();
  request.file_system = server + url.substr(options);
  // Another bucket of the warehouse's store has the same endpoint. s3 and s3a are one store.
  const std::string& own = settings.filesystem;
  if (options == url.size() && is_store &&
      own.starts_with(scheme.starts_with("s3") ? "s3" : scheme))
    request.file_system += own.substr(StartOfOptions(own));
}

const OptionGroup& FolderOptions() {
  static const OptionGroup kGroup = {
      DocumentOptions().title,
      {OptionSpec::Switch("ignore-folders", "Folders such as dt=2024-01-31 give no columns"),
       OptionSpec::Text("file-column", "NAME", "Add a column with the name of each row's file")}};
  return kGroup;
}

const OptionGroup& StyleOptions() {
  static const OptionGroup kGroup = {
      "TO A FILE",
      {OptionSpec::Text("format", "FORMAT",
                        "csv, tsv, json, jsonl, parquet, orc or avro (by the file's name)"),
       OptionSpec::Text("encoding", "NAME", "Such as GBK (UTF-8)"),
       OptionSpec::Switch("bom", "Start with a byte order mark, for Excel"),
       OptionSpec::Text("delimiter", "TEXT", "Between fields").MayBeBlank(),
       OptionSpec::Switch("no-header", "Write no line of column names"),
       OptionSpec::Text("null", "TEXT", "Stands for NULL (nothing)").MayBeBlank(),
       OptionSpec::Choice("formulas", {"refuse", "keep", "escape"},
                          "Text that a spreadsheet would run (refuse)")}};
  return kGroup;
}

std::unique_ptr<Input> OpenFiles(const Endpoint& endpoint) {
  FileRequest request;
  request.records = RecordRequestOf(endpoint.options);
  request.ignores_folders = endpoint.options.Has("ignore-folders");
  request.is_on_machine = !IsHadoopUrl(endpoint.address);
  if (request.is_on_machine) {
    request.location = MachinePathOf(endpoint.address);
  } else {
    LocateOnCluster(endpoint.address, request);
  }
  request.file_column = ToLower(WithoutBackticks(Trim(endpoint.options.Text("file-column"))));
  request.takes_only_new = endpoint.options.Has("new-files");
  if (endpoint.options.Text("changed-files") == "skip") request.changed = ChangedFiles::kSkip;
  if (endpoint.options.Text("changed-files") == "take") request.changed = ChangedFiles::kTake;
  return NewInput(std::move(request));
}

RecordFormat FormatToWrite(const Endpoint& endpoint) {
  if (endpoint.options.Has("format"))
    return RecordFormatNamed(endpoint.options, "format",
                             "csv, tsv, json, jsonl, parquet, orc or avro");
  if (const auto format = RecordFormatOfFile(endpoint.address)) return *format;
  throw UsageError(
      {.place = Printable(endpoint.address),
       .cause = "its name does not say which format to write",
       .fix = "end it in .csv, .tsv, .json, .jsonl, .parquet, .orc or .avro, or add --format"});
}

FileStyle StyleOf(const Endpoint& endpoint) {
  const auto& [target, options] = endpoint;
  FileStyle style;
  style.format = FormatToWrite(endpoint);
  style.is_gzip = ToLower(target).ends_with(".gz");
  if (!style.is_gzip && HasCodecSuffix(target))
    throw UsageError({Printable(target), "only gzip can be written", "end the name in .gz"});
  const std::string_view format = RecordFormatName(style.format);
  if (IsColumnar(style.format)) {
    if (style.is_gzip) throw DoesNotApply("the suffix .gz", format);
    options.Refuse({"encoding", "bom"}, format);
  }
  if (!IsDelimited(style.format))
    options.Refuse({"delimiter", "no-header", "null", "formulas"}, format);

  style.encoding = options.Text("encoding");
  style.has_byte_order_mark = options.Has("bom") || EqualsIgnoreCase(style.encoding, "utf-8-sig");
  auto& delimited = style.delimited;
  delimited.delimiter = style.format == RecordFormat::kTsv ? "\t" : ",";
  if (!options.Text("delimiter").empty())
    delimited.delimiter = DelimiterNamed(options.Text("delimiter"));
  delimited.has_header = !options.Has("no-header");
  delimited.null_text = options.Text("null");
  if (delimited.null_text.find_first_of(std::string("\"\r\n") + delimited.delimiter[0]) !=
      std::string::npos) {
    throw UsageError(
        {.cause = options.Flag("null") + " cannot hold a quote, a line break or the delimiter",
         .fix = "give a word such as NULL"});
  }
  if (options.Text("formulas") == "keep") delimited.formulas = Formulas::kKeep;
  if (options.Text("formulas") == "escape") delimited.formulas = Formulas::kEscape;
  return style;
}

std::unique_ptr<Output> OpenFileOutput(const Endpoint& endpoint) {
  if (IsHadoopUrl(endpoint.address)) {
    throw UsageError({.cause = "exporting to a cluster's file system is not supported",
                      .fix = "write a file on this machine, or use INSERT OVERWRITE DIRECTORY"});
  }
  if (endpoint.address == "-") {
    throw UsageError({.cause = "an export cannot go to standard output",
                      .fix = "name a file, or print the rows with forage sql"});
  }
  const std::string mode = endpoint.options.Text("mode");
  if (mode == "append" || mode == "upsert")
    throw DoesNotApply("--mode " + mode, "a file", "export to a new file, or use --mode overwrite");
  const FileStyle style = StyleOf(endpoint);
  return NewOutput({Path::OnMachine(MachinePathOf(endpoint.address)), mode == "overwrite", style});
}

std::vector<std::string> FileSchemes() {
  std::vector<std::string> schemes = kHadoopSchemes;
  schemes.insert(schemes.end(), {"", "file"});
  return schemes;
}

}  // namespace

const Connector& FilesConnector() {
  static const Connector kConnector = {
      "a file",
      FileSchemes(),
      "",
      {"a file, a folder or a glob",
       {&ColumnsOption(), &FieldOptions(), &DocumentOptions(), &FolderOptions(),
        &NewFilesOptions()},
       OpenFiles},
      {"a file", {&ModeOption(), &StyleOptions()}, OpenFileOutput}};
  return kConnector;
}

}  // namespace forage::files
