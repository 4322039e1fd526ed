#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/interface/input.h"
#include "connectors/records/rejected_records.h"
#include "formats/records/record_set.h"

namespace forage {

// How documents, such as files or the pages of an API, become rows.
struct RecordRequest {
  RecordOptions options;
  Schema types;                      // Of some columns, instead of those inferred.
  std::vector<std::string> columns;  // Only these fields. Empty for all.

  // `name` is for messages, and `source` differs wherever the documents may.
  InputFacts Facts(std::string name, std::string noun, const std::string& source) const;
};

// Its Start() reads every document once, and leaves out the wanted columns that no record has.
class RecordRead : public Read {
 public:
  void Start(const Schema& wanted) override;

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return records_ > 0 ? 1 : 0; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override { return OpenRecords(); }
  bool NamesRows() const override { return keeps_rejects_; }
  std::optional<std::int64_t> EstimatedRows() const override { return records_; }
  std::vector<std::string> Notes() const override { return notes_; }

  void SendRejectsTo(BatchWriter& rejects) override { rejected_.SendTo(rejects); }
  std::optional<Checkpoint> Finish() override;
  UnfitValues Unfit() const override { return rejected_.tally(); }

 protected:
  RecordRead(const Settings& settings, std::string name, RecordRequest request,
             const ReadPlan& plan);

  // The names of the columns whose values do not come from the records.
  virtual std::vector<std::string> SuppliedColumns(const Schema& /*wanted*/) { return {}; }
  // Calls Add() for each.
  virtual void ReadDocuments() = 0;
  // If so, a read with no records is no mistake, and has no columns.
  virtual bool MayHaveNothingNew() const { return false; }
  // The records' own columns, followed by the supplied ones.
  virtual Schema WithSuppliedColumns(Schema own, const ColumnChoice& /*choice*/) { return own; }

  // `named` is the format that the document's name or type gives. Text of no known format is taken
  // as `otherwise`.
  void Recognize(RecordInput& document, std::optional<RecordFormat> named,
                 RecordFormat otherwise) const;
  // These take a recognized document. Only the first has its records imported.
  InputSurvey Add(RecordInput document);
  InputSurvey Survey(const RecordInput& document);
  std::unique_ptr<RecordReader> OpenRecords();

  RecordRequest request_;
  ScratchFile scratch_;
  std::vector<std::string> notes_;

 private:
  void ExpectColumns(ColumnChoice& choice);
  void ExpectLines(ColumnChoice& choice);
  std::unique_ptr<RecordSet> NewSet(RecordFormat format);

  std::string name_;
  bool allows_empty_;
  bool keeps_rejects_;
  RejectedRecords rejected_;
  std::string zone_;  // The zone in which Parquet's and ORC's instants become wall-clock times.
  std::unique_ptr<RecordSet> set_;
  bool is_columnar_ = false;
  std::int64_t records_ = 0;
  Schema schema_;
};

}  // namespace forage
