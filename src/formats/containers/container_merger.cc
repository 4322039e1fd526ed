#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/containers/cell_reader.h"
#include "formats/containers/container_tables.h"
#include "formats/containers/container_writer.h"
#include "formats/merge/file_merger.h"
#include "formats/read/naming_file.h"
#include "formats/write/columnar_writer.h"

namespace forage {
namespace {

// Cells are never decoded, so keys and undeclared columns are kept, whatever the SerDe.
class ContainerMerger : public FileMerger {
 public:
  ContainerMerger(FileSystem& files, const FileLayout& layout)
      : files_(files), format_(layout.format.Kind()), kind_(*ContainerOf(layout.format)) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    const ContainerHeader header = HeaderOf(file);
    if (!IsKnownContainerCodec(header.codec_class)) {
      return {.obstacle = "its codec is not supported"};
    }
    const bool is_rc = kind_ == ContainerKind::kRcFile;
    return {.kind = fmt::format("{} {} {} {}", WritableCodecClass(kind_, header.codec_class),
                                header.metadata, is_rc ? "" : header.key_class,
                                is_rc ? "" : header.value_class),
            .weight = file.size_bytes};
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    Copy(sources, target, [](const ContainerHeader&, std::string_view) { return true; });
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    if (!Inspect(source).obstacle.empty()) return false;
    const bool skips_blank_lines = SpecOf(format_).skips_blank_lines;
    std::size_t row = 0;
    Copy({source}, target, [&](const ContainerHeader& header, std::string_view last_cell) {
      if (skips_blank_lines && Trim(RowInValue(header, last_cell)).empty()) return true;
      ++row;
      return row <= kept.size() && kept[row - 1];
    });
    NamingFile(source.path.ToString(), format_, [&] { CheckRowCount(kept, row); });
    return true;
  }

 private:
  ContainerHeader HeaderOf(const FileInfo& file) const {
    const std::unique_ptr<InputFile> input = files_.Open(file.path);
    return NamingFile(file.path.ToString(), format_,
                      [&] { return ContainerHeader::Read(*input, kind_); });
  }

  void Copy(const std::vector<FileInfo>& sources, const Path& target, const auto& keeps) const {
    const ContainerWriter writer(HeaderOf(sources.front()));
    AppendingFile output(files_, target);
    output.Write(writer.Header());
    ByteBuffer rows;
    ByteBuffer block;
    const auto write_rows = [&] {
      block.Truncate(0);
      writer.AppendRows(std::array{rows.view()}, block);
      output.Write(block.view());
      rows.Truncate(0);
    };
    for (const FileInfo& source : sources) {
      const ContainerHeader header = HeaderOf(source);
      const std::unique_ptr<InputFile> input = files_.Open(source.path);
      std::vector<std::size_t> all(header.cell_count);
      std::iota(all.begin(), all.end(), 0);
      const std::unique_ptr<CellReader> reader = CellReader::Open({*input, header, all});
      const auto next = [&] { return reader->Next(1 + (64 << 10) / all.size()); };
      while (const std::size_t count = NamingFile(source.path.ToString(), format_, next)) {
        for (std::size_t row = 0; row < count; ++row) {
          if (!keeps(header, reader->cells(all.back())[row])) continue;
          for (const std::size_t i : all) AppendWritableBinary(reader->cells(i)[row], rows);
        }
        if (rows.size() >= kBlockRowBytes) write_rows();
      }
    }
    write_rows();
    output.Flush();
  }

  FileSystem& files_;
  FileFormat format_;
  ContainerKind kind_;
};

}  // namespace

std::unique_ptr<FileMerger> NewContainerMerger(FileSystem& files, const FileLayout& layout) {
  return std::make_unique<ContainerMerger>(files, layout);
}

}  // namespace forage
