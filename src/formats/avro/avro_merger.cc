#include "formats/avro/avro_merger.h"

#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_reader.h"
#include "formats/read/naming_file.h"

namespace forage::avro {
namespace {

class BlockMerger : public FileMerger {
 public:
  explicit BlockMerger(FileSystem& files) : files_(files) {}

  MergeTraits Inspect(const FileInfo& file) const override {
    MergeTraits traits;
    Reading(file, [&](const InputFile& input, BlockReader& blocks) {
      Encoder header;
      Header{blocks.header().metadata}.Write(header);
      traits = {.kind = header.bytes(), .weight = CountRecords(input)};
    });
    return traits;
  }

  void Merge(const std::vector<FileInfo>& sources, const Path& target) const override {
    std::optional<FileWriter> merged;
    for (const FileInfo& source : sources) {
      Reading(source, [&](const InputFile& /*input*/, BlockReader& blocks) {
        if (!merged) merged.emplace(AppendingFile(files_, target), blocks.header().metadata);
        while (const std::optional<Block> block = blocks.Next()) merged->AddBlock(*block);
      });
    }
    merged->Flush();
  }

  bool Filter(const FileInfo& source, const FileRows& kept, const Path& target) const override {
    Reading(source, [&](const InputFile& /*input*/, BlockReader& blocks) {
      const NodePtr schema = blocks.header().ParsedSchema();
      FileWriter copy({files_, target}, blocks.header().metadata);
      std::size_t row = 0;
      while (const std::optional<Block> block = blocks.Next()) {
        Decoder records = blocks.Records(*block);
        ByteBuffer rows;
        for (std::int64_t i = 0; i < block->records; ++i, ++row) {
          const std::string_view rest = records.rest();
          records.Skip(*schema);
          if (row < kept.size() && kept[row])
            AppendRow(rest.substr(0, rest.size() - records.rest().size()), rows);
        }
        if (!records.AtEnd()) ThrowDamaged();
        copy.AddRows(rows.view());
      }
      CheckRowCount(kept, row);
      copy.Flush();
    });
    return true;
  }

 private:
  void Reading(const FileInfo& file,
               const std::function<void(const InputFile&, BlockReader&)>& read) const {
    const std::unique_ptr<InputFile> input = files_.Open(file.path);
    NamingFile(file.path.ToString(), FileFormat::kAvro, [&] {
      BlockReader blocks(*input);
      read(*input, blocks);
    });
  }

  FileSystem& files_;
};

}  // namespace

std::unique_ptr<FileMerger> NewMerger(FileSystem& files) {
  return std::make_unique<BlockMerger>(files);
}

}  // namespace forage::avro
