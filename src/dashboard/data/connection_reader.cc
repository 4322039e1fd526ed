#include "dashboard/data/reader.h"
#include "dashboard/http/message.h"

namespace forage::dashboard {
namespace {

// Reads through a connector, and keeps what its errors say of the account from visitors.
class ConnectionReader : public QueryReader {
 public:
  ConnectionReader(const Query& query, const Values& values, const Deadline& deadline)
      : server_(query.server), place_(query.place), deadline_(deadline) {
    origin_.server_tables = server_->Lineage(query.sql);
    try {
      session_ = server_->Connect(deadline);
    } catch (const Error& error) {
      throw WithheldError(
          {place_, "cannot connect to " + server_->name(), "the server's log says why"}, error);
    }
    Guarded([&] { rows_ = session_->Open(query.sql, values); });
  }

  const Schema& columns() const override { return rows_->columns(); }
  const Origin& origin() const override { return origin_; }

  void Read(const Slice& slice, const RowVisitor& visit) override {
    Guarded([&] { rows_->Read(slice, visit); });
  }

  std::int64_t Count(const std::vector<SearchWord>& search) override {
    std::int64_t count = 0;
    Guarded([&] { count = rows_->Count(search); });
    return count;
  }

  Cell SumAfter(const Sort& sort, std::int64_t skipped) override {
    Cell sum;
    Guarded([&] { sum = rows_->SumAfter(sort, skipped); });
    return sum;
  }

 private:
  void Guarded(const std::function<void()>& call) const {
    WithholdErrors(place_, deadline_, std::bind_front(&QueryServer::PublicCause, server_), call);
    deadline_.ThrowIfPassed();  // An interrupted query, such as a sleep, may still give its row.
  }

  std::shared_ptr<const QueryServer> server_;
  std::string place_;
  Deadline deadline_;
  Origin origin_{.changes_unannounced = true};
  std::unique_ptr<QuerySession> session_;
  std::unique_ptr<paged::Reader> rows_;
};

}  // namespace

std::unique_ptr<QueryReader> OpenConnectionQuery(const Query& query, const Values& values,
                                                 const Deadline& deadline) {
  return std::make_unique<ConnectionReader>(query, values, deadline);
}

}  // namespace forage::dashboard
