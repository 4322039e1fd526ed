#pragma once

#include "catalog/hive_transactions.h"
#include "catalog/metastore/metastore_client.h"

namespace forage {

// For Hive 3 and later. It only asks, and opens no transaction of its own.
class MetastoreTransactions : public HiveTransactions {
 public:
  explicit MetastoreTransactions(MetastoreClient& client) : client_(client) {}

  CommittedIds PresentTransactions() override;
  CommittedIds WritesOf(const TableName& table, const CommittedIds& transactions) override;

 private:
  MetastoreClient& client_;
};

}  // namespace forage
