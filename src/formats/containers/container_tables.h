#pragma once

#include <memory>
#include <string_view>

#include "formats/containers/container_header.h"
#include "formats/encoders.h"
#include "formats/format_table.h"
#include "formats/read/file_reader.h"

// Tables whose files are SequenceFiles or RCFiles. Their rows in the table of formats give the
// usual SerDes, but a SequenceFile can hold the rows of any SerDe that has a line decoder.
namespace forage {

extern const FormatSpec kSequenceFileSpec;
extern const FormatSpec kBinarySequenceFileSpec;
extern const FormatSpec kBinaryRcFileSpec;
extern const FormatSpec kTextRcFileSpec;

// Hadoop's setting that chooses NONE, RECORD or BLOCK. A writer finds it among its properties.
inline constexpr const char* kCompressionTypeSetting =
    "mapreduce.output.fileoutputformat.compress.type";

// Both arguments must outlive the reader.
std::unique_ptr<BatchReader> OpenSequenceTable(const InputFile& file, const FileRead& read);
std::unique_ptr<BatchReader> OpenRcTable(const InputFile& file, const FileRead& read);
std::int64_t EstimateContainerRows(const InputFile& file, ContainerKind kind);

// Whether an RCFile's first rows cannot be the layout's binary values, and can all be its text.
bool HoldsOnlyTextCells(const InputFile& file, const FileRead& read);

// The row that a SequenceFile's value holds. Refuses a class other than Text and BytesWritable.
std::string_view RowInValue(const ContainerHeader& header, std::string_view value);

// Turns the lines of an encoder that keeps line breaks into rows for a ContainerWriter.
std::unique_ptr<RowEncoder> NewSequenceEncoder(std::unique_ptr<RowEncoder> lines, bool is_binary);

std::unique_ptr<FileMerger> NewContainerMerger(FileSystem& files, const FileLayout& layout);

}  // namespace forage
