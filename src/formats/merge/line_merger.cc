#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/format_table.h"
#include "formats/merge/file_merger.h"
#include "formats/read/codecs.h"
#include "formats/read/line_blocks.h"
#include "formats/read/naming_file.h"
#include "formats/write/columnar_writer.h"
#include "formats/write/compressor.h"
#include "formats/write/lzop_framer.h"

namespace forage {
namespace {

// Empty for plain text, and nothing for a codec that cannot be written.
std::optional<std::string_view> WritableCodecOf(const std::string& file_name) {
  if (!HasCodecSuffix(file_name)) return "";
  for (const char* codec : {"gzip", "bzip2", "deflate", "snappy", "lz4", "zstd", "lzop"}) {
    if (file_name.ends_with(*CodecSuffix(codec))) return CodecSuffix(codec);
  }
  return std::nullopt;
}

// A new file of lines, compressed as its name says.
class LineOutput {
 public:
  LineOutput(FileSystem& files, const Path& file) : file_(files, file) {
    const std::string_view codec = *WritableCodecOf(file.Name());
    if (!codec.empty()) compressor_ = Compressor::New(codec);
  }

  void Add(std::string_view lines) {
    // Some codecs start afresh with each piece, so short runs of lines are gathered.
    constexpr std::size_t kPieceBytes = 512 << 10;
    if (piece_.append(lines).size() >= kPieceBytes) WritePiece();
  }

  void Close() {
    if (!piece_.empty()) WritePiece();
    Write("");
    file_.Flush();
  }

 private:
  void WritePiece() {
    // Readers drop one byte order mark from the start of a file.
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (std::exchange(is_at_start_, false) && piece_.starts_with(kByteOrderMark)) {
      Write(kByteOrderMark);
    }
    Write(piece_);
    piece_.clear();
  }

  void Write(std::string_view bytes) {
    compressed_.Truncate(0);
    if (compressor_) compressor_->Append(bytes, compressed_);
    file_.Write(compressor_ ? compressed_.view() : bytes);
  }

  AppendingFile file_;
  std::unique_ptr<Compressor> compressor_;
  std::string piece_;
  ByteBuffer compressed_;
  bool is_at_start_ = true;
};

// Lines are never decoded, so it serves delimited text, JSON, CSV and regex alike.
class LineMerger : public FileMerger {
 public:
  LineMerger(FileSystem& files, const FileLayout& layout)
      : files_(files),
        format_(layout.format.Kind()),
        settings_(LineSettings::From(layout.properties)) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    const std::optional<std::string_view> codec = WritableCodecOf(file.path.Name());
    if (!codec) return {.obstacle = "forage cannot write its codec"};
    if (settings_.footer_lines > 0) return {.obstacle = "its footer lines would be lost"};
    if (!ExtendsAscii()) return {.obstacle = "its character set is " + settings_.encoding};
    if (codec == kLzopSuffix && files_.Exists(file.path.Parent() / (file.path.Name() + ".index"))) {
      return {.obstacle = "it has an LZO index"};
    }
    return {.kind = std::string(*codec) + '\n' + HeaderOf(file.path), .weight = file.size_bytes};
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    LineOutput output(files_, target);
    output.Add(HeaderOf(sources.front().path));
    for (const FileInfo& source : sources) {
      ReadLines(source.path, settings_.header_lines, [&](std::string_view lines) {
        output.Add(lines);
        return true;
      });
    }
    output.Close();
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    if (!WritableCodecOf(source.path.Name()) || !ExtendsAscii()) return false;
    LineOutput output(files_, target);
    std::int64_t header_lines = settings_.header_lines;
    std::int64_t footer_lines = settings_.footer_lines;
    const bool skips_blank_lines = SpecOf(format_).skips_blank_lines;
    std::size_t row = 0;
    ReadLines(source.path, 0, [&](std::string_view lines) {
      while (!lines.empty()) {
        const std::string_view line = lines.substr(0, lines.find('\n') + 1);
        lines.remove_prefix(line.size());
        const bool is_row = header_lines-- <= 0 && !(skips_blank_lines && Trim(line).empty()) &&
                            (row < kept.size() || footer_lines-- <= 0);
        if (!is_row || (row < kept.size() && kept[row])) output.Add(line);
        row += is_row ? 1 : 0;
      }
      return true;
    });
    NamingFile(source.path.ToString(), format_, [&] { CheckRowCount(kept, row); });
    output.Close();
    return true;
  }

 private:
  bool ExtendsAscii() const { return LineSettings{.encoding = settings_.encoding}.CanSplit(""); }

  // Gives blocks of whole lines, for as long as `take` returns true.
  void ReadLines(const Path& path, std::int64_t skipped_lines, const auto& take) const {
    const std::unique_ptr<InputFile> file = files_.Open(path);
    const auto named = [&](const auto& read) {
      return NamingFile(path.ToString(), FileFormat::kText, read);
    };
    LineBlocks blocks = named([&] {
      return LineBlocks(*file, path.Name(), {.header_lines = skipped_lines}, 0, file->size_bytes());
    });
    for (std::string_view lines; !(lines = named([&] { return blocks.Next(); })).empty();) {
      if (!take(lines)) return;
    }
  }

  std::string HeaderOf(const Path& path) const {
    std::string header;
    std::int64_t missing = settings_.header_lines;
    if (missing == 0) return header;
    ReadLines(path, 0, [&](std::string_view lines) {
      std::size_t end = 0;
      for (; missing > 0 && end < lines.size(); --missing) end = lines.find('\n', end) + 1;
      header += lines.substr(0, end);
      return missing > 0;
    });
    return header;
  }

  FileSystem& files_;
  FileFormat format_;
  LineSettings settings_;
};

}  // namespace

std::unique_ptr<FileMerger> NewLineMerger(FileSystem& files, const FileLayout& layout) {
  return std::make_unique<LineMerger>(files, layout);
}

}  // namespace forage
