#include "connectors/mysql/innodb/physical_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/console.h"
#include "base/text.h"
#include "connectors/mysql/innodb/export_lock.h"
#include "connectors/mysql/innodb/export_notes.h"
#include "connectors/mysql/innodb/server_table.h"
#include "connectors/mysql/innodb/table_scan.h"
#include "connectors/mysql/native_definition.h"
#include "connectors/mysql/select_statement.h"

namespace forage::innodb {
namespace {

// Each copy holds a descriptor to the end.
constexpr std::size_t kReflinksMax = 128;

std::vector<StoredColumn> ChooseStored(const TableDefinition& table,
                                       const std::vector<std::string>& names,
                                       const std::string& place) {
  const Schema all = SchemaOf(table.columns);
  std::vector<StoredColumn> chosen;
  for (const Column& column : names.empty() ? all : mysql::ChooseColumns(all, names, place)) {
    chosen.push_back(table.columns[FindColumn(all, column.name).value_or(0)]);
    if (chosen.back().is_virtual) FailVirtualColumn(place, column.name);
  }
  return chosen;
}

// Reads files that are meant to stand still, and checks after the last page that they did.
class FileSource : public Read {
 public:
  explicit FileSource(const PhysicalRequest& request)
      : has_chosen_columns_(!request.columns.empty()) {}

  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return scan_->SplitCount(); }
  std::optional<std::int64_t> EstimatedRows() const override { return scan_->estimated_rows(); }

  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return std::make_unique<Reader>(*this, Explaining([&] { return scan_->OpenSplit(index); }));
  }

  std::vector<std::string> Notes() const override {
    std::vector<std::string> notes = table_.notes;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (const std::int64_t count = scan_->zero_dates()[i]; count > 0)
        notes.push_back(mysql::ZeroDatesNote(count, schema_[i].name));
    }
    return notes;
  }

  SourceDefinition Describe() const override {
    return {Printable(TableName()), schema_, has_chosen_columns_, Comment(), native_};
  }

  void AddTo(Report& report) const override {
    report.fields["zero_dates"] =
        std::reduce(scan_->zero_dates().begin(), scan_->zero_dates().end());
  }

 protected:
  // DATABASE.TABLE
  virtual std::string TableName() const = 0;
  virtual std::string Comment() const = 0;

  void StartScan() {
    Explaining([&] { scan_ = std::make_unique<TableScan>(table_, columns_, zone_); });
  }

  virtual void BeforeBatch() {}
  virtual void AfterLastPage() {}
  virtual void ThrowIfDisturbed() {
    for (const DataFile& file : table_.files) file.ThrowIfChanged();
  }

  const bool has_chosen_columns_;
  NativeTable native_;
  Schema schema_;
  TableFiles table_;
  std::vector<StoredColumn> columns_;
  ZoneOffsets zone_;
  std::optional<AutoIncrementCheck> auto_increment_;

 private:
  class Reader : public BatchReader {
   public:
    Reader(FileSource& source, std::unique_ptr<BatchReader> pages)
        : source_(source), pages_(std::move(pages)) {}

    Batch Next() override {
      if (!pages_) return nullptr;
      source_.BeforeBatch();
      if (Batch batch = source_.Explaining([&] { return pages_->Next(); })) {
        if (source_.auto_increment_) source_.auto_increment_->Check(batch);
        return batch;
      }
      pages_.reset();
      if (++source_.finished_splits_ < source_.SplitCount()) return nullptr;
      source_.ThrowIfDisturbed();
      source_.scan_->CheckLinks();
      source_.AfterLastPage();
      return nullptr;
    }

   private:
    FileSource& source_;
    std::unique_ptr<BatchReader> pages_;
  };

  // A file that is being written to looks damaged, which it is not.
  template <typename Work>
  std::invoke_result_t<Work> Explaining(const Work& work) try {
    return work();
  } catch (const Error&) {
    ThrowIfCancelled();
    ThrowIfDisturbed();
    throw;
  }

  std::unique_ptr<TableScan> scan_;
  std::atomic<std::size_t> finished_splits_ = 0;
};

class CopySource : public FileSource {
 public:
  explicit CopySource(const PhysicalRequest& request) : FileSource(request) {
    if (!request.time_zone.empty()) zone_ = ZoneOffsets::Named(request.time_zone);
    table_ = FindFiles(request.location);
    columns_ = ChooseStored(table_.definition, request.columns, request.location);
    schema_ = SchemaOf(columns_);
    ThrowIfDisturbed();
    if (!request.assumes_consistent) {
      CheckExportNotes(table_);
      CheckExportNoteAges(table_);
      auto_increment_.emplace(table_, columns_);
    }
    const auto instant = std::ranges::find(columns_, StoredForm::kTimestamp, &StoredColumn::form);
    if (instant == columns_.end() || !request.time_zone.empty()) return;
    throw Error({request.location,
                 fmt::format("the column {} is a TIMESTAMP, and the file does not say in which "
                             "zone the server shows it",
                             Quoted(instant->column.name)),
                 "add --time-zone with the server's zone, such as +08:00, Asia/Shanghai or UTC"});
  }

  std::string TableName() const override {
    return table_.definition.database + '.' + table_.definition.name;
  }
  std::string Comment() const override { return table_.definition.comment; }
  void Start(const Schema& /*wanted*/) override { StartScan(); }

 private:
  void ThrowIfDisturbed() final {
    for (const DataFile& file : table_.files) file.ThrowIfLive();
    FileSource::ThrowIfDisturbed();
  }
};

class LiveSource : public FileSource {
 public:
  explicit LiveSource(const PhysicalRequest& request, const mysql::Address& address)
      : FileSource(request),
        request_(request),
        connection_(address),
        server_(DescribeServerTable(connection_, request)) {
    if (!request.time_zone.empty()) connection_.SetTimeZone(request.time_zone);
    schema_ = server_.columns;
    native_ = mysql::ReadNativeTable(connection_, address, schema_);
  }

  std::string TableName() const override { return mysql::ShardName(connection_.address()); }
  std::string Comment() const override { return server_.comment; }
  void Abort() override { connection_.Abort(); }

  void Start(const Schema& /*wanted*/) override {
    const ServerTable planned = server_;
    if (planned.has_timestamps) zone_ = ZoneOffsets::OfSession(connection_);
    if (request_.announces_lock) {
      PrintMessage(
          fmt::format("Writers to {} will wait while its files are read.", Printable(TableName())));
    }
    lock_.emplace(connection_, planned.files, [&] {
      server_ = DescribeServerTable(connection_, request_);
      return server_.files;
    });
    if (server_.columns != planned.columns || server_.has_timestamps != planned.has_timestamps) {
      throw TransientError(
          {request_.ToString(), "its columns changed just now", "run the command again"});
    }
    AdoptFiles(lock_->files());
    if (table_.files.size() <= kReflinksMax &&
        std::ranges::all_of(table_.files, &DataFile::TryReflink)) {
      AfterLastPage();
    }
    StartScan();
  }

 private:
  void AdoptFiles(const std::vector<std::filesystem::path>& files) {
    table_ = MatchFiles(files);
    CheckExportNotes(table_);
    const TableDefinition& stored = table_.definition;
    columns_ = ChooseStored(stored, ColumnNames(schema_), request_.ToString());
    if (stored.database == server_.database && stored.name == server_.name &&
        std::ranges::equal(SchemaOf(columns_), schema_, {}, &Column::type, &Column::type))
      return;
    throw Error({files[0].string(), "the file's definition of the table is not the server's",
                 "use the plain import, without --physical"});
  }

  void BeforeBatch() override {
    if (lock_) lock_->ThrowIfKnownLost();
  }

  void ThrowIfDisturbed() override {
    if (lock_) lock_->ThrowIfLost();
    FileSource::ThrowIfDisturbed();
  }

  void AfterLastPage() override {
    if (!lock_) return;
    table_.notes.push_back(fmt::format("Writers to {} were kept waiting for {:.1f} s.",
                                       Printable(TableName()), lock_->Release().count()));
    lock_.reset();
  }

  const PhysicalRequest request_;
  mysql::Connection connection_;
  ServerTable server_;
  std::optional<ExportLock> lock_;
};

}  // namespace

std::unique_ptr<Read> OpenSource(const PhysicalRequest& request) {
  if (request.server) return std::make_unique<LiveSource>(request, *request.server);
  return std::make_unique<CopySource>(request);
}

}  // namespace forage::innodb
