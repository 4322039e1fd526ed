#include "formats/format_table.h"

#include <gtest/gtest.h>

namespace forage {
namespace {

TEST(FormatTable, EachRowIsFoundByItsOwnNames) {
  EXPECT_EQ(FindFormatOfSerde(""), nullptr);
  for (const FormatSpec* spec : AllFormats()) {
    SCOPED_TRACE(spec->serdes.front());
    EXPECT_EQ(&SpecOf(spec->format), spec);
    EXPECT_EQ(StorageFormat::Of(spec->format).Kind(), spec->format);
    for (const std::string_view serde : spec->serdes) {
      if (serde.empty()) continue;
      EXPECT_EQ((StorageFormat{std::string(serde), std::string(spec->input_format)}.Kind()),
                spec->format);
    }
  }
}

TEST(FormatTable, EachRowIsComplete) {
  for (const FormatSpec* spec : AllFormats()) {
    SCOPED_TRACE(spec->serdes.front());
    EXPECT_TRUE(spec->IsColumnar() ? spec->new_decoder == nullptr
                                   : spec->new_decoder != nullptr || spec->blocks != nullptr);
    if (const BlockFormat* files = spec->blocks) {
      EXPECT_TRUE(files->has_magic && files->estimate_rows && files->open_reader &&
                  files->new_writer && files->new_merger);
    }
    EXPECT_TRUE(spec->new_encoder != nullptr || !spec->is_import_choice);
    if (const ColumnarFormat* files = spec->columnar) {
      EXPECT_TRUE(files->has_magic && files->schema_of && files->count_rows &&
                  files->is_read_by_position && files->open_reader && files->new_writer &&
                  files->new_merger);
    }
  }
}

}  // namespace
}  // namespace forage
