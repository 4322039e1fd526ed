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

// Each column of a batch has a fixed cost, so wide rows come in larger chunks, and fewer at once.
ChunkLimits LimitsFor(const RecordPlan& plan) {
  constexpr std::size_t kHeldValuesMax = 8 << 20;
  constexpr std::size_t kBytesPerColumn = 512;
  ChunkLimits limits;
  const std::size_t width = CountRowValues(plan.record.type);
  limits.records = std::min(limits.records, BatchRowsFor(width));
  limits.bytes = std::max(limits.bytes, std::min(width, kRecordFieldsMax) * kBytesPerColumn);
  limits.slots = std::min(limits.slots, kHeldValuesMax / (limits.records * width));
  return limits;
}

class TextRecordReader : public RecordReader {
 public:
  TextRecordReader(const std::deque<RecordInput>& inputs, const RecordOptions& options,
                   const RecordPlan& plan, TakeRejected reject)
      : inputs_(inputs),
        options_(options),
        plan_(plan),
        reject_(std::move(reject)),
        limits_(LimitsFor(plan)),
        builders_(limits_.slots) {}

  Batch Next() override {
    while (true) {
      if (chunk_ != nullptr) PassOnFaults(*std::exchange(chunk_, nullptr));
      if (const auto slot = run_ ? run_->Next() : std::nullopt) {
        chunk_ = &run_->chunk(*slot);
        positions_.clear();
        if (chunk_->faults.size() < chunk_->records.size()) return Finish(builders_[*slot]);
        continue;
      }
      if (next_input_ == inputs_.size()) return nullptr;
      started_run_ = &run_.emplace(
          inputs_[next_input_++], options_, limits_,
          [this](std::size_t slot, const TextValue& record) { return Take(slot, record); },
          [this](std::size_t slot) { builders_[slot].reset(); });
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
  bool Take(std::size_t slot, const TextValue& record) {
    std::optional<RecordBuilder>& builder = builders_[slot];
    if (!builder)
      builder.emplace(plan_, options_.spelling, [this, slot] { started_run_->WaitForTurn(slot); });
    builder->Add(record);
    return !builder->IsFull();
  }

  Batch Finish(std::optional<RecordBuilder>& builder) const {
    const bool has_large_buffers = chunk_->is_large || builder->IsFull();
    Batch batch = builder->Finish();
    if (has_large_buffers) builder.reset();
    return batch;
  }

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
  const ChunkLimits limits_;
  std::size_t next_input_ = 0;
  std::vector<std::optional<RecordBuilder>> builders_;
  ChunkRun* started_run_ = nullptr;  // For its threads, which work on while `run_` is reset.
  std::optional<ChunkRun> run_;
  RecordChunk* chunk_ = nullptr;        // That of the last batch.
  std::vector<std::size_t> positions_;  // Of that batch's rows in it, once one has been rejected.
};

class TextRecords : public RecordSet {
 public:
  explicit TextRecords(RecordOptions options) : options_(std::move(options)) {}

  InputSurvey Add(RecordInput input) override {
    InputSurvey survey;
    const ChunkLimits limits;
    std::vector<ValueShape> shapes(limits.slots);
    ChunkRun run(inputs_.emplace_back(std::move(input)), options_, limits,
                 [&](std::size_t slot, const TextValue& record) {
                   shapes[slot].AddRecord(record, options_.spelling);
                   return true;
                 });
    while (const std::optional<std::size_t> slot = run.Next()) {
      shape_.MergeRecords(shapes[*slot]);
      shapes[*slot].ForgetValues();
      const RecordChunk& chunk = run.chunk(*slot);
      if (survey.records_hash == 0)
        survey.records_hash = std::hash<std::string_view>()(chunk.text.view());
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
      if (header_names_.Find(name)) continue;
      header_names_.Add(name);
      options_.earlier_header.push_back(name);
      options_.known_names.push_back(LegalName(name));
    }
    record[0].span = static_cast<std::uint32_t>(record.size());
    shape_.AddRecord(record[0], options_.spelling);
  }

  RecordOptions options_;
  std::deque<RecordInput> inputs_;
  KeyIndex header_names_;  // Those of options_.earlier_header.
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
