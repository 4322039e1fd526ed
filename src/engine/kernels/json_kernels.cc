#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/json_document.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

using JsonNode = JsonDocument::Node;

// $.key[0][*].key, as get_json_object() reads it.
struct JsonPath {
  static constexpr std::int64_t kEveryIndex = -1;

  struct Step {
    std::string key;  // Empty at the root array.
    std::vector<std::int64_t> indexes;
  };

  explicit JsonPath(std::string_view text) {
    const std::vector<std::string> parts = Split(text, '.');
    starts_at_array = text.starts_with("$[") || text.starts_with("$.[");
    is_valid = parts[0] == "$" || text.starts_with("$[");
    for (std::size_t i = parts[0] == "$" ? 1 : 0; i < parts.size(); ++i) {
      Step step = ParseStep(parts[i]);
      if (step.key.empty() && !(starts_at_array && steps.empty())) is_valid = false;
      steps.push_back(std::move(step));
    }
  }

  // A key ends at the first character that Hive does not allow in one.
  static Step ParseStep(std::string_view text) {
    const auto ends_key = [](char c) {
      return DigitValue(c) == 36 && std::string_view("_-: \t\n\v\f\r").find(c) == std::string::npos;
    };
    Step step{.key = {text.begin(), std::ranges::find_if(text, ends_key)}};
    const std::vector<std::string> pieces = Split(text, '[');
    for (const std::string& piece : std::span(pieces).subspan(1)) {
      const std::size_t close = piece.find(']');
      if (close == std::string::npos) continue;
      if (piece.starts_with("*]")) step.indexes.push_back(kEveryIndex);
      if (close > 0 && piece.find_first_not_of("0123456789") == close) {
        step.indexes.push_back(ParseInteger(piece.substr(0, close)).value_or(INT64_MAX));
      }
    }
    return step;
  }

  bool is_valid;
  bool starts_at_array;
  std::vector<Step> steps;
};

// What a path has reached: nothing, one value, or a new array of values.
class JsonSelection {
 public:
  explicit JsonSelection(const JsonDocument& document) : document_(document) {}

  bool Follow(JsonNode root, const JsonPath& path) {
    const bool root_fits = document_.IsArray(root)
                               ? path.starts_at_array || path.steps.empty()
                               : !path.starts_at_array && document_.IsObject(root);
    if (!root_fits) return false;
    nodes_.clear();
    nodes_.push_back(root);
    is_new_array_ = false;
    for (const JsonPath::Step& step : path.steps) {
      if (!step.key.empty()) FollowKey(step.key);
      for (const std::int64_t index : step.indexes) FollowIndex(index);
      if (!step.indexes.empty()) is_new_array_ = nodes_.size() > 1;
      if (nodes_.empty()) return false;
    }
    return is_new_array_ || !document_.IsNull(nodes_[0]);
  }

  void AppendTo(ByteBuffer& out) const {
    if (is_new_array_) return document_.AppendArray(nodes_, out);
    document_.AppendText(nodes_[0], out);
  }

 private:
  // On an array it gathers the key of each object, and flattens what it finds by one level.
  void FollowKey(std::string_view key) {
    if (!is_new_array_ && document_.IsArray(nodes_[0])) {
      FollowIndex(JsonPath::kEveryIndex);
      is_new_array_ = true;
    }
    next_.clear();
    for (const JsonNode node : nodes_) {
      const auto member = document_.IsObject(node) ? document_.FindMember(node, key) : std::nullopt;
      if (!member || document_.IsNull(*member)) continue;
      if (is_new_array_ && document_.IsArray(*member)) {
        document_.AppendElements(*member, next_);
      } else {
        next_.push_back(*member);
      }
    }
    nodes_.swap(next_);
  }

  void FollowIndex(std::int64_t index) {
    next_.clear();
    const auto keep_indexed = [&](std::size_t first) {
      if (index == JsonPath::kEveryIndex) return;
      const bool exists = std::cmp_less(index, next_.size() - first);
      if (exists) next_[first] = next_[first + index];
      next_.resize(first + (exists ? 1 : 0));
    };
    if (std::exchange(is_new_array_, false)) {
      next_ = nodes_;
      keep_indexed(0);
    } else {
      for (const JsonNode node : nodes_) {
        const std::size_t first = next_.size();
        if (document_.IsArray(node)) document_.AppendElements(node, next_);
        keep_indexed(first);
      }
    }
    nodes_.swap(next_);
  }

  const JsonDocument& document_;
  std::vector<JsonNode> nodes_;
  std::vector<JsonNode> next_;
  bool is_new_array_ = false;
};

// The last batch of documents that a thread has parsed. A query often takes many paths from one
// column, and each of those calls then finds the documents here.
class ParsedBatch {
 public:
  // It lives as long as a caller keeps it.
  static std::shared_ptr<ParsedBatch> OfThisThread() {
    thread_local std::weak_ptr<ParsedBatch> current;
    auto batch = current.lock();
    if (!batch) current = batch = std::make_shared<ParsedBatch>();
    return batch;
  }

  // Keeps copies of the first texts, unless it has them already.
  void Keep(const VectorReader& in) {
    constexpr std::size_t kKeptBytesMax = 8 << 20;
    const auto text_at = [&](Row row) { return in.IsNull(row) ? "" : in.Text(row); };
    const auto is_kept = [&](Row row) { return KeptText(row) == text_at(row); };
    if (in.size() == row_count_ && !rows_.empty() &&
        std::ranges::all_of(RowRange(0, rows_.size()), is_kept)) {
      return;
    }
    Clear();
    row_count_ = in.size();
    for (Row row = 0; row < in.size() && texts_.size() + text_at(row).size() <= kKeptBytesMax;
         ++row) {
      rows_.push_back({.begin = texts_.size(), .size = text_at(row).size()});
      texts_.Append(text_at(row));
    }
  }

  void Clear() {
    texts_.Truncate(0);
    rows_.clear();
    kept_nodes_ = 0;
  }

  // Nothing for malformed text. If the row is not kept, its nodes last until the next call.
  std::optional<JsonNode> Parse(Row row, std::string_view text) {
    document_.Truncate(kept_nodes_);
    if (row >= rows_.size()) return document_.Add(text);
    if (!rows_[row].is_parsed) {
      rows_[row].root = document_.Add(KeptText(row));
      rows_[row].is_parsed = true;
      kept_nodes_ = document_.size();
    }
    return rows_[row].root;
  }

  const JsonDocument& document() const { return document_; }

 private:
  struct KeptRow {
    std::size_t begin;
    std::size_t size;
    bool is_parsed = false;
    std::optional<JsonNode> root;
  };

  std::string_view KeptText(Row row) const {
    return texts_.view().substr(rows_[row].begin, rows_[row].size);
  }

  std::size_t row_count_ = 0;
  ByteBuffer texts_;
  std::vector<KeptRow> rows_;
  JsonDocument document_;
  JsonNode kept_nodes_ = 0;
};

void GetJsonObject(KernelCall& call) {
  struct State {
    CompiledCache<JsonPath> paths;
    std::shared_ptr<ParsedBatch> batch;
  };
  auto& state = call.Kept<State>();
  state.batch = ParsedBatch::OfThisThread();
  ParsedBatch& batch = *state.batch;
  // A lone call has nobody to keep the documents for.
  state.batch.use_count() > 1 ? batch.Keep(call.in[0]) : batch.Clear();
  JsonSelection selection(batch.document());
  SetRows(call, 2, [&](Row row) {
    const JsonPath& path = state.paths.Get(call.in[1].Text(row));
    const auto root = path.is_valid ? batch.Parse(row, call.in[0].Text(row)) : std::nullopt;
    if (!root || !selection.Follow(*root, path)) return call.out.SetNull(row);
    selection.AppendTo(call.Scratch());
    call.out.SetText(row, call.memory.scratch.view());
  });
}

void JsonTuple(KernelCall& call) {
  JsonDocument document;
  std::vector<VectorWriter>& fields = call.out.children()[0].children();
  for (const Row row : call.Rows()) {
    const Row tuple = call.out.SetElements(row, 1);
    const bool is_object = !call.in[0].IsNull(row) && document.Parse(call.in[0].Text(row)) &&
                           document.IsObject(JsonDocument::kRoot);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const VectorReader& key = call.in[i + 1];
      const auto member = is_object && !key.IsNull(row)
                              ? document.FindMember(JsonDocument::kRoot, key.Text(row))
                              : std::nullopt;
      if (!member || document.IsNull(*member)) {
        fields[i].SetNull(tuple);
        continue;
      }
      document.AppendText(*member, call.Scratch());
      fields[i].SetText(tuple, call.memory.scratch.view());
    }
  }
}

constexpr auto kJsonKernels = std::to_array<Kernel>({
    {"get_json_object", GetJsonObject},
    {"json_tuple", JsonTuple},
});

}  // namespace

std::span<const Kernel> JsonKernels() { return kJsonKernels; }

}  // namespace forage::engine
