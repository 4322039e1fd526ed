#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/text.h"
#include "formats/json/json_parser.h"
#include "formats/records/record_splitter.h"

namespace forage {
namespace {

constexpr std::size_t kNoEnd = std::string_view::npos;
constexpr std::string_view kRecordsHint = "if it holds the records, give their path with --records";

constexpr auto kIsJsonSpace = [](char symbol) {
  return symbol == ' ' || symbol == '\n' || symbol == '\r' || symbol == '\t';
};

// The place of the quote that closes the string opened at `at`.
std::size_t ClosingQuote(std::string_view text, std::size_t at) {
  while ((at = text.find('"', at + 1)) != kNoEnd) {
    std::size_t backslashes = 0;
    while (text[at - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) break;
  }
  return at;
}

// Of the value that the text starts with, or of the `depth` containers that are open already.
// It only counts brackets: the parser checks the rest.
std::size_t EndOfJsonValue(std::string_view text, int depth) {
  if (depth == 0 && text[0] != '{' && text[0] != '[' && text[0] != '"')
    return text.find_first_of(",:]} \t\r\n");
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char symbol = text[at];
    if (symbol == '"') {
      at = ClosingQuote(text, at);
      if (at == kNoEnd) break;
      if (depth == 0) return at + 1;
    } else if ((symbol | 0x20) == '{') {  // Or '['.
      ++depth;
    } else if ((symbol | 0x20) == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return kNoEnd;
}

// Of the first of a series of objects, each of which starts a line. Inside an object, only a comma
// or a bracket follows a brace, and no string holds a line break: so there is no need to count.
std::size_t EndOfJsonLine(std::string_view text) {
  for (std::size_t at = text.find('\n'); at != kNoEnd; at = text.find('\n', at)) {
    std::size_t last = at - 1;
    while (last > 0 && (text[last] == '\r' || text[last] == ' ' || text[last] == '\t')) --last;
    while (at < text.size() && text[at] <= ' ' && text[at] > 0) ++at;
    if (at == text.size()) break;
    if (text[last] == '}' && text[at] != ',' && text[at] != ']' && text[at] != '}') return last + 1;
  }
  return kNoEnd;
}

// Whether the text has an object on each line, even if some lines are malformed.
bool HasObjectPerLine(std::string_view text, RecordFormat format) {
  constexpr std::size_t kSampleLines = 100;
  if (text.starts_with('[') && format != RecordFormat::kJsonLines) return false;
  const bool starts_object = text.starts_with('{');
  std::size_t lines = 0;
  std::size_t objects = 0;
  while (!text.empty() && lines < kSampleLines) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (Trim(line).empty()) continue;
    // These are parts of a value that spans lines.
    if (lines == 0 && (Trim(line).ends_with('[') || Trim(line).ends_with('{'))) return false;
    ++lines;
    objects += line.starts_with('{') && Trim(line).ends_with('}') ? 1 : 0;
  }
  if (format == RecordFormat::kJsonLines && (objects > 0 || (starts_object && lines == 1)))
    return true;
  return objects > 0 && objects * 2 >= lines;
}

class JsonSplitter : public RecordSplitter {
 public:
  JsonSplitter(const RecordInput& input, const RecordOptions& options)
      : input_(input), options_(options), path_(options.records_path), window_(input) {}

  std::optional<std::string_view> Next() override {
    if (!std::exchange(has_started_, true) && options_.sets_faults_aside && path_.empty() && Peek())
      splits_lines_ = HasObjectPerLine(window_.rest(), input_.format);
    while (true) {
      if (is_in_array_) {
        if (const auto item = NextItem()) return item;
      }
      if (is_in_document_) FinishDocument();
      const std::optional<char> first = Peek();
      if (!first && documents_ == 0 && !path_.empty()) {
        throw Error({.cause = "it is empty, so nothing is at " + ShownPath(),
                     .fix = "check where it came from"});
      }
      if (!first) return std::nullopt;
      if (first != '{' && first != '[' && !splits_lines_) throw NotJson();
      ++documents_;
      if (splits_lines_ || (first == '{' && path_.empty())) {
        form_ = documents_ == 1 ? RecordsForm::kObject : RecordsForm::kList;
        return splits_lines_ ? NextLine() : NextObject();
      }
      if (const auto object = StartDocument()) return object;
    }
  }

  ChunkParser NewParser() const override {
    return [this, parser = std::make_shared<JsonParser>()](RecordChunk& chunk,
                                                           const TakeRecord& take) {
      chunk.ForEachRecord(false, [&](std::string_view record) {
        const std::span<TextValue> values = ParseRecord(*parser, record);
        for (const std::string& null_text : options_.null_texts) {
          for (TextValue& value : values) {
            if (!value.IsContainer() && value.text == null_text)
              value.kind = TextValue::Kind::kNull;
          }
        }
        take(values[0]);
      });
    };
  }

 private:
  Error NotAnObject(std::string_view record) const {
    return Error(
        {.cause = "a record must be an object, and this is " + Excerpt(record, input_.secrets),
         .fix = "point --records at an array of objects"});
  }

  // It runs on the parsers' threads.
  std::span<TextValue> ParseRecord(JsonParser& parser, std::string_view record) const {
    if (record[0] != '{') throw NotAnObject(record);
    try {
      return parser.Parse(record);
    } catch (const Error& error) {
      if (has_guessed_ends_) throw TextInDoubt(error.text());
      throw;
    }
  }

  // Skips white space, and marks the place for messages.
  std::optional<char> Peek() {
    do {
      const std::string_view text = window_.rest();
      const std::size_t at = std::ranges::find_if_not(text, kIsJsonSpace) - text.begin();
      window_.Skip(at);
      offset_ = window_.offset();
      if (at < text.size()) return text[at];
    } while (window_.Grow());
    return std::nullopt;
  }

  char PeekInside() {
    if (const std::optional<char> symbol = Peek()) return *symbol;
    throw MalformedJson("it ends too early");
  }

  std::string_view Take(std::size_t size) {
    const std::string_view text = window_.rest().substr(0, size);
    window_.Skip(text.size());
    return text;
  }

  std::string_view TakeValue(int depth = 0) {
    PeekInside();
    do {
      const std::size_t end = EndOfJsonValue(window_.rest(), depth);
      if (end == 0) throw MalformedJson(Quoted(Take(1)) + " stands where a value should");
      if (end != kNoEnd) return Take(end);
    } while (window_.Grow(kRecordsHint));
    throw MalformedJson("it ends too early");
  }

  std::string_view NextLine() {
    do {
      const std::size_t end = window_.rest().find('\n');
      if (end != kNoEnd) return Take(window_.rest()[end - 1] == '\r' ? end - 1 : end);
    } while (window_.Grow(kRecordsHint));
    if (window_.rest().starts_with('{') && EndOfJsonValue(window_.rest(), 0) == kNoEnd)
      throw CutOffText();
    return Take(kNoEnd);
  }

  std::string_view NextObject() {
    has_guessed_ends_.store(true, std::memory_order_relaxed);
    do {
      if (const std::size_t end = EndOfJsonLine(window_.rest()); end != kNoEnd) return Take(end);
    } while (window_.Grow(kRecordsHint));
    return Take(kNoEnd);
  }

  std::optional<std::string_view> NextItem() {
    if (PeekInside() == ']') {
      Take(1);
      is_in_array_ = false;
      return std::nullopt;
    }
    if (items_++ > 0 && Take(1) != ",") throw MalformedJson("a comma is missing between records");
    const std::string_view item = TakeValue();
    if (item[0] != '{' && !options_.sets_faults_aside) throw NotAnObject(item);
    return item;
  }

  // Moves to the records. If they are one object, returns it.
  std::optional<std::string_view> StartDocument() {
    envelope_.clear();
    is_in_document_ = true;
    depth_ = 0;
    const bool is_found = std::ranges::all_of(path_, [&](auto& step) { return Enter(step); });
    const char first = PeekInside();
    if (first == 'n' && options_.allows_null_records) {
      form_ = RecordsForm::kNull;
      Keep(TakeValue());
      return std::nullopt;
    }
    if (!is_found || (first != '[' && first != '{')) RefuseDocument();
    envelope_ += "[]";
    if (first == '{') {
      const std::string_view object = TakeValue();
      // Servers send {} for no records. As a record, it would be a row of NULLs.
      if (*std::ranges::find_if_not(object.substr(1), kIsJsonSpace) == '}') return std::nullopt;
      form_ = RecordsForm::kObject;
      return object;
    }
    Take(1);
    is_in_array_ = true;
    items_ = 0;
    return std::nullopt;
  }

  // Goes into the container that comes next, and as far as the value of the step.
  bool Enter(const std::string& step) {
    const char opener = PeekInside();
    if (opener != '{' && opener != '[') return false;
    Keep(Take(1));
    ++depth_;
    for (std::int64_t index = 0; PeekInside() != '}' && PeekInside() != ']'; ++index) {
      if (index > 0) Keep(Take(1));
      if (opener == '[' ? ParseInteger(step) == index : TakeKey() == step) return true;
      Keep(TakeValue());
    }
    return false;
  }

  std::string TakeKey() {
    const std::string key(TakeValue());
    PeekInside();
    Keep(key);
    Keep(Take(1));
    return std::string(parser_.Parse('[' + key + ']').back().text);
  }

  void Keep(std::string_view text) {
    if (envelope_.size() > kRecordBytesMax) {
      throw Error(
          {.cause = fmt::format("over {} MB lie outside {}", kRecordBytesMax >> 20, ShownPath()),
           .fix = "check the path in --records"});
    }
    envelope_ += text;
  }

  const TextValue& ParseEnvelope() {
    if (depth_ > 0) Keep(TakeValue(depth_));
    return parser_.Parse(envelope_)[0];
  }

  void FinishDocument() {
    is_in_document_ = false;
    const TextValue* container = &ParseEnvelope();
    for (const std::string& step : path_) {
      int count = 0;
      container->ForEachItem([&](const TextValue& member) { count += member.key == step ? 1 : 0; });
      if (count > 1) throw MalformedJson(fmt::format("it has the key {} twice", Quoted(step)));
      container = container->Find(step);
      if (container == nullptr) break;
    }
  }

  [[noreturn]] void RefuseDocument() {
    const TextValue* value = &ParseEnvelope();
    offset_ = 0;
    const std::string excerpt = Excerpt(envelope_, input_.secrets);
    for (const std::string& step : path_) {
      std::vector<std::string> keys;
      value->ForEachItem([&](const TextValue& member) { keys.emplace_back(member.key); });
      value = value->Find(step);
      if (value != nullptr) continue;
      throw Error({.cause = fmt::format("nothing is at {} in {}", ShownPath(), excerpt),
                   .fix = NearNameHint(step, keys, "check the path in --records")});
    }
    throw Error({.cause = fmt::format("no array or object is at {} in {}", ShownPath(), excerpt),
                 .fix = "check the path in --records"});
  }

  Error NotJson() const {
    const std::string_view text = window_.rest();
    return Error({.cause = "a JSON object or array should start here, not " +
                           Excerpt(text.substr(0, text.find('\n')), input_.secrets),
                  .fix = "mend it, or name another format with --source-format"});
  }

  std::string ShownPath() const { return "the records path " + Quoted(Join(path_, ".")); }

  const RecordInput& input_;
  const RecordOptions& options_;
  const JsonPath& path_;
  TextWindow window_;
  JsonParser parser_;
  std::int64_t documents_ = 0;
  std::int64_t items_ = 0;
  int depth_ = 0;  // The containers that are open around the records.
  bool has_started_ = false;
  bool splits_lines_ = false;
  // Objects may span lines, and their ends are right only if they are well formed.
  std::atomic<bool> has_guessed_ends_ = false;
  bool is_in_document_ = false;
  bool is_in_array_ = false;
};

}  // namespace

std::unique_ptr<RecordSplitter> SplitJson(const RecordInput& input, const RecordOptions& options) {
  return std::make_unique<JsonSplitter>(input, options);
}

}  // namespace forage
