#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace forage::engine {

// Reads XML into the tree that Hive's XPath sees, and throws if it is malformed. It never opens a
// file or a URL that the document names, and expands no DTD.
void LoadXml(std::string_view xml, pugi::xml_document& document);

// Throws unless the text is UTF-8, as pugixml takes any number after &#.
std::string_view CheckedXmlText(std::string_view text);

// Spells each character in one byte, because pugixml's XPath counts and cuts bytes.
class OneByteAlphabet {
 public:
  // Both throw past 128 different characters that are not ASCII.
  std::string Encode(std::string_view text);
  void Encode(pugi::xml_document& document);

  std::string Decode(std::string_view bytes) const;

 private:
  std::u32string letters_;  // Those of the bytes from 0x80.
};

}  // namespace forage::engine
