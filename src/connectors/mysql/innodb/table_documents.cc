#include <zlib.h>

#include "connectors/mysql/innodb/off_page.h"
#include "connectors/mysql/innodb/table_definition.h"

namespace forage::innodb {
namespace {

constexpr std::uint32_t kTableDocument = 1;
constexpr std::size_t kDocumentBytesMax = 256 << 20;

std::string Inflate(std::string_view packed, std::size_t size) {
  std::string text(std::min(size, kDocumentBytesMax), '\0');
  uLongf filled = text.size();
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &filled,
                 reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK ||
      filled != size)
    FailDamaged("the table's definition cannot be unpacked");
  return text;
}

}  // namespace

std::vector<std::string> ReadTableDocuments(const Tablespace& space) {
  // A kind and an id, the two fields of every row, the sizes unpacked and packed, and the document.
  const IndexShape shape{.fields = {{4}, {8}, {6}, {7}, {4}, {4}, {.may_be_long = true}},
                         .key_fields = 2};
  RecordParser parser(shape, {0, 4, 6});
  OffPageReader off_page(space);
  ByteBuffer buffer;
  IndexPlace index{.root = space.DefinitionRoot()};
  index.id = IndexIdOf(space.Read(index.root, buffer));
  std::vector<std::string> documents;
  ForEachLeaf(space, index, shape, [&](std::uint32_t number) {
    const Page leaf = space.Read(number, buffer);
    CheckIndexPage(leaf, index, 0);
    Placing([&] { return PageName(number); },
            [&] {
              for (std::size_t row = 0, rows = parser.ParseLeaf(leaf); row < rows; ++row) {
                const Cell* cells = parser.Row(row);
                if (Read32(cells[0].data) == kTableDocument)
                  documents.push_back(Inflate(off_page.Value(cells[2]), Read32(cells[1].data)));
              }
            });
  });
  return documents;
}

}  // namespace forage::innodb
