#include "connectors/mysql/charset.h"

#include <fmt/format.h>
#include <iconv.h>
#include <mysql.h>

#include <array>
#include <cerrno>
#include <vector>

#include "base/text.h"

namespace forage::mysql {
namespace {

// Too large to ask the server for, and defined by standards that iconv follows too.
const std::map<std::string, const char*> kIconvNames = {{"ucs2", "UCS-2BE"},
                                                        {"utf16", "UTF-16BE"},
                                                        {"utf16le", "UTF-16LE"},
                                                        {"utf32", "UTF-32BE"},
                                                        {"gb18030", "GB18030"}};

class IconvCharset : public Charset {
 public:
  explicit IconvCharset(const char* name) : converter_(iconv_open("UTF-8", name)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1)
      throw SystemError(name, "cannot decode", errno);
  }
  ~IconvCharset() override { iconv_close(converter_); }
  IconvCharset(const IconvCharset&) = delete;
  IconvCharset& operator=(const IconvCharset&) = delete;

  bool AppendUtf8(std::string_view stored, ByteBuffer& out) override {
    char* in = const_cast<char*>(stored.data());
    std::size_t in_left = stored.size();
    std::size_t room = 2 * stored.size();
    char* end = out.Room(room);
    const bool is_exact = iconv(converter_, &in, &in_left, &end, &room) == 0;
    out.Keep(end);
    return is_exact;
  }

 private:
  iconv_t converter_;
};

// MySQL's tables differ from iconv's in places: its latin1 is nearly Windows-1252, and its GBK and
// Shift JIS have their own punctuation. So the server itself says what each code means.
class ServerCharset : public Charset {
 public:
  ServerCharset(Connection& connection, const std::string& name) {
    const auto width = connection.Query(
        "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = " +
        QuoteText(name));
    const std::int64_t width_max = ParseInteger(width.at(0).at(0)).value_or(1);
    Load(connection, name, 1, "low.n", "");
    // A longer code starts with a byte above ASCII, and EUC-JP's longest start with 0x8F.
    if (width_max >= 2) Load(connection, name, 2, "high.n * 256 + low.n", "high.n >= 128");
    if (width_max >= 3)
      Load(connection, name, 3, "0x8F0000 + high.n * 256 + low.n", "high.n >= 128");
  }

  bool AppendUtf8(std::string_view stored, ByteBuffer& out) override {
    char* end = out.Room(stored.size() * sizeof(Character));
    for (std::size_t at = 0; at < stored.size();) {
      const Character* found = nullptr;
      std::uint16_t code = 0;
      for (const std::vector<Character>& table : tables_) {
        if (table.empty() || at == stored.size()) return false;
        code = static_cast<std::uint16_t>(code << 8 | static_cast<std::uint8_t>(stored[at++]));
        found = &table[code];
        if (found->size != 0) break;
        if (&table == &tables_[1] && code >> 8 != 0x8F) return false;
      }
      if (found->size == 0) return false;
      std::memcpy(end, found, sizeof(Character));
      end += found->size;
    }
    out.Keep(end);
    return true;
  }

 private:
  struct Character {
    std::array<char, 3> utf8;
    std::uint8_t size;  // 0 for a code with no meaning.
  };

  void Load(Connection& connection, const std::string& name, int width, std::string_view code,
            std::string_view high_condition) {
    std::string bytes = "(SELECT 0 AS n";
    for (int n = 1; n < 256; ++n) bytes += fmt::format(" UNION ALL SELECT {}", n);
    bytes += ')';
    std::string sql = fmt::format(
        "SELECT {0}, CONVERT(CONVERT(CHAR({0}) USING {1}) USING utf8mb4) FROM {2} AS low", code,
        QuoteName(name), bytes);
    if (width > 1) sql += fmt::format(", {} AS high WHERE {}", bytes, high_condition);

    std::vector<Character>& table = tables_[width - 1];
    table.resize(width == 1 ? 1 << 8 : 1 << 16);
    for (const auto& row : connection.Query(sql)) {
      const std::int64_t number = ParseInteger(row[0]).value_or(0);
      const std::string& text = row[1];
      if (CountCharacters(text) != 1 || text.size() > 3 || (text == "?" && number != '?')) continue;
      Character& character = table[number & 0xFFFF];
      character.size = static_cast<std::uint8_t>(text.copy(character.utf8.data(), text.size()));
    }
  }

  // By the code's width, then by its last two bytes.
  std::array<std::vector<Character>, 3> tables_;
};

}  // namespace

Charsets::Charsets(Connection& connection) : connection_(connection) {
  // Since 10.10, MariaDB numbers many collations only in the second table.
  const bool has_shared_collations = mariadb_connection(connection.handle()) != 0 &&
                                     mysql_get_server_version(connection.handle()) >= 101000;
  for (const auto& row : connection.Query(fmt::format(
           "SELECT ID, CHARACTER_SET_NAME FROM information_schema.{}",
           has_shared_collations ? "COLLATION_CHARACTER_SET_APPLICABILITY" : "COLLATIONS"))) {
    if (const auto id = ParseInteger(row[0])) names_[*id] = row[1];
  }
}

std::string Charsets::NameOf(unsigned int collation) const {
  const auto name = names_.find(collation);
  if (name != names_.end()) return name->second;
  throw Error({.place = connection_.address().ServerName(),
               .cause = fmt::format("the server does not list its collation {}", collation),
               .fix = "select the column with CONVERT(... USING utf8mb4) in --query"});
}

Charset* Charsets::Find(unsigned int collation) {
  const std::string name = NameOf(collation);
  if (name.starts_with("utf8")) return nullptr;
  if (!loaded_.contains(name)) {
    if (kIconvNames.contains(name)) {
      loaded_[name] = std::make_unique<IconvCharset>(kIconvNames.at(name));
    } else {
      loaded_[name] = std::make_unique<ServerCharset>(connection_, name);
    }
  }
  return loaded_[name].get();
}

}  // namespace forage::mysql
