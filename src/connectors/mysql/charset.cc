#include "connectors/mysql/charset.h"

#include <fmt/format.h>
#include <iconv.h>
#include <mysql.h>

#include <cerrno>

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
    std::size_t room = 3 * stored.size();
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
void LoadCodes(Connection& connection, const std::string& name, std::string_view code,
               std::string_view high_condition, TableCharset& charset) {
  std::string bytes = "(SELECT 0 AS n";
  for (int n = 1; n < 256; ++n) bytes += fmt::format(" UNION ALL SELECT {}", n);
  bytes += ')';
  std::string sql =
      fmt::format("SELECT {0}, CONVERT(CONVERT(CHAR({0}) USING {1}) USING utf8mb4) FROM {2} AS low",
                  code, QuoteName(name), bytes);
  if (!high_condition.empty()) sql += fmt::format(", {} AS high WHERE {}", bytes, high_condition);
  for (const auto& row : connection.QueryConstant(sql)) {
    const auto number = static_cast<std::uint32_t>(ParseInteger(row[0]).value_or(0));
    if (row[1] != "?" || number == '?') charset.Define(number, row[1]);
  }
}

std::unique_ptr<Charset> AskServer(Connection& connection, const std::string& name) {
  const auto& width = connection.QueryConstant(
      "SELECT MAXLEN FROM information_schema.CHARACTER_SETS WHERE CHARACTER_SET_NAME = " +
      QuoteText(name));
  const std::int64_t width_max = ParseInteger(width.at(0).at(0)).value_or(1);
  auto charset = std::make_unique<TableCharset>();
  LoadCodes(connection, name, "low.n", "", *charset);
  if (width_max >= 2)
    LoadCodes(connection, name, "high.n * 256 + low.n", "high.n >= 128", *charset);
  if (width_max >= 3)
    LoadCodes(connection, name, "0x8F0000 + high.n * 256 + low.n", "high.n >= 128", *charset);
  return charset;
}

}  // namespace

std::unique_ptr<Charset> OpenIconvCharset(const char* iconv_name) {
  return std::make_unique<IconvCharset>(iconv_name);
}

std::unique_ptr<Charset> OpenUnicodeCharset(const std::string& name) {
  return kIconvNames.contains(name) ? OpenIconvCharset(kIconvNames.at(name)) : nullptr;
}

void TableCharset::Define(std::uint32_t code, std::string_view utf8) {
  std::vector<Character>& table = tables_[code > 0xFFFF ? 2 : code > 0xFF ? 1 : 0];
  table.resize(code > 0xFF ? 1 << 16 : 1 << 8);
  Character& character = table[code & 0xFFFF];
  const bool is_one = CountCharacters(utf8) == 1 && utf8.size() <= character.utf8.size();
  character.size = is_one ? static_cast<std::uint8_t>(utf8.copy(character.utf8.data(), 3)) : 0;
}

bool TableCharset::AppendUtf8(std::string_view stored, ByteBuffer& out) {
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

Charsets::Charsets(Connection& connection) : connection_(connection) {
  if (!connection.server().has_character_sets) return;
  // Since 10.10, MariaDB numbers many collations only in the second table.
  const bool has_shared_collations = mariadb_connection(connection.handle()) != 0 &&
                                     mysql_get_server_version(connection.handle()) >= 101000;
  for (const auto& row : connection.QueryConstant(fmt::format(
           "SELECT ID, CHARACTER_SET_NAME FROM information_schema.{}",
           has_shared_collations ? "COLLATION_CHARACTER_SET_APPLICABILITY" : "COLLATIONS"))) {
    if (const auto id = ParseInteger(row[0])) names_[*id] = row[1];
  }
}

std::string Charsets::NameOf(unsigned int collation) const {
  if (!connection_.server().has_character_sets) return "utf8mb4";
  const auto name = names_.find(collation);
  if (name != names_.end()) return name->second;
  throw Error({.place = connection_.address().ServerName(),
               .cause = fmt::format("the server does not list its collation {}", collation),
               .fix = "select the column with CONVERT(... USING utf8mb4) in --query"});
}

Charset* Charsets::Find(unsigned int collation) {
  const std::string name = NameOf(collation);
  if (name.starts_with("utf8")) return nullptr;
  std::unique_ptr<Charset>& charset = loaded_[name];
  if (!charset) charset = OpenUnicodeCharset(name);
  if (!charset) charset = AskServer(connection_, name);
  return charset.get();
}

}  // namespace forage::mysql
