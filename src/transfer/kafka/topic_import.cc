#include "transfer/kafka/topic_import.h"

#include <fmt/format.h>

#include <set>

#include "base/tally.h"
#include "base/text.h"
#include "transfer/import/import_target.h"
#include "transfer/kafka/landing.h"
#include "transfer/kafka/survey.h"
#include "transfer/sync/rewrite.h"
#include "warehouse/partition_rows.h"
#include "warehouse/table_bookmark.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

std::vector<Resource> ResourcesOf(const KafkaRequest& request) {
  std::vector<Resource> resources = {TableResource(request.import.target)};
  if (request.rejects) resources.push_back(TableResource(*request.rejects));
  return resources;
}

// As the options that ask for it.
std::string ReadingOf(const KafkaRequest& request) {
  const kafka::MessageFormat& format = request.format;
  const Spelling& spelling = request.spelling;
  std::string text = format.kind == kafka::MessageKind::kJson ? "--source-format json"
                     : format.kind == kafka::MessageKind::kRaw
                         ? "--source-format raw"
                         : "--delimiter " + Quoted(fmt::format("{}", format.delimiter));
  if (!format.has_quotes) text += " --no-quotes";
  if (!spelling.zone.empty()) text += " --to-zone " + spelling.zone;
  if (spelling.date_order != DateOrder::kUnknown)
    text += spelling.date_order == DateOrder::kDayFirst ? " --date-order dmy" : " --date-order mdy";
  if (spelling.decimal_mark != 0) text += fmt::format(" --decimal-mark {}", spelling.decimal_mark);
  for (const std::string& null : std::set(format.null_texts.begin(), format.null_texts.end()))
    text += " --null " + Quoted(null);
  return text;
}

}  // namespace

// One commit, under the locks.
class TopicImport::Attempt {
 public:
  explicit Attempt(TopicImport& import)
      : import_(import),
        transaction_(warehouse_.store(), ResourcesOf(request_),
                     {.description = fmt::format("forage import {} {}", request_.address.ToString(),
                                                 name_.ToString()),
                      .once = request_.import.once}),
        existing_(warehouse_.catalog().FindTable(name_)),
        overwrites_(request_.import.mode == ImportMode::kOverwrite) {}

  KafkaSummary Run(std::optional<std::int64_t> messages_max) {
    if (existing_) CheckMayImportInto(warehouse_, request_.import, *existing_);
    TableOffsets offsets = overwrites_ ? TableOffsets() : ReadOffsets(warehouse_, name_);
    const auto found = offsets.find(request_.address.topic);
    const TopicMark* stored = found == offsets.end() ? nullptr : &found->second;
    CheckMayGoOn(offsets, stored);
    const kafka::TopicFacts topic = client_.Describe();
    const OffsetRange unread = UnreadRange(client_, topic, stored, request_);
    const OffsetRange range = messages_max ? unread.Head(*messages_max) : unread;
    TopicMark mark{topic.identity, range.to, ReadingOf(request_)};
    if (request_.format.kind == kafka::MessageKind::kDelimited) {
      mark.field_names =
          request_.columns.empty() && stored != nullptr ? stored->field_names : request_.columns;
    }
    const TopicTable table(warehouse_, request_, existing_, mark.field_names);
    summary_ = {.table = existing_, .offsets = range.to, .lag = unread.Size() - range.Size()};
    import_.written_.clear();
    if (stored == nullptr || *stored != mark || range.Size() > 0 || !request_.import.once.empty()) {
      SurveyAndStage(table, range);
      if (client_.Describe().identity != topic.identity)
        throw Error({request_.address.ToString(), "the topic was re-created while it was read"});
      offsets[request_.address.topic] = mark;
      StageOffsets(warehouse_, transaction_, name_, offsets, summary_.table);
      NoteWhetherEmpty();
      if (!overwrites_) transaction_.SkipTrash();
      transaction_.Commit();
      summary_.commits = 1;
    }
    import_.identity_ = topic.identity;
    import_.offsets_ = range.to;
    return summary_;
  }

 private:
  void CheckMayGoOn(const TableOffsets& offsets, const TopicMark* stored) const {
    if (stored == nullptr && !import_.offsets_.empty()) {
      throw Error({name_.ToString(), "it has been dropped, renamed, emptied or restored meanwhile",
                   "run the import again if it is to be filled anew"});
    }
    const bool holds_data = existing_ && HoldsData(warehouse_, *existing_);
    const bool has_read =
        existing_ && existing_->properties.contains(kOffsetsIdProperty) &&
        std::ranges::any_of(offsets, [](const auto& topic) {
          return std::ranges::any_of(topic.second.offsets, [](auto offset) { return offset > 0; });
        });
    if (has_read && !holds_data && !WasEmptied(warehouse_.store(), name_)) {
      throw Error({name_.ToString(), "the table has offsets, but its files have been removed",
                   "read the topic again with --mode overwrite, or say where to go on with 'forage "
                   "bookmark --set'"});
    }
    if (offsets.empty() && holds_data && !overwrites_ && !request_.start) {
      throw Error({name_.ToString(), "the table holds rows, and has no offsets to say which",
                   "add --start earliest if none of them is from this topic, or reload it with "
                   "--mode overwrite, or give the offsets with 'forage bookmark --topic --set'"});
    }
    if (stored != nullptr && !stored->reading.empty() && stored->reading != ReadingOf(request_) &&
        existing_ && !request_.import.force) {
      throw Error({name_.ToString(), "it has read this topic with " + stored->reading,
                   "give the same options, or add --force to change them from now on"});
    }
  }

  void NoteWhetherEmpty() {
    if (summary_.written.rows > 0) return ForgetEmptied(warehouse_.store(), transaction_, name_);
    if (summary_.table) NoteIfEmptied(warehouse_, transaction_, *summary_.table);
  }

  // Most commits read their messages once. One that a message surprises reads them three times,
  // however many surprises there are.
  void SurveyAndStage(const TopicTable& table, const OffsetRange& range) {
    constexpr std::int64_t kSampleMessages = 20'000;
    if (request_.format.kind == kafka::MessageKind::kRaw) return Stage(table, range, {}, true);
    const auto survey = [&](const OffsetRange& part) {
      return SurveyMessages(client_, part.Refreshed(client_), table, request_.spelling);
    };
    const bool is_sampled = !existing_ && range.Size() > kSampleMessages;
    const ValueShape sample = is_sampled ? survey(range.Head(kSampleMessages)) : ValueShape();
    if (!existing_ && !IsEnoughFor(table, sample)) return Stage(table, range, survey(range), true);
    try {
      Stage(table, range, sample, false);
    } catch (const Outgrown&) {
      Stage(table, range, survey(range), true);
    }
  }

  // A partition expression may need a field that only later messages have.
  static bool IsEnoughFor(const TopicTable& table, const ValueShape& sample) {
    try {
      return table.Plan(sample).table.has_value();
    } catch (const Error&) {
      return false;
    }
  }

  // It adds nothing to the transaction until all the messages have landed.
  void Stage(const TopicTable& table, const OffsetRange& range, const ValueShape& known,
             bool is_surveyed) {
    RowPlan plan = table.Plan(known);
    const bool gains_id =
        plan.table && plan.table->properties.emplace(kOffsetsIdProperty, transaction_.id()).second;
    std::optional<TableSink> sink;
    if (plan.table) sink.emplace(warehouse_, transaction_, WriteFor(plan));
    std::optional<Rejects> rejects;
    if (request_.rejects) rejects.emplace(warehouse_, transaction_, request_);
    const LandedCounts counts =
        LandMessages(client_, range.Refreshed(client_),
                     {warehouse_.settings(), request_, table, plan, is_surveyed,
                      sink ? &*sink : nullptr, rejects ? &*rejects : nullptr});
    std::vector<std::string> notes = plan.change.notes;
    StageDatabases(plan, notes);
    if (sink && (counts.rows > 0 || !existing_ || overwrites_ || plan.change.has_new_columns)) {
      if (KeepsRows()) RewriteOldRows(plan, counts.rows, *sink, notes);
      summary_.written = sink->Stage();
      import_.written_ = sink->WrittenPartitions();
    } else if (gains_id) {
      transaction_.Change(PutTable{*plan.table});
    }
    summary_.table = plan.table;
    if (counts.rows_without_partition > 0) {
      notes.push_back(fmt::format(
          "{} is NULL in {}, in the partition {}.", plan.table->partition_columns.back().name,
          Counted(counts.rows_without_partition, "row"), kDefaultPartitionValue));
    }
    summary_.written.rows = counts.rows;
    summary_.written.notes.insert(summary_.written.notes.end(), notes.begin(), notes.end());
    summary_.tombstones = counts.tombstones;
    if (rejects) summary_.rejected = rejects->Stage();
  }

  bool KeepsRows() const {
    return existing_ && (!overwrites_ || OverwritesOnePartition(request_.import));
  }

  TableWrite WriteFor(const RowPlan& plan) const {
    const bool replaces_all = existing_ && !KeepsRows();
    const bool replaces_some = KeepsRows() && (overwrites_ || plan.change.needs_rewrite);
    return {.table = *plan.table,
            .replace = replaces_all    ? Replace::kWholeTable
                       : replaces_some ? Replace::kListedPartitions
                                       : Replace::kNothing,
            .refuses_null_lookalikes = true,
            .refuses_unlisted_files = true,
            .refuses_to_empty = replaces_all && !request_.import.force,
            .keeps_bookmark = !overwrites_,
            .redefines_partitions = KeepsRows() && plan.change.has_new_columns};
  }

  void StageDatabases(const RowPlan& plan, std::vector<std::string>& notes) {
    std::set<std::string> databases;
    if (plan.table) databases.insert(name_.database);
    if (request_.rejects) databases.insert(request_.rejects->database);
    for (const std::string& database : databases) {
      if (warehouse_.catalog().FindDatabase(database)) continue;
      transaction_.Change(PutDatabase{DatabaseFor(warehouse_, database)});
      notes.push_back(fmt::format("Created the database {}.", database));
    }
  }

  void RewriteOldRows(const RowPlan& plan, std::int64_t new_row_count, TableSink& sink,
                      std::vector<std::string>& notes) {
    if (!overwrites_ && !plan.change.needs_rewrite) return;
    ChangingTable table{warehouse_, *existing_, *plan.table,
                        PartitionsOrWhole(warehouse_, *existing_)};
    // The scan widens what is nested, which an exact conversion does not look into.
    for (std::size_t i = 0; i < table.before.columns.size(); ++i) {
      if (table.before.columns[i].type.IsNested()) table.before.columns[i] = table.after.columns[i];
    }
    Rewrite rewrite;
    rewrite.converts_all = plan.change.needs_rewrite;
    if (request_.import.shows_progress) rewrite.progress_label = name_.table;
    if (overwrites_)
      rewrite.removal.partitions =
          OverwrittenPartitions(table, request_.import, sink, new_row_count);
    if (RewriteFiles(table, rewrite, transaction_, sink).files == 0) return;
    notes.emplace_back(
        "Rewrote the table's files, so that Hive and Spark read them with the new columns.");
  }

  TopicImport& import_;
  Warehouse& warehouse_ = import_.warehouse_;
  const KafkaRequest& request_ = import_.request_;
  kafka::Client& client_ = import_.client_;
  const TableName& name_ = request_.import.target;
  Transaction transaction_;
  const std::optional<Table> existing_;
  const bool overwrites_;
  KafkaSummary summary_;
};

TopicImport::TopicImport(Warehouse& warehouse, const KafkaRequest& request)
    : warehouse_(warehouse), request_(request), client_(request.address) {}

KafkaSummary TopicImport::Commit(std::optional<std::int64_t> messages_max) {
  KafkaSummary summary = Attempt(*this).Run(messages_max);
  TallyRows(summary.written.rows);
  MirrorOffsets(summary.written.notes);
  return summary;
}

// Also when nothing was new, as an earlier run may have been killed just before this.
void TopicImport::MirrorOffsets(std::vector<std::string>& notes) {
  constexpr std::chrono::minutes kPauseAfterFailure(1);
  if (mirrored_ == offsets_ || std::chrono::steady_clock::now() < may_mirror_at_) return;
  try {
    client_.MirrorToGroup(request_.group, offsets_);
    mirrored_ = offsets_;
  } catch (const Error& error) {
    may_mirror_at_ = std::chrono::steady_clock::now() + kPauseAfterFailure;
    notes.push_back(fmt::format("Warning: Kafka's tools will show a wrong lag: {}.", error.what()));
  }
}

std::int64_t TopicImport::Lag() {
  const kafka::TopicFacts topic = client_.Describe();
  const kafka::Offsets ends = client_.Ends(topic.partition_count);
  std::int64_t lag = 0;
  for (std::size_t i = 0; i < ends.size(); ++i)
    lag += std::abs(ends[i] - (i < offsets_.size() ? offsets_[i] : 0));
  return std::max<std::int64_t>(lag, topic.identity != identity_ ? 1 : 0);
}

}  // namespace forage
