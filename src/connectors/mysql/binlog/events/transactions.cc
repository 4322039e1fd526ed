#include "connectors/mysql/binlog/events/transactions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "base/text.h"
#include "connectors/mysql/shards.h"

namespace forage::binlog {
namespace {

using Step = Transactions::Step;

// The ones that end the first byte count the bytes that follow it.
std::uint64_t TakeVariableNumber(PacketCursor& in) {
  const auto first = in.Take<std::uint8_t>();
  const int more = std::countr_one(first);
  const std::uint64_t rest = LittleEndian(in.Take(more));
  return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
}

bool RemovePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The server quotes it as the session's settings ask, which may change within a transaction.
std::string SavepointName(std::string_view text) {
  return mysql::FoldName(ReplaceAll(ReplaceAll(text, "`", ""), "\"", ""));
}

// X'..',X'..',FORMAT without the format, which the server does not compare either.
std::string XidOfText(std::string_view text) { return ToLower(text.substr(0, text.rfind(','))); }

std::string HexOf(std::string_view bytes) {
  return fmt::format("x'{:02x}'",
                     fmt::join(std::vector<std::uint8_t>(bytes.begin(), bytes.end()), ""));
}

}  // namespace

Transactions::Transactions(std::unique_ptr<RawEvents> raw,
                           const std::filesystem::path& scratch_folder, LookBack look_back)
    : stream_(std::move(raw)), scratch_folder_(scratch_folder), look_back_(std::move(look_back)) {}

Step Transactions::Next() {
  if (ending_) return End(*ending_);
  while (stream_.Next(event_)) {
    if (const std::optional<Step> step = TakeEvent()) return *step;
  }
  return Step::kEnd;
}

std::optional<Step> Transactions::TakeEvent() {
  const bool is_outside = state_ == State::kOutside;
  switch (event_.type) {
    case EventType::kGtid:
    case EventType::kAnonymousGtid:
      ReadGtid();
      return std::nullopt;
    case EventType::kTaggedGtid:
      ReadTaggedGtid();
      return std::nullopt;
    case EventType::kMariaGtid:
      ReadMariadbGtid();
      return std::nullopt;
    case EventType::kQuery:
    case EventType::kExecuteLoad:
      return TakeStatement();
    case EventType::kTableMap:
    case EventType::kInsertV1:
    case EventType::kUpdateV1:
    case EventType::kDeleteV1:
    case EventType::kInsert:
    case EventType::kUpdate:
    case EventType::kDelete:
    case EventType::kPartialUpdate:
      if (state_ != State::kBegun) FailMalformed();
      return TakeChange();
    case EventType::kCommit:
      if (is_outside) FailMalformed();
      return End(Step::kCommit);
    case EventType::kXaPrepare:
      return TakeXaPrepare();
    case EventType::kIncident:
      return Gap("the server could not log some changes");
    case EventType::kHeartbeat:
    case EventType::kHeartbeatV2:
      return is_outside ? std::optional(Step::kIdle) : std::nullopt;
    case EventType::kRotate:  // A crash can leave a file with half a transaction.
      return is_outside ? Step::kBetween : End(Step::kRollback);
    case EventType::kFormat:
    case EventType::kStop:
    case EventType::kPreviousGtids:
    case EventType::kCheckpoint:
    case EventType::kGtidList:
    case EventType::kStartEncryption:
    case EventType::kIgnorable:
    case EventType::kIntVariable:  // These serve a statement that follows, or only describe rows.
    case EventType::kRandomSeed:
    case EventType::kUserVariable:
    case EventType::kBeginLoad:
    case EventType::kAppendBlock:
    case EventType::kDeleteFile:
    case EventType::kRowsQuery:
    case EventType::kAnnotation:
    case EventType::kTransactionContext:
    case EventType::kViewChange:
      break;
    default:
      if ((event_.flags & Event::kIsIgnorable) != 0) break;
      throw Error(
          {.cause = fmt::format("forage does not know events of type {}, which may hold changes",
                                static_cast<int>(event_.type)),
           .fix = "upgrade forage, or turn off the server's feature that writes them"});
  }
  return is_outside ? std::optional(Step::kBetween) : std::nullopt;
}

std::optional<Step> Transactions::TakeStatement() {
  std::string_view text = QueryEvent(event_).text;
  if (state_ == State::kOutside) {
    Open();
    current_.gtid.source.clear();
  }
  if (text == "BEGIN") {
    state_ = State::kBegun;
    return std::nullopt;
  }
  if (text == "COMMIT" || is_unfinished_alter_) return End(Step::kCommit);
  if (text == "ROLLBACK") return End(Step::kRollback);
  if (RemovePrefix(text, "XA ")) return TakeXaStatement(text);
  if (state_ != State::kBegun) {
    ending_ = Step::kCommit;
    return Step::kEvent;
  }
  if (RemovePrefix(text, "SAVEPOINT ")) {
    Hold();
    held_->SetSavepoint(SavepointName(text));
    return std::nullopt;
  }
  if (!RemovePrefix(text, "ROLLBACK TO ")) return TakeChange();
  if (held_ && held_->RollBackTo(SavepointName(text))) return std::nullopt;
  return Gap("a transaction went back to a savepoint that the log lacks");
}

std::optional<Step> Transactions::TakeXaStatement(std::string_view text) {
  if (text.starts_with("END ")) return std::nullopt;
  if (text.starts_with("START ")) {
    state_ = State::kBegun;
    Hold();
    return std::nullopt;
  }
  const bool commits = RemovePrefix(text, "COMMIT ");
  if (!commits && !RemovePrefix(text, "ROLLBACK ")) FailMalformed();
  const std::string xid = XidOfText(text);
  if (commits && look_back_ && !prepared_.contains(xid)) look_back_(xid, prepared_);
  auto found = prepared_.extract(xid);
  if (commits && !found) {
    ending_ = Step::kCommit;
    return Gap("an XA transaction was committed whose rows are no longer in the log");
  }
  if (commits) held_ = std::move(found.mapped());
  return End(Step::kCommit);
}

std::optional<Step> Transactions::TakeXaPrepare() {
  if (!held_) FailMalformed();
  PacketCursor in(event_.body);
  const bool is_one_phase = in.Take<std::uint8_t>() != 0;
  in.Take(4);
  const auto global_bytes = in.Take<std::uint32_t>();
  const auto branch_bytes = in.Take<std::uint32_t>();
  const std::string global = HexOf(in.Take(global_bytes));
  if (!is_one_phase) prepared_[global + ',' + HexOf(in.Take(branch_bytes))] = std::move(held_);
  return End(Step::kCommit);
}

std::optional<Step> Transactions::TakeChange() {
  if (!held_) return Step::kEvent;
  held_->Add(event_);
  return std::nullopt;
}

void Transactions::Open() {
  if (state_ != State::kOutside) FailMalformed();
  state_ = State::kAnnounced;
  is_unfinished_alter_ = false;
  current_.begin = stream_.begin();
  current_.commit_micros = std::int64_t{event_.seconds} * 1'000'000;
}

void Transactions::ReadGtid() {
  constexpr std::size_t kClockBytes = 17;
  constexpr std::size_t kTimeBytes = 7;
  Open();
  PacketCursor in(event_.body);
  in.Take(1);
  const std::string_view uuid = in.Take(16);
  Gtid& gtid = current_.gtid;
  gtid.number = in.Take<std::uint64_t>();
  gtid.server_id.reset();
  if (event_.type == EventType::kAnonymousGtid) {
    gtid.source.clear();
  } else if (uuid != uuid_bytes_ || gtid.source.empty()) {
    gtid.source = UuidText(uuid);
    uuid_bytes_ = uuid;
  }
  if (in.rest().size() < kClockBytes + kTimeBytes) return;  // Before MySQL 8.0.
  in.Take(kClockBytes);
  // The top bit says that the time on the first server follows.
  current_.commit_micros = static_cast<std::int64_t>(LittleEndian(in.Take(kTimeBytes)) << 9 >> 9);
}

// A version, a size, and the last field that must be understood. Then each field after its number.
void Transactions::ReadTaggedGtid() {
  Open();
  PacketCursor in(event_.body);
  for (int i = 0; i < 3; ++i) TakeVariableNumber(in);
  const auto field = [&](std::uint64_t number) {
    if (TakeVariableNumber(in) != number) FailMalformed();
    return TakeVariableNumber(in);
  };
  field(0);
  std::string uuid(1, static_cast<char>(field(1)));
  while (uuid.size() < 16) uuid += static_cast<char>(TakeVariableNumber(in));
  const std::uint64_t number = field(2) >> 1;  // The lowest bit is the sign.
  const std::string_view tag = in.Take(field(3));
  current_.gtid = {UuidText(uuid) + (tag.empty() ? "" : ":") + ToLower(tag), number};
  uuid_bytes_.clear();
  field(4);
  field(5);
  current_.commit_micros = static_cast<std::int64_t>(field(6));
}

void Transactions::ReadMariadbGtid() {
  constexpr int kIsOneStatement = 1;
  constexpr int kHasCommitId = 2;
  constexpr int kPreparesXa = 64;
  constexpr int kCompletesXa = 128;
  constexpr int kStartsOrUndoesAlter = 2 | 8;  // binlog_alter_two_phase logs an ALTER twice.
  Open();
  PacketCursor in(event_.body);
  const auto number = in.Take<std::uint64_t>();
  current_.gtid = {std::to_string(in.Take<std::uint32_t>()), number, event_.server_id};
  uuid_bytes_.clear();
  const int flags = in.Take<std::uint8_t>();
  if ((flags & kIsOneStatement) == 0) state_ = State::kBegun;
  if ((flags & kPreparesXa) != 0) Hold();
  if ((flags & (kPreparesXa | kCompletesXa)) != 0) return;
  if ((flags & kHasCommitId) != 0) in.Take(8);
  is_unfinished_alter_ = (in.TakeOrZero<std::uint8_t>() & kStartsOrUndoesAlter) != 0;
}

void Transactions::Hold() {
  if (!held_) held_ = std::make_unique<HeldEvents>(scratch_folder_);
}

Step Transactions::End(Step ending) {
  ending_ = ending;
  if (held_ && held_->Next(event_)) return Step::kEvent;
  held_.reset();
  ending_.reset();
  state_ = State::kOutside;
  return ending;
}

Step Transactions::Gap(std::string reason) {
  if (state_ == State::kOutside) {
    Open();
    current_.gtid.source.clear();
  }
  if (state_ == State::kAnnounced) ending_ = Step::kCommit;
  gap_reason_ = std::move(reason);
  return Step::kGap;
}

}  // namespace forage::binlog
