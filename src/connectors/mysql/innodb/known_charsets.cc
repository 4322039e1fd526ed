#include "connectors/mysql/innodb/known_charsets.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <mutex>

#include "base/text.h"

namespace forage::innodb {
namespace {

// The differences are what CONVERT() gives where iconv gives something else. A test compares
// every code with the server's answer.
constexpr auto kKnownCharsets = std::to_array<KnownCharset>({
    {"armscii8", "32 64", 1, 1, "ARMSCII-8", "A1=2741 A2=A7 AD=55F FE=2019 FF=27"},
    {"ascii", "11 65", 1, 1, "ASCII"},
    {"big5", "1 84", 1, 2, "BIG5",
     "A15A=FFFD A1C3=FFFD A1C5=FFFD A1FE=FFFD A240=FFFD A2CC=FFFD A2CE=FFFD F9D6=7881 F9D7=92B9 "
     "F9D8=88CF F9D9=58BB F9DA=6052 F9DB=7CA7 F9DC=5AFA"},
    {"binary", "63", 1, 1},
    {"cp1250", "26 34 44 66 99", 1, 1, "CP1250"},
    {"cp1251", "14 23 50-52", 1, 1, "CP1251"},
    {"cp1256", "57 67", 1, 1, "CP1256", "8A=0 8F=0 98=0 9A=0 9F=0 AA=0 C0=0 FF=0"},
    {"cp1257", "29 58-59", 1, 1, "CP1257"},
    {"cp850", "4 80", 1, 1, "CP850"},
    {"cp852", "40 81", 1, 1, "CP852"},
    {"cp866", "36 68", 1, 1, "CP866", "FC=207F FD=B2"},
    {"cp932", "95-96", 1, 2, "CP932", "8160=FF5E 8161=2225 817C=FF0D 8191-8192=FFE0 81CA=FFE2"},
    {"dec8", "3 69", 1, 1, "ISO-8859-1",
     "A4=0 A6=0 A8=A4 AC-AF=0 B4=0 B8=0 BE=0 D0=0 D7=152 DD=178 DE=0 F0=0 F7=153 FD=FF FE-FF=0"},
    {"eucjpms", "97-98", 1, 3, "EUC-JP",
     "A1C1=FF5E A1C2=2225 A1DD=FF0D A1F1-A1F2=FFE0 A2CC=FFE2 ADA1-ADB4=2460 ADB5-ADBE=2160 "
     "ADC0=3349 ADC1=3314 ADC2=3322 ADC3=334D ADC4=3318 ADC5=3327 ADC6=3303 ADC7=3336 ADC8=3351 "
     "ADC9=3357 ADCA=330D ADCB=3326 ADCC=3323 ADCD=332B ADCE=334A ADCF=333B ADD0-ADD2=339C "
     "ADD3-ADD4=338E ADD5=33C4 ADD6=33A1 ADDF=337B ADE0=301D ADE1=301F ADE2=2116 ADE3=33CD "
     "ADE4=2121 ADE5-ADE9=32A4 ADEA-ADEB=3231 ADEC=3239 ADED=337E ADEE=337D ADEF=337C ADF0=2252 "
     "ADF1=2261 ADF2=222B ADF3=222E ADF4=2211 ADF5=221A ADF6=22A5 ADF7=2220 ADF8=221F ADF9=22BF "
     "ADFA=2235 ADFB-ADFC=2229 8FA2C3=FFE4 8FF3F3-8FF3FC=2170 8FF3FD-8FF3FE=2160 "
     "8FF4A1-8FF4A8=2162 8FF4A9=FF07 8FF4AA=FF02 8FF4AB=3231 8FF4AC=2116 8FF4AD=2121 8FF4AE=70BB "
     "8FF4AF=4EFC 8FF4B0=50F4 8FF4B1=51EC 8FF4B2=5307 8FF4B3=5324 8FF4B4=FA0E 8FF4B5=548A "
     "8FF4B6=5759 8FF4B7-8FF4B8=FA0F 8FF4B9=589E 8FF4BA=5BEC 8FF4BB=5CF5 8FF4BC=5D53 8FF4BD=FA11 "
     "8FF4BE=5FB7 8FF4BF=6085 8FF4C0=6120 8FF4C1=654E 8FF4C2=663B 8FF4C3=6665 8FF4C4=FA12 "
     "8FF4C5=F929 8FF4C6=6801 8FF4C7-8FF4C8=FA13 8FF4C9=6A6B 8FF4CA=6AE2 8FF4CB=6DF8 8FF4CC=6DF2 "
     "8FF4CD=7028 8FF4CE-8FF4CF=FA15 8FF4D0=7501 8FF4D1=7682 8FF4D2=769E 8FF4D3=FA17 8FF4D4=7930 "
     "8FF4D5-8FF4D8=FA18 8FF4D9=7AE7 8FF4DA-8FF4DB=FA1C 8FF4DC=7DA0 8FF4DD=7DD6 8FF4DE=FA1E "
     "8FF4DF=8362 8FF4E0=FA1F 8FF4E1=85B0 8FF4E2-8FF4E3=FA20 8FF4E4=8807 8FF4E5=FA22 8FF4E6=8B7F "
     "8FF4E7=8CF4 8FF4E8=8D76 8FF4E9-8FF4EB=FA23 8FF4EC=90DE 8FF4ED=FA26 8FF4EE=9115 "
     "8FF4EF-8FF4F0=FA27 8FF4F1=9592 8FF4F2=F9DC 8FF4F3=FA29 8FF4F4=973B 8FF4F5=974D 8FF4F6=9751 "
     "8FF4F7-8FF4F9=FA2A 8FF4FA=999E 8FF4FB=9AD9 8FF4FC=9B72 8FF4FD=FA2D 8FF4FE=9ED1"},
    {"euckr", "19 85", 1, 2, "CP949", "C9A1-C9FE=0 FEA1-FEFE=0"},
    {"gb18030", "248-250", 1, 4},
    {"gb2312", "24 86", 1, 2, "EUC-CN"},
    {"gbk", "28 87", 1, 2, "GBK"},
    {"geostd8", "92-93", 1, 1, "GEORGIAN-PS",
     "80=20AC 81=0 83=0 88=0 8A=0 8C-90=0 98-9A=0 9C-9F=0 E6-FC=0 FD=2116 FE-FF=0"},
    {"greek", "25 70", 1, 1, "ISO-8859-7", "A1=2BD A2=2BC A4-A5=0 AA=0"},
    {"hebrew", "16 71", 1, 1, "ISO-8859-8", "AF=203E"},
    {"hp8", "6 72", 1, 1, "HP-ROMAN8"},
    {"keybcs2", "37 73", 1, 1, "CP437",
     "80=10C 83=10F 85=10E 86=164 87=10D 88=11B 89=11A 8A=139 8B=CD 8C=13E 8D=13A 8F=C1 91=17E "
     "92=17D 95=D3 96=16F 97=DA 98=FD 9B=160 9C=13D 9D=DD 9E=158 9F=165 A4=148 A5=147 A6=16E "
     "A7=D4 A8=161 A9=159 AA=155 AB=154"},
    {"koi8r", "7 74", 1, 1, "KOI8-R"},
    {"koi8u", "22 75", 1, 1, "KOI8-U", "95=2022"},
    {"latin1", "5 8 15 31 47-49 94", 1, 1, "CP1252", "81=81 8D=8D 8F-90=8F 9D=9D"},
    {"latin2", "2 9 21 27 77", 1, 1, "ISO-8859-2"},
    {"latin5", "30 78", 1, 1, "ISO-8859-9"},
    {"latin7", "20 41-42 79", 1, 1, "ISO-8859-13"},
    {"macce", "38 43", 1, 1, "MACCENTRALEUROPE"},
    {"macroman", "39 53", 1, 1, "MACROMAN", "BD=3A9 DB=20AC F0=F8FF"},
    {"sjis", "13 88", 1, 2, "SHIFT_JIS", "5C=5C 7E=7E 815F=5C F040-F9FC=0"},
    {"swe7", "10 82", 1, 1, "ASCII",
     "40=C9 5B=C4 5C=D6 5D=C5 5E=DC 60=E9 7B=E4 7C=F6 7D=E5 7E=FC 7F=0"},
    {"tis620", "18 89", 1, 1, "TIS-620",
     "80-9F=80 A0=FFFD DB=FFFD DC=FFFD DD=FFFD DE=FFFD FC=FFFD FD=FFFD FE=FFFD FF=FFFD"},
    {"ucs2", "35 90 128-151 159", 2, 2},
    {"ujis", "12 91", 1, 3, "EUC-JP", "A1C0=5C 8FA2B7=7E"},
    {"utf16", "54-55 101-124", 2, 4},
    {"utf16le", "56 62", 2, 4},
    {"utf32", "60-61 160-183", 4, 4},
    {"utf8mb3", "33 76 83 192-215 223", 1, 3},
    {"utf8mb4", "45-46 224-247 255-323", 1, 4},
});

struct NumberRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t value = 0;
};

// Words of the form FIRST[-LAST][=VALUE].
std::vector<NumberRange> ParseRanges(std::string_view text, int base) {
  std::vector<NumberRange> ranges;
  for (const std::string& word : Split(text, ' ')) {
    if (word.empty()) continue;
    NumberRange& range = ranges.emplace_back();
    const char* end = word.data() + word.size();
    const char* at = std::from_chars(word.data(), end, range.first, base).ptr;
    range.last = range.first;
    if (*at == '-') at = std::from_chars(at + 1, end, range.last, base).ptr;
    if (*at == '=') std::from_chars(at + 1, end, range.value, base);
  }
  return ranges;
}

void DefineAs(std::uint32_t code, std::uint32_t value, int width, mysql::Charset& meaning,
              mysql::TableCharset& table) {
  std::string bytes;
  for (int i = width - 1; i >= 0; --i) bytes += static_cast<char>(value >> (8 * i));
  ByteBuffer utf8;
  utf8.Room(8);
  table.Define(code, meaning.AppendUtf8(bytes, utf8) ? utf8.view() : "");
}

std::shared_ptr<mysql::Charset> BuildTable(const KnownCharset& known) {
  constexpr std::array<NumberRange, 3> kCodesByWidth = {
      {{0, 0xFF}, {0x8000, 0xFFFF}, {0x8F8000, 0x8FFFFF}}};
  auto table = std::make_shared<mysql::TableCharset>();
  const auto nearest = mysql::OpenIconvCharset(known.iconv_name);
  for (int width = 1; width <= known.width_max; ++width) {
    const NumberRange& codes = kCodesByWidth.at(width - 1);
    for (std::uint32_t code = codes.first; code <= codes.last; ++code)
      DefineAs(code, code, width, *nearest, *table);
  }
  const auto unicode = mysql::OpenUnicodeCharset("utf32");
  for (const auto& [first, last, character] : ParseRanges(known.differences, 16)) {
    for (std::uint32_t code = first; code <= last; ++code)
      DefineAs(code, character + code - first, character == 0 ? 0 : 4, *unicode, *table);
  }
  return table;
}

}  // namespace

const KnownCharset* FindCharset(std::uint32_t collation) {
  static const auto by_collation = [] {
    std::map<std::uint32_t, const KnownCharset*> all;
    for (const KnownCharset& known : kKnownCharsets) {
      for (const NumberRange& range : ParseRanges(known.collations, 10)) {
        for (std::uint32_t id = range.first; id <= range.last; ++id) all[id] = &known;
      }
    }
    return all;
  }();
  const auto found = by_collation.find(collation);
  return found == by_collation.end() ? nullptr : found->second;
}

const KnownCharset* FindCharsetNamed(std::string_view name) {
  const auto* found = std::ranges::find(kKnownCharsets, name, &KnownCharset::name);
  return found == kKnownCharsets.end() ? nullptr : found;
}

std::shared_ptr<mysql::Charset> OpenCharset(const KnownCharset& known) {
  if (known.iconv_name == nullptr) return mysql::OpenUnicodeCharset(known.name);
  static std::mutex mutex;
  static std::map<const KnownCharset*, std::shared_ptr<mysql::Charset>> tables;
  const std::scoped_lock lock(mutex);
  if (!tables[&known]) tables[&known] = BuildTable(known);
  return tables[&known];
}

}  // namespace forage::innodb
