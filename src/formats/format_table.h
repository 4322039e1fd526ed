#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "formats/read/unreadable_columns.h"
#include "formats/storage_format.h"
#include "types/hive_type.h"

// The formats of tables' files. Other code asks a format's row, and does not test which it is.
namespace forage {

class AppendingFile;
class BatchReader;
class BlockWriter;
class ColumnarWriter;
class FileMerger;
class FileSystem;
class InputFile;
class LineDecoder;
class RowEncoder;
enum class Misfits;
struct EncoderOptions;
struct FileLayout;
struct FileRead;

inline constexpr std::string_view kTextInputFormat = "org.apache.hadoop.mapred.TextInputFormat";

// How to handle files that declare their own columns and hold their rows in groups.
struct ColumnarFormat {
  // Recognises such a file by its first four bytes and its last four.
  bool (*has_magic)(std::string_view head, std::string_view tail);
  Schema (*schema_of)(const InputFile& file, UnreadableColumns* unreadable);
  std::int64_t (*count_rows)(const InputFile& file);
  // Whether a file with these columns is matched with the table's by position, and not by name.
  bool (*is_read_by_position)(const Schema& stored, const Properties& properties);
  // `file` and `read` must outlive the reader.
  std::unique_ptr<BatchReader> (*open_reader)(const InputFile& file, const FileRead& read,
                                              Misfits misfits);
  // The schema must outlive the writer.
  std::unique_ptr<ColumnarWriter> (*new_writer)(AppendingFile file, const Schema& schema,
                                                const Properties& properties);
  std::unique_ptr<FileMerger> (*new_merger)(FileSystem& files);
};

// How to handle files that are a header and then blocks of rows, between which a reader can start.
struct BlockFormat {
  std::string_view name;
  bool (*has_magic)(const InputFile& file);
  std::int64_t (*estimate_rows)(const InputFile& file);
  // `file` and `read` must outlive the reader.
  std::unique_ptr<BatchReader> (*open_reader)(const InputFile& file, const FileRead& read);
  // `codec_suffix` is empty, or one that CodecSuffix() gave.
  std::unique_ptr<BlockWriter> (*new_writer)(const FileLayout& layout,
                                             std::string_view codec_suffix);
  std::unique_ptr<FileMerger> (*new_merger)(FileSystem& files, const FileLayout& layout);
};

// Whether a value that was written as text reads the same once its column has the wider type.
bool TextSurvivesWidening(const HiveType& from, const HiveType& to);

// One row of the table. The defaults suit a format that keeps one row on each line.
struct FormatSpec {
  FileFormat format;
  std::string_view name;
  // The words that name it after STORED AS.
  std::array<std::string_view, 2> keywords;
  // A new table gets the first SerDe.
  std::array<std::string_view, 2> serdes;
  std::string_view input_format = kTextInputFormat;
  std::string_view output_format = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

  // Formats of lines have neither of these two, and share their reader, writer and merger.
  const ColumnarFormat* columnar = nullptr;
  const BlockFormat* blocks = nullptr;  // Ask BlocksOf() for a table's.
  // A SerDe that has one works with text files and with SequenceFiles.
  std::unique_ptr<LineDecoder> (*new_decoder)(const FileRead& read,
                                              std::vector<std::size_t> positions) = nullptr;
  // Null if the format cannot be written. A columnar format's encoder packs rows for its writer.
  std::unique_ptr<RowEncoder> (*new_encoder)(const Schema& schema, const Properties& properties,
                                             const EncoderOptions& options) = nullptr;
  // If not null, it refuses a table whose properties the format cannot work with.
  void (*check_properties)(const Properties& properties) = nullptr;
  // Whether old files still read the same after a column's type is widened.
  bool (*survives_widening)(const HiveType& from, const HiveType& to) = TextSurvivesWidening;

  // An import can create a table of this format with --format.
  bool is_import_choice = false;
  // hive.exec.compress.output compresses it. A file of lines is named with the codec's suffix.
  bool takes_output_codec = true;
  // Its lines follow a TextLayout, with its delimiters and escaping.
  bool is_delimited = false;
  bool is_json = false;
  // Its values are Hive's LazyBinary, which can be read only as the types that wrote them.
  bool is_lazy_binary = false;
  bool skips_blank_lines = false;
  // The SerDe makes every column a STRING, whatever the table declares.
  bool has_only_strings = false;
  // Hive finds columns by name, so a renamed one is NULL in older files.
  bool finds_columns_by_name = false;
  // Every engine reads it by position, so renaming a column needs no rewrite.
  bool is_always_read_by_position = false;
  // Hive lets ALTER TABLE drop and move columns.
  bool allows_reordering = true;

  bool IsColumnar() const { return columnar != nullptr; }
};

std::span<const FormatSpec* const> AllFormats();

const FormatSpec& SpecOf(FileFormat format);

// Null if no format has that SerDe.
const FormatSpec* FindFormatOfSerde(std::string_view serde);
// Refuses, by name, a SerDe that is not built in.
const FormatSpec& SpecOfSerde(std::string_view serde);

// The input format decides it, whatever the SerDe. Null for lines and for columnar files.
const BlockFormat* BlocksOf(const StorageFormat& format);

}  // namespace forage
