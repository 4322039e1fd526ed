#include "connectors/kafka/survey.h"

#include <mutex>
#include <set>

#include "base/parallel.h"
#include "connectors/kafka/message_pass.h"

namespace forage::kafka {
namespace {

class Survey {
 public:
  Survey(const TopicColumns& columns, const Spelling& spelling)
      : columns_(columns), spelling_(spelling) {}

  // On each thread.
  void Read(RangeReader& reader) {
    MessageParser parser(columns_.format());
    KeyIndex admitted;
    std::vector<TextValue> kept;
    for (auto messages = reader.Next(); !messages.empty(); messages = reader.Next()) {
      ValueShape shape;
      for (const Message& message : messages) {
        const TextValue* record = RecordIfAny(message, parser);
        if (record == nullptr) continue;
        kept.assign(1, *record);
        record->ForEachItem([&](const TextValue& field) {
          if (Admits(field.key, admitted)) kept.insert(kept.end(), &field, &field + field.span);
        });
        kept[0].span = static_cast<std::uint32_t>(kept.size());
        shape.AddRecord(kept[0], spelling_);
      }
      const std::lock_guard lock(mutex_);
      shape_.MergeRecords(shape);
    }
  }

  const ValueShape& shape() const { return shape_; }

 private:
  static const TextValue* RecordIfAny(const Message& message, MessageParser& parser) {
    try {
      return message.value() ? &RecordOf(message, parser) : nullptr;
    } catch (const Error&) {
      return nullptr;  // Landing deals with it.
    }
  }

  // `admitted` is the thread's own memory of the answers that were yes.
  bool Admits(std::string_view key, KeyIndex& admitted) {
    if (admitted.Find(key)) return true;
    if (!columns_.IsChosen(key)) return false;
    const std::lock_guard lock(mutex_);
    if (keys_.size() == kRecordFieldsMax && !keys_.contains(key)) return false;
    keys_.emplace(key);
    admitted.Add(key);
    return true;
  }

  const TopicColumns& columns_;
  const Spelling& spelling_;
  std::mutex mutex_;
  std::set<std::string, std::less<>> keys_;
  ValueShape shape_;
};

}  // namespace

ValueShape SurveyMessages(Client& client, const OffsetRange& range, const TopicColumns& columns,
                          const Spelling& spelling) {
  Survey survey(columns, spelling);
  RangeReader reader(client, range.from, range.to);
  const std::size_t threads = ThreadsFor(range);
  ParallelFor(threads, threads, [&](std::size_t) {
    try {
      survey.Read(reader);
    } catch (...) {
      reader.Abort();
      throw;
    }
  });
  return survey.shape();
}

std::set<std::uint32_t> SurveySchemaIds(Client& client, const OffsetRange& range) {
  constexpr std::size_t kSchemasMax = 10'000;
  std::set<std::uint32_t> ids;
  RangeReader reader(client, range.from, range.to);
  for (auto messages = reader.Next(); !messages.empty(); messages = reader.Next()) {
    for (const Message& message : messages) {
      const std::optional<std::uint32_t> id = SchemaIdOf(message.value().value_or(""));
      if (id) ids.insert(*id);
      // Registries count from one, so the highest are likeliest to be stray bytes.
      if (ids.size() > kSchemasMax) ids.erase(std::prev(ids.end()));
    }
  }
  return ids;
}

}  // namespace forage::kafka
