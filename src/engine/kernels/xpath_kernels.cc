#include <fmt/format.h>

#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/elements.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"
#include "engine/kernels/xml_document.h"
#include "types/java_regex.h"

// XPath 1.0.
namespace forage::engine {
namespace {

struct CompiledXPath {
  explicit CompiledXPath(std::string_view path) {
    if (JavaRegex(R"((string-length|substring|translate)\s*\()").Find(path)) alphabet.emplace();
    try {
      query = pugi::xpath_query((alphabet ? alphabet->Encode(path) : std::string(path)).c_str());
    } catch (const pugi::xpath_exception& error) {
      throw Error(
          {.cause = fmt::format("{} is not an XPath: {}", Quoted(path), ToLower(error.what()))});
    }
  }

  pugi::xpath_query query;
  std::optional<OneByteAlphabet> alphabet;  // Only for a path that counts characters.
};

// Only text, comments and attributes have a value. Elements are left out.
std::vector<std::string_view> NodeValues(const pugi::xpath_query& query,
                                         const pugi::xml_document& document) {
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
  return values;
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
    const CompiledXPath& path = paths.Get(call.in[1].Text(row));
    const pugi::xpath_query& query = path.query;
    LoadXml(call.in[0].Text(row), document);
    std::optional<OneByteAlphabet> alphabet = path.alphabet;
    if (alphabet) alphabet->Encode(document);
    const auto set_text = [&](VectorWriter& texts, Row at, std::string_view text) {
      alphabet ? texts.SetText(at, alphabet->Decode(text))
               : texts.SetText(at, CheckedXmlText(text));
    };
    if (lists) {
      const std::vector<std::string_view> values = NodeValues(query, document);
      Row next = out.SetElements(row, values.size());
      for (const std::string_view value : values) set_text(out.children()[0], next++, value);
      return;
    }
    if (out.type().IsText()) return set_text(out, row, query.evaluate_string(document));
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
