#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <random>
#include <sstream>

#include "base/text.h"
#include "connectors/mysql/binlog/ddl_follower.h"
#include "connectors/mysql/binlog/row_follower.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"
#include "support/temporary_folder.h"

namespace forage::binlog {
namespace {

using RawList = std::vector<std::string>;

constexpr std::size_t kTypeAt = 4;
constexpr std::size_t kSizeAt = 9;
constexpr std::size_t kEndAt = 13;
constexpr std::size_t kFlagsAt = 17;

class ListedEvents : public RawEvents {
 public:
  explicit ListedEvents(RawList events) : events_(std::move(events)) {}
  std::string_view Next() override {
    return next_ < events_.size() ? events_[next_++] : std::string_view();
  }

 private:
  RawList events_;
  std::size_t next_ = 0;
};

RawList SampleEvents(bool is_mariadb = false) {
  std::stringstream file;
  file << std::ifstream(is_mariadb ? FORAGE_TESTS_FOLDER
                            "/unit/connectors_mysql/sample_mariadb.binlog"
                                   : FORAGE_TESTS_FOLDER "/unit/connectors_mysql/sample.binlog")
              .rdbuf();
  const std::string bytes = file.str();
  RawList events;
  for (std::size_t at = kFirstEventOffset; at < bytes.size(); at += events.back().size())
    events.push_back(bytes.substr(at, LoadUnaligned<std::uint32_t>(&bytes[at + kSizeAt])));
  return events;
}

std::string& FirstOf(EventType type, RawList& events) {
  return *std::ranges::find(events, static_cast<char>(type),
                            [](const std::string& event) { return event[kTypeAt]; });
}

void SetNumber(std::string& event, std::size_t at, std::uint32_t number) {
  std::memcpy(&event[at], &number, sizeof number);
}

// The table as the sample creates it, followed from just after that.
void FollowSampleTable(FollowedTables& tables, bool is_mariadb) {
  for (const std::string& raw : SampleEvents(is_mariadb)) {
    const std::size_t at = raw.find("CREATE TABLE");
    if (at == std::string::npos) continue;
    StoredTable table{.name = "t", .key = {"id"}};
    table.shards = {
        {{"shop", "t"},
         *ParseStatement(raw.substr(at), {.is_mariadb = is_mariadb}, "shop").definition}};
    for (const ColumnDefinition& column : table.shards[0].definition.columns)
      table.columns.push_back(column.HiveColumn());
    tables.Add(StoredTable::Parse(table.Logged().stored),
               {.server = "s", .point = {0, LoadUnaligned<std::uint32_t>(&raw[kEndAt]) - 9}});
  }
  tables.Index();
}

// Each changed row, and the reason or the name of each other event.
Rows FollowEvents(RawList events, bool is_mariadb = false) {
  using Step = Transactions::Step;
  static const TemporaryFolder folder;
  static const innodb::ZoneOffsets utc;
  Transactions log(std::make_unique<ListedEvents>(std::move(events)), folder.path());
  FollowedTables tables({{.database = "shop"}}, log);
  FollowSampleTable(tables, is_mariadb);
  Schema columns = tables.all()[0].logged.columns;
  RowFollower rows(tables, []() -> const innodb::ZoneOffsets& { return utc; });
  DdlFollower ddl(tables, [](const TableName&, const std::string&) { return true; });
  for (Step step = Step::kIdle; (step = log.Next()) != Step::kEnd;) {
    if (step == Step::kCommit || step == Step::kRollback)
      tables.EndTransaction(step == Step::kRollback);
    if (step == Step::kGap) tables.Reload(tables.all()[0], log.gap_reason());
    if (step != Step::kEvent) continue;
    const Event& event = log.event();
    event.IsStatement()                  ? ddl.Take(event, is_mariadb)
    : event.type == EventType::kTableMap ? rows.TakeTableMap(event.body)
                                         : rows.TakeRows(event);
  }
  tables.FlushAll();
  Rows shown;
  for (const LogEvent& event : tables.events()) {
    if (event.kind == LogEvent::Kind::kAltered) columns = event.definition.columns;
    if (event.kind != LogEvent::Kind::kChanges) {
      shown.push_back(event.reason.empty() ? event.table : event.reason);
      continue;
    }
    EXPECT_EQ(event.changes.rows->num_rows(), std::ssize(event.changes.kinds));
    EXPECT_EQ(event.changes.spans.back().end_row, std::ssize(event.changes.kinds));
    AddShownRows(columns, *event.changes.rows, shown);
  }
  return shown;
}

TEST(BinlogEvents, TheSampleGivesItsChangesInOrder) {
  const std::string times =
      "2024-02-29 01:02:03.456|1970-01-02 00:00:00|2024-03-01|-01:00:00.5|257|ab|";
  const auto starts = [](const std::string& text) { return testing::StartsWith(text); };
  EXPECT_THAT(
      FollowEvents(SampleEvents()),
      testing::ElementsAre(
          starts("1|16777215|-1.50|2.5|" + times), "t", starts("1|NULL|16777215|-1.50|" + times),
          testing::EndsWith(R"(|b|x,y|{"k": [7, "a string that is long enough"]})"),
          starts("2|NULL|4|NULL"), starts("3|NULL|4|"), starts("4|NULL|4|"), starts("2|NULL|NULL|"),
          "t", "u", "it was renamed"));
}

TEST(BinlogEvents, MariadbsSampleGivesItsChangesInOrder) {
  const std::string values = "123e4567-e89b-12d3-a456-426655440000|::1|[1]|2024|1.5|a";
  const auto starts = [](const std::string& text) { return testing::StartsWith(text); };
  EXPECT_THAT(FollowEvents(SampleEvents(true), true),
              testing::ElementsAre(starts("1|" + values), "t", "1|NULL|" + values,
                                   "1|new|" + values, starts("2|NULL|"), starts("2|NULL|"),
                                   starts("a change was logged as a statement")));
}

TEST(BinlogEvents, AnUnknownEventStopsTheReadUnlessItIsIgnorable) {
  RawList events = SampleEvents();
  std::string& unknown = FirstOf(EventType::kPreviousGtids, events);
  unknown[kTypeAt] = 99;
  unknown[kFlagsAt] = static_cast<char>(Event::kIsIgnorable);
  EXPECT_EQ(FollowEvents(events), FollowEvents(SampleEvents()));
  unknown[kFlagsAt] = 0;
  EXPECT_THAT([&] { FollowEvents(events); }, FailsWith("events of type 99"));
  unknown[kTypeAt] = static_cast<char>(EventType::kIncident);
  EXPECT_EQ(FollowEvents(events)[0], "the server could not log some changes");
}

TEST(BinlogEvents, AWrongChecksumStopsTheRead) {
  RawList events = SampleEvents();
  events[0][events[0].size() - 5] = 1;
  EXPECT_THAT([&] { FollowEvents(events); }, FailsWith("does not match its checksum"));
}

TEST(BinlogEvents, OffsetsGoOnPastFourGigabytes) {
  RawList events(5, SampleEvents()[1]);
  constexpr std::uint64_t kStep = 1'500'000'000;
  for (std::size_t i = 0; i < events.size(); ++i)
    SetNumber(events[i], kEndAt, static_cast<std::uint32_t>((i + 1) * kStep));
  EventStream stream(std::make_unique<ListedEvents>(events));
  for (Event event; stream.Next(event);) {
  }
  EXPECT_EQ(stream.end().offset, 5 * kStep);
}

TEST(BinlogEvents, DamagedEventsAreReadOrRefused) {
  const std::array samples = {SampleEvents(), SampleEvents(true)};
  std::mt19937 random(3);
  int refused = 0;
  const int rounds = FuzzRounds(1000);
  for (int round = 0; round < rounds; ++round) {
    const bool is_mariadb = round % 2 == 1;
    const RawList& sample = samples[round % 2];
    RawList events = sample;
    for (auto count = 1 + random() % 3; count > 0; --count) {
      std::string& event = events[random() % events.size()];
      const std::size_t at = random() % event.size();
      const auto kind = random() % 10;
      if (kind == 0) event.resize(std::max(at, kEventHeaderBytes));
      if (kind == 1) event = sample[random() % sample.size()];
      if (kind == 2)
        event[kTypeAt] = static_cast<char>(random() % 2 == 0 ? random() % 43 : 160 + random() % 12);
      if (kind == 3) event.replace(at, 4, 4, random() % 2 == 0 ? '\0' : '\xFF');
      if (kind == 4) event.insert(at, 1, static_cast<char>(random()));
      if (kind > 4)
        event[at] = static_cast<char>(kind > 7 ? random() : event[at] ^ 1 << random() % 8);
      SetNumber(event, kSizeAt, event.size());
    }
    try {
      FollowEvents(std::move(events), is_mariadb);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 10);
  EXPECT_LT(refused, rounds * 9 / 10);
}

}  // namespace
}  // namespace forage::binlog
