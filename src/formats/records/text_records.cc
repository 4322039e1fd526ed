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

class TextRecordReader : public RecordReader {
 public:
  TextRecordReader(const std::deque<RecordInput>& inputs, const RecordOptions& options,
                   const RecordPlan& plan, TakeRejected reject)
      : inputs_(inputs),
        options_(options),
        plan_(plan),
        reject_(std::move(reject)),
        chunk_records_max_(1 + kChunkValuesMax / CountTypeParts(plan.record.type)),
        builders_(ChunkRun::SlotCount()) {
    for (auto& builder : builders_) builder.emplace(plan, options.spelling);
  }

  Batch Next() override {
    while (true) {
      if (chunk_ != nullptr) PassOnFaults(*std::exchange(chunk_, nullptr));
      if (const auto slot = run_ ? run_->Next() : std::nullopt) {
        chunk_ = &run_->chunk(*slot);
        positions_.clear();
        if (chunk_->faults.size() < chunk_->records.size()) return builders_[*slot]->Finish();
        continue;
      }
      if (next_input_ == inputs_.size()) return nullptr;
      run_.emplace(
          inputs_[next_input_++], options_, chunk_records_max_,
          [this](std::size_t slot, const TextValue& record) { builders_[slot]->Add(record); },
          [this](std::size_t slot) { builders_[slot].emplace(plan_, options_.spelling); });
    }
  }

  void Reject(std::int64_t row, const Error& error) override {
    if (positions_.empty()) {
      for (std::size_t position = 0; position < chunk_->records.size(); ++position) {
        if (!chunk_->faults.contains(position)) positions_.push_back(position);
      }
    }
    chunk_->faults.emplace(positions_[row], error);
  }

  std::size_t input_index() const override { return next_input_ - 1; }

 private:
  // It waits for the target's rejects too, as lines are counted in one direction.
  void PassOnFaults(const RecordChunk& chunk) {
    const std::int64_t first_number = run_->records() - std::ssize(chunk.records) + 1;
    for (const auto& [position, error] : chunk.faults) {
      const RecordChunk::Record& record = chunk.records[position];
      reject_({inputs_[input_index()].name, run_->LineAt(record.input_offset),
               first_number + static_cast<std::int64_t>(position), chunk.TextOf(record), error});
    }
  }

  const std::deque<RecordInput>& inputs_;
  const RecordOptions& options_;
  const RecordPlan& plan_;
  const TakeRejected reject_;
  std::size_t chunk_records_max_;
  std::size_t next_input_ = 0;
  std::vector<std::optional<RecordBuilder>> builders_;
  std::optional<ChunkRun> run_;
  RecordChunk* chunk_ = nullptr;        // That of the last batch.
  std::vector<std::size_t> positions_;  // Of that batch's rows in it, once one has been rejected.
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
      if (!IsDelimited(inputs_.back().format)) {
        const bool is_malformed = chunk.faults.contains(chunk.records.size() - 1);
        survey.last_record = is_malformed ? "" : chunk.TextOf(chunk.records.back());
      }
      malformed_records_ += std::ssize(chunk.faults);
      if (chunk.faults.empty() || first_fault_) continue;
      const auto& [position, error] = *chunk.faults.begin();
      first_fault_ =
          error.At(fmt::format("{}, line {}", inputs_.back().name,
                               WithThousands(run.LineAt(chunk.records[position].input_offset))));
    }
    AddHeader(run.splitter().field_names());
    empty_rows_ += run.splitter().empty_rows();
    records_ += survey.records = run.records();
    survey.envelope = run.splitter().envelope();
    survey.form = run.splitter().form();
    return survey;
  }

  Schema Plan(ColumnChoice choice, std::vector<std::string>& notes) override {
    if (first_fault_ && malformed_records_ == records_) PlanWithNoGoodRecord(choice);
    // A header gives every row the field, so that is a fault of the file.
    choice.rejects_other_fields &= options_.earlier_header.empty();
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

  std::unique_ptr<RecordReader> Open(TakeRejected reject) override {
    return std::make_unique<TextRecordReader>(inputs_, options_, plan_, std::move(reject));
  }

 private:
  void PlanWithNoGoodRecord(const ColumnChoice& choice) {
    if (choice.table.empty()) {
      throw Error({.cause = fmt::format("no record is well formed, so none shows the columns' "
                                        "types; the first is at {}",
                                        first_fault_->what())});
    }
    if (!shape_.fields().empty()) return;
    std::vector<std::string> names = ColumnNames(choice.table);
    std::erase_if(names,
                  [&](const auto& name) { return std::ranges::count(choice.supplied, name) > 0; });
    AddHeader(names);
  }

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
  std::int64_t malformed_records_ = 0;
  std::optional<Error> first_fault_;
  std::int64_t empty_rows_ = 0;
};

}  // namespace

std::unique_ptr<RecordSet> NewTextRecords(RecordOptions options) {
  return std::make_unique<TextRecords>(std::move(options));
}

}  // namespace forage
