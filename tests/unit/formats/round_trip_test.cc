#include <array>
#include <bit>
#include <random>

#include "formats/containers/container_codecs.h"
#include "formats/containers/container_tables.h"
#include "formats/encoders.h"
#include "formats/format_table.h"
#include "formats/merge/file_merger.h"
#include "formats/reading.h"
#include "formats/write/block_writer.h"
#include "formats/write/columnar_writer.h"
#include "types/column_builder.h"
#include "types/value_parse.h"

namespace forage {
namespace {

constexpr std::string_view kEveryType =
    "ti:tinyint,si:smallint,i:int,bi:bigint,f:float,d:double,m:decimal(9,2),wide:decimal(38,10),"
    "b:boolean,s:string,v:varchar(6),c:char(4),bin:binary,dt:date,ts:timestamp,"
    "tags:array<string>,counts:map<int,array<double>>,"
    "home:struct<city:string,lines:array<struct<sku:string,price:decimal(6,2)>>>";

class RandomRows {
 public:
  RandomRows(unsigned seed, FileFormat format) : random_(seed), format_(format) {}

  Batch Make(const Schema& schema, std::int64_t count) {
    BatchBuilder batch(schema);
    for (ColumnBuilder& column : batch.columns()) {
      for (std::int64_t row = 0; row < count; ++row)
        Append(column, format_ != FileFormat::kOpenCsv);
    }
    return batch.Finish(count);
  }

 private:
  std::int64_t Below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  std::string Text(bool may_be_empty) {
    constexpr auto kPieces = std::to_array<std::string_view>(
        {"\n", "\r", "a", "N", "n", " ", ",", "\"", "\\", "\t", "\1", "\2", "\3", "中", "😀", "'"});
    const std::int64_t first = format_ == FileFormat::kOpenCsv ? 2 : 0;
    std::string text = may_be_empty ? "" : "x";
    for (std::int64_t count = Below(Below(8) == 0 ? 90 : 5); count > 0; --count) {
      text += kPieces[first + Below(std::ssize(kPieces) - first)];
    }
    return text;
  }

  void Append(ColumnBuilder& column, bool may_be_null) {
    const HiveType& type = column.type();
    if (may_be_null && Below(6) == 0) return column.AppendNull();
    if (type.IsNested()) return AppendNested(column);
    const auto number = static_cast<std::int64_t>(random_()) >> Below(64);
    constexpr std::int64_t kFirstDay = DaysFromCivil({1, 1, 1});
    const std::int64_t day = kFirstDay + Below(DaysFromCivil({10000, 1, 1}) - kFirstDay);
    switch (type.kind) {
      case TypeKind::kBoolean:
        return column.AppendBoolean(number < 0);
      case TypeKind::kFloat:
        return column.Append(std::bit_cast<float>(static_cast<std::uint32_t>(number)));
      case TypeKind::kDouble:
        return column.Append(std::bit_cast<double>(number));
      case TypeKind::kDecimal:
        return column.Append(Int128{number} * Below(1LL << 62) % PowerOfTen(type.precision));
      case TypeKind::kDate:
        return column.Append(static_cast<std::int32_t>(day));
      case TypeKind::kTimestamp:
        return column.Append(Timestamp{day * kSecondsPerDay + Below(kSecondsPerDay),
                                       static_cast<std::int32_t>(Below(2) * Below(kNanosPerSecond))}
                                 .ToNanos());
      default:
        // A binary RCFile refuses empty values other than strings.
        may_be_null &= format_ != FileFormat::kBinaryRcFile || type.kind == TypeKind::kString;
        if (!AppendParsed(type.IsInteger() ? std::to_string(number) : Text(may_be_null), column)) {
          column.AppendNull();
        }
    }
  }

  // Delimited text cannot tell an array of one NULL or empty item from a NULL or empty array.
  void AppendNested(ColumnBuilder& column) {
    std::vector<ColumnBuilder>& children = column.children();
    const bool is_exact = format_ != FileFormat::kText && format_ != FileFormat::kSequenceFile &&
                          format_ != FileFormat::kTextRcFile &&
                          format_ != FileFormat::kMultiDelimit;
    if (column.type().kind == TypeKind::kStruct) {
      for (ColumnBuilder& field : children) Append(field, true);
    } else {
      const std::int64_t count = Below(4);
      for (std::int32_t item = 0; item < count; ++item) {
        if (children.size() == 2) children[0].Append(item);
        Append(children.back(), is_exact || count > 1);
      }
    }
    column.EndValue();
  }

  std::mt19937_64 random_;
  FileFormat format_;
};

class RoundTrip : public testing::TestWithParam<FileFormat> {
 protected:
  RoundTrip()
      : file(GetParam(),
             std::string(GetParam() == FileFormat::kOpenCsv ? "a:string,b:string,c:string"
                                                            : kEveryType),
             {{"escape.delim", "\\"},
              {"serialization.escape.crlf", "true"},
              {"parquet.compression", "none"},
              {"orc.compress", "none"}}) {
    if (GetParam() == FileFormat::kMultiDelimit) file.layout.properties["field.delim"] = "|~|";
  }

  static bool IsColumnar() { return SpecOf(GetParam()).IsColumnar(); }

  // Three batches, which are three row groups or stripes.
  Rows Write(unsigned seed, std::int64_t rows_per_batch) {
    const Schema& schema = file.layout.columns;
    const Properties& properties = file.layout.properties;
    file.files.Remove(file.path);
    const ColumnarFormat* columnar = SpecOf(GetParam()).columnar;
    const auto writer =
        columnar ? columnar->new_writer({file.files, file.path}, schema, properties) : nullptr;
    const auto encoder = NewTableEncoder(file.layout.format, schema, properties, {});
    const BlockFormat* blocks = BlocksOf(file.layout.format);
    const auto block_writer = blocks ? blocks->new_writer(file.layout, codec_suffix) : nullptr;
    if (blocks) file.files.Append(file.path, block_writer->Header());
    RandomRows random(seed, GetParam());
    Rows rows;
    ByteBuffer lines;
    for (int part = 0; part < 3; ++part) {
      const Batch batch = random.Make(schema, rows_per_batch);
      AddShownRows(schema, *batch, rows);
      if (writer) writer->Write(*batch);
      const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
      for (std::int64_t row = 0; row < rows_per_batch && !writer; ++row) {
        encoder->Encode(columns, row, lines);
      }
      if (!blocks) continue;
      ByteBuffer block;
      block_writer->AppendRows(std::array{lines.view()}, block);
      file.files.Append(file.path, block.view());
      lines.Truncate(0);
    }
    writer ? writer->Close() : file.files.Append(file.path, lines.view());
    return rows;
  }

  TestFile file;
  std::string_view codec_suffix;
};

class ContainerRoundTrip : public RoundTrip {};

TEST_P(ContainerRoundTrip, EachCodecReadsBackInAnyRangesAndNoticesACut) {
  for (const char* suffix : {"", ".deflate", ".gz", ".bz2", ".snappy", ".lz4", ".zst"}) {
    for (const char* type : {"RECORD", "BLOCK"}) {
      SCOPED_TRACE(std::string(suffix) + type);
      codec_suffix = suffix;
      file.layout.properties[kCompressionTypeSetting] = type;
      const Rows written = Write(1, 2);
      EXPECT_EQ(file.ReadInSteps(codec_suffix.empty() ? 7 : 301), written);
      const std::string whole = file.files.ReadAll(file.path);
      EXPECT_THROW(file.Read(whole.substr(0, whole.size() - 1)), Error);
    }
  }
}

TEST_P(ContainerRoundTrip, DamageAroundASyncMarkLosesNoRowsInAnyRanges) {
  for (const char* suffix : {"", ".snappy"}) {
    codec_suffix = suffix;
    Write(1, 2);
    const std::string whole = file.files.ReadAll(file.path);
    const ContainerHeader header =
        ContainerHeader::Read(*file.files.Open(file.path), *ContainerOf(file.layout.format));
    const std::size_t mark = whole.rfind(header.sync_mark);
    // The byte after the mark starts a length, or a block's number of rows.
    for (std::size_t at = mark; at <= mark + header.sync_mark.size(); ++at) {
      std::string bytes = whole;
      bytes[at] = bytes[at] == '\0' ? '\1' : '\0';
      file.Store(bytes);
      for (const std::size_t step : {mark - 1, mark, mark + 1, whole.size()}) {
        EXPECT_THROW(file.ReadInSteps(step), Error) << suffix << ", byte " << at - mark;
      }
    }
  }
}

TEST(ContainerPiece, ThatCouldNotBeReadIsNotWritten) {
  const auto bytes = std::make_unique_for_overwrite<char[]>(kContainerPieceMaxBytes);
  ByteBuffer out;
  EXPECT_THAT([&] { PieceCodec("").Compress({bytes.get(), kContainerPieceMaxBytes}, out); },
              FailsWith("larger than 512 MB"));
}

TEST_P(ContainerRoundTrip, FilteringKeepsTheChosenRows) {
  const Rows written = Write(2, 2);
  const Path source = Path::Parse("/source");
  file.files.Rename(file.path, source);
  ASSERT_TRUE(
      FileMerger::New(file.files, file.layout)
          ->Filter(*file.files.Stat(source), {false, true, false, false, true, false}, file.path));
  EXPECT_EQ(file.ReadInSteps(1 << 30), (Rows{written[1], written[4]}));
}

INSTANTIATE_TEST_SUITE_P(Formats, ContainerRoundTrip,
                         testing::Values(FileFormat::kSequenceFile, FileFormat::kBinarySequenceFile,
                                         FileFormat::kTextRcFile, FileFormat::kBinaryRcFile));

TEST_P(RoundTrip, RandomRowsReadBackInAnyRanges) {
  for (int round = 0; round < FuzzRounds(3); ++round) {
    const Rows written = Write(round, round % 50 == 0 ? 1100 : 40);
    const Rows read = file.ReadInSteps(round % 50 == 0 ? 400'000 : 3001);
    ASSERT_EQ(read.size(), written.size()) << "seed " << round;
    for (std::size_t row = 0; row < read.size(); ++row) {
      ASSERT_EQ(read[row], written[row]) << "seed " << round << ", row " << row;
    }
  }
}

TEST_P(RoundTrip, MergedFilesHoldTheRowsOfTheirParts) {
  for (int round = 0; round < FuzzRounds(1); ++round) {
    Rows written;
    std::vector<FileInfo> parts;
    for (int part = 0; part < 3; ++part) {
      std::ranges::move(Write(3 * round + part, part == 1 ? 600 : 9), std::back_inserter(written));
      const Path path = Path::Parse("/part" + std::to_string(3 * round + part));
      file.files.Rename(file.path, path);
      parts.push_back(*file.files.Stat(path));
    }
    const auto merger = FileMerger::New(file.files, file.layout);
    EXPECT_EQ(merger->Inspect(parts[0]).obstacle, "");
    EXPECT_EQ(merger->Inspect(parts[0]).kind, merger->Inspect(parts[1]).kind);
    merger->Merge(parts, file.path);
    const Rows read = file.ReadInSteps(1 << 30);
    ASSERT_EQ(read.size(), written.size()) << "round " << round;
    for (std::size_t row = 0; row < read.size(); ++row) {
      ASSERT_EQ(read[row], written[row]) << "round " << round << ", row " << row;
    }
  }
}

TEST_P(RoundTrip, DamageGivesValidRowsOrAnErrorThatNamesTheFile) {
  const std::size_t row_count = Write(0, 4).size();
  const std::string whole = file.files.ReadAll(file.path);
  for (int round = 0; round < FuzzRounds(150); ++round) {
    std::mt19937 random(round);
    std::string bytes = whole;
    const bool is_cut = round % 5 == 0;
    if (is_cut) bytes.resize(1 + random() % (bytes.size() - 1));
    for (unsigned count = is_cut ? 0 : 1 + random() % 3; count > 0; --count) {
      bytes[random() % bytes.size()] =
          random() % 2 == 0 ? static_cast<char>(random()) : whole[random() % whole.size()];
    }
    try {
      const Rows rows = file.Read(bytes);
      if (IsColumnar()) {
        EXPECT_FALSE(is_cut) << "round " << round;
        EXPECT_EQ(rows.size(), row_count) << "round " << round;
      }
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::StartsWith("/rows"));
    }
  }
}

// Where each row ends, then the bytes or the error, and what the escaping trial has learnt.
using Encoded = std::tuple<std::vector<std::size_t>, std::string, bool, bool>;

Encoded EncodeInRuns(FileFormat format, const Schema& schema, const Properties& properties,
                     int variant, const Batch& batch, std::int64_t run_rows) {
  EscapingTrial trial;
  const auto encoder = NewRowEncoder(format, schema, properties,
                                     {variant % 2 == 0 ? &trial : nullptr, variant / 2 % 2 == 0});
  const std::vector<ColumnView> columns = ViewColumns(schema, *batch);
  std::vector<std::size_t> ends;
  ByteBuffer out;
  try {
    for (std::int64_t row = 0; row < batch->num_rows();
         row += std::max<std::int64_t>(run_rows, 1)) {
      if (run_rows > 0) {
        encoder->EncodeRows(columns, row, std::min(row + run_rows, batch->num_rows()), out, ends);
      } else {
        encoder->RowEncoder::EncodeRows(columns, row, row + 1, out, ends);
      }
    }
  } catch (const Error& error) {
    return {ends, error.what(), false, false};
  }
  return {ends, std::string(out.view()), trial.doubled_a_backslash, trial.first_need.has_value()};
}

TEST(EncodeRows, EqualsEncodingEachRow) {
  const std::vector<Properties> layouts = {
      {},
      {{"field.delim", ","}, {"escape.delim", "\\"}, {"serialization.escape.crlf", "true"}},
      {{"field.delim", "-"}},
      {{"field.delim", "\t"}, {"serialization.last.column.takes.rest", "true"}},
      {{"serialization.null.format", ""}},
      {{"serialization.null.format", "a"}, {"escape.delim", "'"}},
      {{"serialization.null.format", "0"}}};
  const Schema every_type = SchemaOf(std::string(kEveryType));
  for (int round = 0; round < FuzzRounds(400); ++round) {
    std::mt19937 random(round);
    Schema schema;
    for (auto count = 1 + random() % 4; count > 0; --count) {
      schema.push_back(random() % 2 == 0 ? Column{"s", {TypeKind::kString}}
                                         : every_type[random() % every_type.size()]);
    }
    const FileFormat format = round % 4 == 0 ? FileFormat::kOrc : FileFormat::kText;
    const Batch batch = RandomRows(round, format).Make(schema, 30)->Slice(random() % 9);
    const Properties& layout = layouts[random() % layouts.size()];
    const int variant = static_cast<int>(random() % 4);
    const Encoded expected = EncodeInRuns(format, schema, layout, variant, batch, 0);
    for (const std::int64_t run_rows : {1, 3, 30}) {
      ASSERT_EQ(EncodeInRuns(format, schema, layout, variant, batch, run_rows), expected)
          << "round " << round;
    }
  }
}

TEST(LongRepeatedValues, ComeInSmallBatches) {
  for (const FileFormat format : {FileFormat::kParquet, FileFormat::kOrc}) {
    TestFile file(format, "s:string");
    const Schema& schema = file.layout.columns;
    BatchBuilder rows(schema);
    for (int row = 0; row < 400; ++row) rows.columns()[0].AppendBytes(std::string(100'000, 'x'));
    const auto new_writer = SpecOf(format).columnar->new_writer;
    const auto writer = new_writer({file.files, file.path}, schema, {});
    writer->Write(*rows.Finish(400));
    writer->Close();

    const auto reader = OpenFileReader(
        file.files, {std::make_shared<FileLayout>(file.layout), file.path, {{0, schema[0]}}});
    std::int64_t total = 0;
    while (const Batch batch = reader->Next()) {
      EXPECT_LT(batch->num_rows(), 100);
      total += batch->num_rows();
    }
    EXPECT_EQ(total, 400);
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, RoundTrip,
                         testing::Values(FileFormat::kText, FileFormat::kParquet, FileFormat::kOrc,
                                         FileFormat::kOpenXJson, FileFormat::kHCatalogJson,
                                         FileFormat::kOpenCsv, FileFormat::kMultiDelimit,
                                         FileFormat::kSequenceFile, FileFormat::kBinarySequenceFile,
                                         FileFormat::kTextRcFile, FileFormat::kBinaryRcFile));

}  // namespace
}  // namespace forage
