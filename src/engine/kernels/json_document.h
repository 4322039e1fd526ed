#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/byte_buffer.h"

namespace forage::engine {

// JSON as Hive's functions read it, which no strict parser does: strings may hold control
// characters, a backslash may escape anything, integers have any length, and whatever follows the
// first value is ignored.
class JsonDocument {
 public:
  using Node = std::uint32_t;
  static constexpr Node kRoot = 0;

  enum class Quotes { kDouble, kDoubleOrSingle };
  explicit JsonDocument(Quotes quotes = Quotes::kDouble) : quotes_(quotes) {}

  // False when malformed. The text must outlive the use of the nodes.
  bool Parse(std::string_view text);

  bool IsObject(Node node) const { return nodes_[node].text[0] == '{'; }
  bool IsArray(Node node) const { return nodes_[node].text[0] == '['; }
  bool IsNull(Node node) const { return nodes_[node].text[0] == 'n'; }
  bool IsString(Node node) const {
    return nodes_[node].text[0] == '"' || nodes_[node].text[0] == '\'';
  }
  // A scalar's text, or the opening bracket.
  std::string_view AsWritten(Node node) const { return nodes_[node].text; }

  // For an object, its keys and values in turn.
  void AppendElements(Node array, std::vector<Node>& elements) const;
  // The same for an object, but a repeated key keeps its first place and its last value.
  void AppendDistinctMembers(Node object, std::vector<Node>& members) const;
  // The last one with that key.
  std::optional<Node> FindMember(Node object, std::string_view key) const;

  // A string without its quotes; anything else as compact JSON.
  void AppendText(Node node, ByteBuffer& out) const;
  void AppendArray(std::span<const Node> elements, ByteBuffer& out) const;

 private:
  struct Value {
    std::string_view text;  // A scalar as written, or the opening bracket.
    Node end;               // The node after its last member.
  };

  bool ParseValue(int depth);
  bool ParseMembers(char close, int depth);
  bool Take(char symbol);
  bool TakeScalar(std::size_t size);
  std::string_view StringOf(Node node, ByteBuffer& scratch) const;
  void AppendJson(Node node, ByteBuffer& out) const;
  void AppendObject(Node object, ByteBuffer& out) const;

  Quotes quotes_;
  std::string_view rest_;
  std::vector<Value> nodes_;  // In document order; an object's keys and values alternate.
};

// In quotes, and escaped as Jackson does it.
void AppendJsonString(std::string_view text, ByteBuffer& out);

}  // namespace forage::engine
