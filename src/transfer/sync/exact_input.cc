#include "transfer/sync/exact_input.h"

#include <atomic>

#include "transfer/sync/copy_patch.h"
#include "transfer/sync/logged_tables.h"
#include "transfer/sync/new_columns.h"

namespace forage {

class ExactInput::PatchedRead : public Read {
 public:
  PatchedRead(ExactInput& input, std::unique_ptr<Read> snapshot)
      : input_(input), snapshot_(std::move(snapshot)) {}

  void Start(const Schema& wanted) override {
    snapshot_->Start(wanted);
    const CopyMarks& marks = input_.copy_->marks();
    input_.definition_ = marks.table;
    input_.position_ = marks.high;
    patch_.emplace(marks.table);
    if (marks.low != marks.high) ReadOverlap(marks);
    open_splits_ = SplitCount();
    input_.on_start();
  }

  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return std::make_unique<Reader>(*this, snapshot_->OpenSplit(index));
  }

  const Schema& schema() const override { return snapshot_->schema(); }
  SourceDefinition Describe() const override { return snapshot_->Describe(); }
  std::size_t SplitCount() const override { return snapshot_->SplitCount(); }
  void Abort() override { snapshot_->Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override { return snapshot_->EstimatedRows(); }
  std::vector<std::string> Notes() const override { return snapshot_->Notes(); }
  std::optional<Checkpoint> Finish() override { return snapshot_->Finish(); }

 private:
  class Reader : public BatchReader {
   public:
    Reader(PatchedRead& read, std::unique_ptr<BatchReader> rows)
        : read_(read), rows_(std::move(rows)) {}

    Batch Next() override {
      if (rows_ == nullptr) return nullptr;
      Batch batch = rows_->Next();
      if (batch) {
        batch = read_.patch_->Untouched(batch);
      } else {
        rows_.reset();
        if (--read_.open_splits_ == 0) batch = read_.patch_->Touched();
      }
      if (batch) read_.input_.on_rows(batch);
      return batch;
    }

   private:
    PatchedRead& read_;
    std::unique_ptr<BatchReader> rows_;  // Null after its last batch.
  };

  void ReadOverlap(const CopyMarks& marks) {
    using enum LogEvent::Kind;
    const std::unique_ptr<LogReader> reader =
        ReadOneTable(input_.log_, marks.table, marks.low, marks.high);
    while (const auto event = reader->Next(LogReader::Clock::now() + std::chrono::seconds(1))) {
      if (event->kind == kBoundary) {
        input_.position_ = event->position;
      } else if (event->kind == kChanges) {
        patch_->Add(event->changes);
      } else if (event->kind == kAltered && KeepsColumns(input_.definition_, *event)) {
        input_.definition_ = event->definition;
      } else {
        throw TransientError({.cause = "the table changed while its snapshot was being opened" +
                                       (event->reason.empty() ? "" : " (" + event->reason + ')'),
                              .fix = "try again"});
      }
    }
  }

  ExactInput& input_;
  const std::unique_ptr<Read> snapshot_;
  std::optional<CopyPatch> patch_;
  std::atomic<std::size_t> open_splits_ = 0;
};

ExactInput::ExactInput(ChangeLog& log, const std::string& table)
    : log_(log), copy_(log.Copy(table)) {
  facts_ = copy_->input().facts();
}

std::unique_ptr<Read> ExactInput::Open(Warehouse& warehouse, const ReadPlan& plan) {
  return std::make_unique<PatchedRead>(*this, copy_->input().Open(warehouse, plan));
}

}  // namespace forage
