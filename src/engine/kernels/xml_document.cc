#include "engine/kernels/xml_document.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/characters.h"

namespace forage::engine {
namespace {

constexpr int kXmlNestingMax = 1000;

Error MalformedXml(std::string_view xml, std::string_view why) {
  return Error({.cause = fmt::format("{} is not XML that xpath can read: {}", Quoted(xml), why),
                .fix = "leave such rows out with WHERE"});
}

// pugixml would keep an unknown entity as plain text.
void CheckEntities(std::string_view xml) {
  constexpr auto kKnown =
      std::to_array<std::string_view>({"&#", "&amp;", "&lt;", "&gt;", "&quot;", "&apos;"});
  constexpr auto kRawSections = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"<![CDATA[", "]]>"}, {"<!--", "-->"}, {"<?", "?>"}});
  if (xml.find('&') == std::string_view::npos) return;
  for (std::size_t at = 0; at < xml.size(); ++at) {
    if (xml[at] != '&' && xml[at] != '<') continue;
    const auto is_here = [rest = xml.substr(at)](std::string_view text) {
      return rest.starts_with(text);
    };
    if (xml[at] == '&' && std::ranges::none_of(kKnown, is_here)) {
      throw MalformedXml(xml, "an & starts none of XML's five entities");
    }
    for (const auto& [open, close] : kRawSections) {
      if (is_here(open)) at = std::min(xml.find(close, at), xml.size());
    }
  }
}

// Without recursion. `visit` gets each node with its depth, and may change its children.
void ForEachXmlNode(pugi::xml_document& document, std::function<void(pugi::xml_node, int)> visit) {
  struct Walker : pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& node) override {
      visit(node, depth());
      return true;
    }
    std::function<void(pugi::xml_node, int)> visit;
  } walker;
  walker.visit = std::move(visit);
  document.traverse(walker);
}

// Hive's parser knows no namespaces, so a path names an element or an attribute without its prefix.
void RemovePrefix(auto named) {
  const std::string_view name = named.name();
  const std::size_t colon = name.find(':');
  if (colon == std::string_view::npos || name.starts_with("xmlns:")) return;
  named.set_name(std::string(name.substr(colon + 1)).c_str());
}

// In XPath, a CDATA section and the text beside it are one node.
void JoinAdjacentTexts(pugi::xml_node parent) {
  const auto is_text = [](pugi::xml_node node) {
    return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
  };
  for (pugi::xml_node node = parent.first_child(); !node.empty(); node = node.next_sibling()) {
    if (!is_text(node) || !is_text(node.next_sibling())) continue;
    std::string text = node.value();
    while (is_text(node.next_sibling())) {
      text += node.next_sibling().value();
      parent.remove_child(node.next_sibling());
    }
    node.set_value(text.c_str());
  }
}

}  // namespace

void LoadXml(std::string_view xml, pugi::xml_document& document) {
  constexpr unsigned kOptions = pugi::parse_default | pugi::parse_ws_pcdata | pugi::parse_comments |
                                pugi::parse_pi | pugi::parse_fragment;
  const auto result = document.load_buffer(xml.data(), xml.size(), kOptions, pugi::encoding_utf8);
  if (!result) throw MalformedXml(xml, ToLower(result.description()));
  int roots = 0;
  for (pugi::xml_node next = document.first_child(); !next.empty();) {
    const pugi::xml_node node = std::exchange(next, next.next_sibling());
    if (node.type() == pugi::node_element) ++roots;
    if (node.type() != pugi::node_pcdata) continue;
    if (!Trim(node.value()).empty()) throw MalformedXml(xml, "text lies outside its root element");
    document.remove_child(node);
  }
  if (roots != 1) throw MalformedXml(xml, "it must have one root element");
  CheckEntities(xml);
  ForEachXmlNode(document, [&](pugi::xml_node node, int depth) {
    if (depth >= kXmlNestingMax) {
      throw MalformedXml(xml, fmt::format("it nests over {} deep", kXmlNestingMax));
    }
    RemovePrefix(node);
    for (const pugi::xml_attribute attribute : node.attributes()) RemovePrefix(attribute);
    JoinAdjacentTexts(node);
  });
}

std::string_view CheckedXmlText(std::string_view text) {
  if (IsValidUtf8(text)) return text;
  throw Error({.place = "xpath", .cause = "a number after &# names no character"});
}

std::string OneByteAlphabet::Encode(std::string_view text) {
  constexpr std::size_t kLettersMax = 128;
  std::string bytes;
  for (const char32_t letter : CodePointsOf(CheckedXmlText(text))) {
    if (letter < 0x80) {
      bytes += static_cast<char>(letter);
      continue;
    }
    const std::size_t place = std::min(letters_.find(letter), letters_.size());
    if (place == kLettersMax) {
      throw Error({.place = "xpath",
                   .cause = "string-length(), substring() and translate() take XML with up to 128 "
                            "different characters that are not ASCII",
                   .fix = "use length(), substr() or translate() outside the path"});
    }
    if (place == letters_.size()) letters_ += letter;
    bytes += static_cast<char>(0x80 + place);
  }
  return bytes;
}

void OneByteAlphabet::Encode(pugi::xml_document& document) {
  const auto encode = [&](auto named) {
    if (!IsAscii(named.name())) named.set_name(Encode(named.name()).c_str());
    if (!IsAscii(named.value())) named.set_value(Encode(named.value()).c_str());
  };
  ForEachXmlNode(document, [&](pugi::xml_node node, int /*depth*/) {
    encode(node);
    for (const pugi::xml_attribute attribute : node.attributes()) encode(attribute);
  });
}

std::string OneByteAlphabet::Decode(std::string_view bytes) const {
  ByteBuffer text;
  for (const char byte : bytes) {
    AppendCodePoint((byte & 0x80) == 0 ? byte : letters_[byte & 0x7F], text);
  }
  return std::string(text.view());
}

}  // namespace forage::engine
