#include "connectors/mysql/row_stream.h"

#include <fmt/format.h>
#include <mysql.h>

#include <algorithm>
#include <span>

#include "base/text.h"
#include "types/value_parse.h"

namespace forage::mysql {
namespace {

// A batch stays in the core's cache on its way through the encoders.
constexpr std::int64_t kBatchRowsMax = 8192;
constexpr std::size_t kBatchBytesMax = 1 << 20;
// A NULL takes one bit on the wire, and up to 16 bytes in a batch.
constexpr std::int64_t kBatchValuesMax = 256 << 10;

// A row of text starts as the end of the rows does if its first value is huge, but is never short.
constexpr std::size_t kEndPacketBytesLimit = 9;

// Some releases of Doris print a DOUBLE with 16 digits and a FLOAT with 7, which changes values.
void CheckFloatsAreExact(Connection& connection, const std::vector<ResultColumn>& columns) {
  for (const WireForm form : {WireForm::kFloat, WireForm::kDouble}) {
    const auto column = std::ranges::find(columns, form, &ResultColumn::form);
    if (column == columns.end()) continue;
    const bool is_float = form == WireForm::kFloat;
    const char* type = is_float ? "FLOAT" : "DOUBLE";
    const char* sample = is_float ? "10.0000105" : "0.30000000000000004";
    const std::string shown =
        connection.Query(fmt::format("SELECT CAST('{}' AS {})", sample, type)).at(0).at(0);
    if (is_float ? ParseFloat(shown) == ParseFloat(sample)
                 : ParseDouble(shown) == ParseDouble(sample)) {
      continue;
    }
    throw Error({"column " + Printable(column->column.name),
                 fmt::format("the server rounds the {} values that it sends", type),
                 "select it with CAST(... AS DECIMAL(p, s)) in --query, or upgrade the server"});
  }
}

// A lost connection stays a fault that may pass, and is the same for every scan.
template <typename Work>
auto NamingScan(const Scan& scan, const Work& work) try {
  return work();
} catch (const TransientError&) {
  throw;
} catch (const Error& error) {
  ThrowIfCancelled();
  if (scan.place.empty()) throw;
  error.ThrowAt(scan.place);
}

}  // namespace

void ScanFindings::Add(const ScanFindings& other) {
  for (const auto& [column, count] : other.zero_dates) zero_dates[column] += count;
  warnings += other.warnings;
  if (first_warning.empty()) first_warning = other.first_warning;
  unfit.count += other.unfit.count;
  if (!unfit.first) unfit.first = other.unfit.first;
}

RowStream::RowStream(const Address& address, const ReadRequest& request)
    : request_(request),
      connection_(address, request.time_zone.empty() ? "" : TimeZoneStatement(request.time_zone)),
      charsets_(connection_),
      database_(address.database),
      reads_text_(!connection_.server().has_prepared_statements) {}

RowStream::~RowStream() {
  if (!is_streaming_) return;
  connection_.Abort();
  connection_.handle()->status = MYSQL_STATUS_READY;
}

void RowStream::Prepare(Scan scan) {
  scan_ = std::move(scan);
  NamingScan(scan_, [&] {
    statement_.reset();
    if (scan_.database != database_) connection_.Query("USE " + QuoteName(scan_.database));
    database_ = scan_.database;
    if (reads_text_) return PrepareText();
    statement_ = connection_.Prepare(scan_.sql);
    if (mysql_stmt_field_count(statement_.get()) == 0) {
      throw Error({.cause = "the statement returns no rows", .fix = "give --query a SELECT"});
    }
    if (mysql_stmt_param_count(statement_.get()) != 0) {
      throw Error({.cause = "the SQL has a '?' placeholder", .fix = "write the value itself"});
    }
    // This also loads the character sets, while the connection is still free.
    DescribeFields(StatementFields());
  });
}

void RowStream::PrepareText() {
  {
    const ResultHandle result = connection_.Stream(WithoutRows(scan_.sql));
    DescribeFields({mysql_fetch_fields(result.get()), mysql_num_fields(result.get())});
  }
  CheckFloatsAreExact(connection_, columns_);
}

void RowStream::Execute() {
  NamingScan(scan_, [&] {
    const MYSQL* handle = connection_.handle();
    connection_.NoteActivity();
    if (reads_text_ && !connection_.Send(scan_.sql)) connection_.Fail();
    if (!reads_text_ && mysql_stmt_execute(statement_.get()) != 0) FailStatement();
    is_streaming_ = true;
    const std::span<const MYSQL_FIELD> fields =
        reads_text_ ? std::span<const MYSQL_FIELD>(handle->fields, handle->field_count)
                    : StatementFields();
    decoder_.emplace(DescribeFields(fields), request_.counts_unfit_values);
  });
}

std::span<const MYSQL_FIELD> RowStream::StatementFields() const {
  return {mariadb_stmt_fetch_fields(statement_.get()), mysql_stmt_field_count(statement_.get())};
}

std::vector<RowDecoder::Field> RowStream::DescribeFields(std::span<const MYSQL_FIELD> described) {
  std::vector<RowDecoder::Field> fields;
  columns_.clear();
  for (const MYSQL_FIELD& each : described) {
    RowDecoder::Field field{.result = MapColumn(each), .zero_date_policy = request_.zero_dates};
    if (field.result.collation != 0) field.charset = charsets_.Find(field.result.collation);
    if (scan_.plan && fields.size() < scan_.plan->columns.size()) {
      const ResultColumn& stored = scan_.plan->stored[fields.size()];
      field.result.column.comment = scan_.plan->columns[fields.size()].comment;
      // The statement casts a BIT to a number.
      if (stored.width_bits != 0) field.result.column.type = stored.column.type;
    }
    columns_.push_back(field.result);
    fields.push_back(std::move(field));
  }
  return fields;
}

void RowStream::FailStatement() const {
  connection_.Fail(mysql_stmt_errno(statement_.get()), mysql_stmt_error(statement_.get()));
}

// Takes row packets straight from the connection: mysql_stmt_fetch() would copy each value twice.
WireBatch RowStream::Read() {
  if (!decoder_) return {};
  std::int64_t rows_max = std::min(kBatchRowsMax, kBatchValuesMax / std::ssize(columns_));
  std::size_t bytes_max = kBatchBytesMax;
  if (const auto& limit = request_.rate_limit) {  // Twenty small steps a second, not bursts.
    const auto step = static_cast<std::int64_t>(std::clamp(limit->per_second / 20, 1.0, 1e9));
    if (limit->counts_bytes) bytes_max = std::min<std::size_t>(bytes_max, step);
    if (!limit->counts_bytes) rows_max = std::min(rows_max, step);
  }
  return NamingScan(scan_, [&]() -> WireBatch {
    MYSQL* handle = connection_.handle();
    std::size_t bytes = 0;
    connection_.NoteActivity();
    while (is_streaming_ && decoder_->pending_rows() < rows_max && bytes < bytes_max) {
      const unsigned long size = mysql_net_read_packet(handle);
      if (size == packet_error) connection_.Fail();
      const std::string_view packet(reinterpret_cast<const char*>(handle->net.read_pos), size);
      if (!reads_text_ && packet[0] == 0) {
        decoder_->Decode(packet);
      } else if (reads_text_ && (packet[0] != '\xFE' || size >= kEndPacketBytesLimit)) {
        decoder_->DecodeText(packet);
      } else {
        EndOfRows(packet);
      }
      bytes += size;
    }
    if (decoder_->pending_rows() > 0) return {decoder_->Finish(), bytes};
    KeepFindings();
    return {};
  });
}

void RowStream::EndOfRows(std::string_view packet) {
  // 0xFE, the count of warnings, the status.
  if (packet.size() != 5 || packet[0] != '\xFE') {
    throw Error({connection_.address().ServerName(), "the server sent a malformed row"});
  }
  const auto warnings = LoadUnaligned<std::uint16_t>(&packet[1]);
  if ((LoadUnaligned<std::uint16_t>(&packet[3]) & SERVER_MORE_RESULTS_EXIST) != 0) {
    throw Error({.cause = "the statement returns several results", .fix = "give --query a SELECT"});
  }
  is_streaming_ = false;
  connection_.handle()->status = MYSQL_STATUS_READY;
  // Only the user's own expressions, or a view's, give warnings.
  findings_.warnings += warnings;
  if (warnings == 0 || !findings_.first_warning.empty()) return;
  try {
    findings_.first_warning = Printable(connection_.Query("SHOW WARNINGS LIMIT 1").at(0).at(2));
  } catch (const std::exception&) {  // All rows have arrived, so the count will do.
    findings_.first_warning = "(not available)";
  }
}

void RowStream::KeepFindings() {
  ScanFindings found{.unfit = decoder_->unfit()};
  if (found.unfit.first && !scan_.place.empty()) {
    found.unfit.first = found.unfit.first->At(scan_.place);
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (const std::int64_t count = decoder_->fields()[i].zero_dates) found.zero_dates[i] = count;
  }
  findings_.Add(found);
  decoder_.reset();
}

}  // namespace forage::mysql
