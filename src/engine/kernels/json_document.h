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
  // The same, but it keeps the texts parsed so far, and gives the new one's root.
  std::optional<Node> Add(std::string_view text);
  Node size() const { return static_cast<Node>(nodes_.size()); }
  void Truncate(Node size) { nodes_.resize(size); }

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
    bool has_escapes;
  };

  // Each of these takes where to start, and gives where it ended, or null for malformed text.
  const char* ParseValue(const char* at, int depth);
  const char* ParseMembers(const char* at, int depth);
  const char* ParseString(const char* at);
  const char* SkipSpace(const char* at) const;
  const char* AddScalar(const char* at, std::size_t size, bool has_escapes = false);
  bool IsAt(const char* at, char symbol) const { return at != end_ && *at == symbol; }

  bool MayRepeatKeys(Node object) const;
  std::string_view StringOf(Node node, ByteBuffer& scratch) const;
  void AppendJson(Node node, ByteBuffer& out) const;
  void AppendMembers(Node parent, ByteBuffer& out) const;

  Quotes quotes_;
  const char* end_ = nullptr;
  std::vector<Value> nodes_;  // In document order; an object's keys and values alternate.
};

// In quotes, and escaped as Jackson does it.
void AppendJsonString(std::string_view text, ByteBuffer& out);

}  // namespace forage::engine
