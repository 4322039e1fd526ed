#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

// XPath 1.0. pugixml never opens a file or a URL that a document names, and expands no DTD.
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

// Hive's parser knows no namespaces, so a path names an element without its prefix.
struct PrefixRemover : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& node) override {
    const std::string_view name = node.name();
    const std::size_t colon = name.find(':');
    if (colon != std::string_view::npos) node.set_name(std::string(name.substr(colon + 1)).c_str());
    return depth() < kXmlNestingMax;
  }
};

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
  PrefixRemover remover;
  if (!document.traverse(remover)) {
    throw MalformedXml(xml, fmt::format("it nests over {} deep", kXmlNestingMax));
  }
}

struct CompiledXPath {
  explicit CompiledXPath(std::string_view path) {
    try {
      query = pugi::xpath_query(std::string(path).c_str());
    } catch (const pugi::xpath_exception& error) {
      throw Error(
          {.cause = fmt::format("{} is not an XPath: {}", Quoted(path), ToLower(error.what()))});
    }
  }

  pugi::xpath_query query;
};

// pugixml counts bytes in substring(), and takes any number after &#.
std::string_view CheckedText(std::string_view text) {
  if (IsValidUtf8(text)) return text;
  throw Error({.place = "xpath",
               .cause = "the result holds a broken character",
               .fix = "cut text with substr(), outside the path"});
}

// Only text, comments and attributes have a value. Elements are left out.
void SetNodeValues(const pugi::xpath_query& query, const pugi::xml_document& document,
                   VectorWriter& out, Row row) {
  if (query.return_type() != pugi::xpath_type_node_set) {
    throw Error({.place = "xpath",
                 .cause = "the path gives one value, not nodes",
                 .fix = "use xpath_string() or xpath_double()"});
  }
  pugi::xpath_node_set nodes = query.evaluate_node_set(document);
  nodes.sort();
  std::vector<std::string_view> values;
  for (const pugi::xpath_node& found : nodes) {
    if (!found.attribute().empty()) values.emplace_back(found.attribute().value());
    if (found.node().type() > pugi::node_element) values.emplace_back(found.node().value());
  }
  std::ranges::for_each(values, CheckedText);
  SetTextArray(out, row, values);
}

void EvaluateXPath(KernelCall& call) {
  auto& paths = call.Kept<CompiledCache<CompiledXPath>>();
  VectorWriter& out = call.out;
  pugi::xml_document document;
  SetRows(call, 2, [&](Row row) {
    const bool lists = out.kind() == TypeKind::kArray;
    if (call.in[0].Text(row).empty() || call.in[1].Text(row).empty()) {
      return lists ? SetTextArray(out, row, {}) : out.SetNull(row);
    }
    const pugi::xpath_query& query = paths.Get(call.in[1].Text(row)).query;
    LoadXml(call.in[0].Text(row), document);
    if (lists) return SetNodeValues(query, document, out, row);
    if (out.type().IsText()) return out.SetText(row, CheckedText(query.evaluate_string(document)));
    if (out.kind() == TypeKind::kBoolean) return out.Set(row, query.evaluate_boolean(document));
    const double number = query.evaluate_number(document);
    if (out.type().IsFloating()) return out.SetReal(row, number);
    out.SetInteger(
        row, out.kind() == TypeKind::kBigInt ? SaturatedBigInt(number) : SaturatedInt(number));
  });
}

constexpr auto kXPathKernels = std::to_array<Kernel>({
    {"xpath", EvaluateXPath},
    {"xpath_boolean", EvaluateXPath},
    {"xpath_double", EvaluateXPath},
    {"xpath_float", EvaluateXPath},
    {"xpath_int", EvaluateXPath},
    {"xpath_long", EvaluateXPath},
    {"xpath_short", EvaluateXPath},
    {"xpath_string", EvaluateXPath},
});

}  // namespace

std::span<const Kernel> XPathKernels() { return kXPathKernels; }

}  // namespace forage::engine
