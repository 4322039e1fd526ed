#include "catalog/metastore/metastore_transactions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace forage {
namespace {

// `aborted_bits` has a bit for each of the uncommitted ids, as Java's BitSet lays them out.
CommittedIds CommittedIdsIn(const thrift::Value& highest, const thrift::Value& uncommitted,
                            const thrift::Value& aborted_bits) {
  if (!highest) throw Error({.cause = "the Metastore did not tell which writes have committed"});
  CommittedIds ids = {.highest = highest.number};
  const std::string& bits = aborted_bits.text;
  for (std::size_t i = 0; i < uncommitted.items.size(); ++i) {
    const bool is_aborted = i / 8 < bits.size() && ((bits[i / 8] >> (i % 8)) & 1) != 0;
    (is_aborted ? ids.aborted : ids.open).push_back(uncommitted.items[i].number);
  }
  std::ranges::sort(ids.open);
  std::ranges::sort(ids.aborted);
  return ids;
}

}  // namespace

thrift::Value MetastoreClient::OpenTransactions() {
  return Read("get_open_txns", thrift::Struct({}));
}

thrift::Value MetastoreClient::ValidWriteIds(const TableName& table,
                                             const std::string& valid_transactions) {
  const thrift::Value request = thrift::Struct(
      {{1, thrift::Strings({table.ToString()})}, {2, thrift::String(valid_transactions)}});
  const thrift::Value response = Read("get_valid_write_ids", thrift::Struct({{1, request}}));
  return response[1].items.empty() ? thrift::Value() : response[1].items.front();
}

CommittedIds MetastoreTransactions::PresentTransactions() {
  thrift::Value answer;
  if (const auto refusal = RefusalOf([&] { answer = client_.OpenTransactions(); })) {
    ErrorText text = refusal->text();
    text.fix = "check that the Metastore's database has its transaction tables, with schematool";
    throw Error(std::move(text));
  }
  return CommittedIdsIn(answer[1], answer[2], answer[4]);
}

CommittedIds MetastoreTransactions::WritesOf(const TableName& table,
                                             const CommittedIds& transactions) {
  const auto& [highest, open, aborted] = transactions;
  // As Hive's ValidReadTxnList spells itself.
  const std::string list =
      fmt::format("{}:{}:{}:{}", highest, open.empty() ? CommittedIds().highest : open.front(),
                  fmt::join(open, ","), fmt::join(aborted, ","));
  const thrift::Value answer = client_.ValidWriteIds(table, list);
  return CommittedIdsIn(answer[2], answer[3], answer[5]);
}

}  // namespace forage
