#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "base/text.h"
#include "formats/infer/record_builder.h"
#include "formats/records/chunk_run.h"
#include "formats/records/record_set.h"

namespace forage {
namespace {

// Bounds a chunk's memory where it has many records of few bytes, as when most fields are absent.
constexpr std::size_t kChunkValuesMax = 1 << 18;

std::size_t CountTypeParts(const HiveType& type) {
  std::size_t parts = 1;
  for (const HiveType& child : type.children) parts += CountTypeParts(child);
  return parts;
}

class TextRecordReader : public BatchReader {
 public:
  TextRecordReader(const std::deque<RecordInput>& inputs, const RecordOptions& options,
                   const RecordPlan& plan)
      : inputs_(inputs),
        options_(options),
        chunk_records_max_(1 + kChunkValuesMax / CountTypeParts(plan.record.type)) {
    while (builders_.size() < ChunkRun::SlotCount()) builders_.emplace_back(plan, options.spelling);
  }

  Batch Next() override {
    while (true) {
      if (const auto slot = run_ ? run_->Next() : std::nullopt) return builders_[*slot].Finish();
      if (next_input_ == inputs_.size()) return nullptr;
      run_.emplace(
          inputs_[next_input_++], options_, chunk_records_max_,
          [this](std::size_t slot, const TextValue& record) { builders_[slot].Add(record); });
    }
  }

 private:
  const std::deque<RecordInput>& inputs_;
  const RecordOptions& options_;
  std::size_t chunk_records_max_;
  std::size_t next_input_ = 0;
  std::deque<RecordBuilder> builders_;
  std::optional<ChunkRun> run_;
};

class TextRecords : public RecordSet {
 public:
  explicit TextRecords(RecordOptions options) : options_(std::move(options)) {}

  InputSurvey Add(RecordInput input) override {
    InputSurvey survey;
    std::vector<ValueShape> shapes(ChunkRun::SlotCount());
    ChunkRun run(inputs_.emplace_back(std::move(input)), options_, kChunkValuesMax,
                 [&](std::size_t slot, const TextValue& record) {
                   shapes[slot].AddRecord(record, options_.spelling);
                 });
    while (const std::optional<std::size_t> slot = run.Next()) {
      shape_.MergeRecords(std::exchange(shapes[*slot], {}));
      if (survey.records_hash == 0) survey.records_hash = StableHash(run.chunk(*slot).text.view());
      const RecordChunk& chunk = run.chunk(*slot);
      if (!IsDelimited(inputs_.back().format))
        survey.last_record = chunk.TextOf(chunk.records.back());
    }
    AddHeader(run.splitter().field_names());
    empty_rows_ += run.splitter().empty_rows();
    records_ += survey.records = run.records();
    survey.envelope = run.splitter().envelope();
    survey.form = run.splitter().form();
    return survey;
  }

  Schema Plan(const ColumnChoice& choice, std::vector<std::string>& notes) override {
    plan_ = PlanRecords(shape_, choice, options_.spelling);
    notes.insert(notes.end(), plan_.notes.begin(), plan_.notes.end());
    if (empty_rows_ > 0) {
      notes.push_back(
          fmt::format("Passed over {} of nothing but delimiters; --keep-empty-rows keeps them.",
                      Counted(empty_rows_, "row")));
    }
    const auto wrapped = std::ranges::find_if(plan_.schema, [](const Column& column) {
      return column.type.kind == TypeKind::kArray &&
             column.type.children[0].kind == TypeKind::kStruct;
    });
    if (records_ == 1 && options_.records_path.empty() && wrapped != plan_.schema.end()) {
      notes.push_back(
          fmt::format("The whole document is one row. For a row from each item of {}, "
                      "give its path with --records.",
                      wrapped->name));
    }
    return plan_.schema;
  }

  std::unique_ptr<BatchReader> Open() override {
    return std::make_unique<TextRecordReader>(inputs_, options_, plan_);
  }

 private:
  // A file of no rows has columns too, and its names show that the next file has a header.
  void AddHeader(const std::vector<std::string>& names) {
    std::vector<TextValue> record = {{TextValue::Kind::kObject}};
    for (const std::string& name : names) {
      if (name.empty()) continue;
      record.push_back({.key = name});
      if (std::ranges::find(options_.earlier_header, name) != options_.earlier_header.end())
        continue;
      options_.earlier_header.push_back(name);
      options_.known_names.push_back(LegalName(name));
    }
    record[0].span = static_cast<std::uint32_t>(record.size());
    shape_.AddRecord(record[0], options_.spelling);
  }

  RecordOptions options_;
  std::deque<RecordInput> inputs_;
  ValueShape shape_;
  RecordPlan plan_;
  std::int64_t records_ = 0;
  std::int64_t empty_rows_ = 0;
};

}  // namespace

std::unique_ptr<RecordSet> NewTextRecords(RecordOptions options) {
  return std::make_unique<TextRecords>(std::move(options));
}

}  // namespace forage
